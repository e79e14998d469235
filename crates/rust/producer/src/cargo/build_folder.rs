//! Keeps what one run leaves in cargo's build folder from misleading the next.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{Build, Cargo, Compilation, run, wrapper};
use lab_producer::{Error, files};

impl Cargo {
    /// The folder in which it builds.
    pub fn target(&self) -> PathBuf {
        if self.stand_ins.borrow().is_empty() {
            self.scratch.join("target")
        } else {
            self.scratch.join("generation/target")
        }
    }

    /// Gets the folder ready for builds, and clears what earlier runs left for tests to find.
    pub fn prepare_target(&self) -> Result<(), Error> {
        wrapper::install(wrapper::links(
            &self.scratch,
            &self.runtime,
            &self.toolchain,
        ))?;
        // Cargo would not compile again what lies there, and so it would never be noted.
        if !self.notes().exists() {
            self.clean()?;
        }
        let compilations = self.compilations().into_iter();
        for folder in BTreeSet::from_iter(compilations.filter_map(|call| call.temporary)) {
            files::remove(&folder)?;
            files::create_folder(&folder)?;
        }
        // Cargo puts an example back in its place whenever it is asked for.
        for example in self.noted_examples() {
            files::remove(&example)?;
        }
        Ok(())
    }

    /// Removes all that was built.
    pub fn clean(&self) -> Result<(), Error> {
        files::remove(&self.target())?;
        lab_producer::cache::tag(&self.target())?;
        files::create_folder(&self.notes())
    }

    /// Has these packages built anew.
    pub fn clean_packages(&self, names: &[String]) -> Result<(), Error> {
        let command = || {
            let mut command = self.in_copy(&["clean", "--profile=test", "--offline"]);
            command.args(names.iter().map(|name| format!("--package={name}")));
            command
        };
        if let Some(target) = &self.toolchain.target {
            // Without it, cargo cleans only what is built for the host.
            run(command().args(["--target", target]))?;
        }
        // It fails if one of them is no longer a dependency.
        if !run(&mut command())?.status.success() {
            self.clean()?;
        }
        Ok(())
    }

    /// The calls of rustc that made what lies in the folder.
    pub fn compilations(&self) -> Vec<Compilation> {
        Compilation::load(&self.notes())
    }

    pub(super) fn notes(&self) -> PathBuf {
        self.target().join("lab-compilations")
    }

    /// Notes where the examples of a build lie.
    pub(super) fn note_examples(&self, build: &Build) -> Result<(), Error> {
        let mut paths = self.noted_examples();
        for artifact in build.artifacts.iter().filter(|it| it.target.is_example()) {
            paths.extend(artifact.filenames.iter().map(PathBuf::from));
        }
        files::write(&self.examples_note(), serde_json::json!(paths).to_string())
    }

    fn noted_examples(&self) -> BTreeSet<PathBuf> {
        let bytes = std::fs::read(self.examples_note()).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    fn examples_note(&self) -> PathBuf {
        self.target().join("lab-examples.json")
    }
}
