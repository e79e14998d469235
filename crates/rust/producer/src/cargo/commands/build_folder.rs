//! Keeps what one run leaves in cargo's build folder from misleading the next.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::Artifact;
use lab_producer::{Error, files};

use super::driver::Cargo;
use crate::cargo::compiler::compilation::Compilation;
use crate::cargo::compiler::roles::Role;
use crate::cargo::compiler::wrapper;
use crate::cargo::process::run;

impl Cargo {
    /// Gets the build folder ready, without the temporary files and examples of earlier runs.
    pub(crate) fn prepare_target(&self) -> Result<(), Error> {
        let links = [self.links(false), self.links(true)].concat();
        wrapper::install(links.into_iter().chain([self.recorder()]))?;
        wrapper::install(Role::ALL.map(|role| role.link(&self.scratch)))?;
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

    /// Empties the build folder.
    pub fn clean(&self) -> Result<(), Error> {
        tracing::debug!("emptying the build folder {}", self.target().display());
        files::remove(&self.target())?;
        lab_producer::cache::tag(&self.target())?;
        files::create_folder(&self.notes())
    }

    /// Removes what was built of the packages with these names, so that cargo builds them again.
    pub(crate) fn clean_packages(&self, names: &[String]) -> Result<(), Error> {
        let command = || {
            let mut command = self.in_copy(&["clean", "--offline"]);
            command.arg(format!("--profile={}", self.selection.profile()));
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

    /// The calls of rustc that made the files in the build folder.
    pub fn compilations(&self) -> Vec<Compilation> {
        Compilation::load(&self.notes())
    }

    /// Notes where the built examples lie, so that the next run can remove them.
    pub(super) fn note_examples(&self, artifacts: &[Artifact]) -> Result<(), Error> {
        let mut paths = self.noted_examples();
        for artifact in artifacts.iter().filter(|built| built.target.is_example()) {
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
