//! The subject's compiler, and the runtime built with it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, cache, cargo, files};
use lab_workshop::last_lines;

/// The scripts that lie beside the built runtime.
const SCRIPTS: [(&str, &str); 3] = [
    ("bundler.sh", include_str!("bundler.sh")),
    ("wrapper.sh", include_str!("wrapper.sh")),
    ("recorder.sh", include_str!("recorder.sh")),
];

const SOURCE_FOLDER: &str = "source";

/// What a build is instrumented for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    States,
    Mutants,
    /// Only the library is built.
    Search,
}

pub(crate) struct Toolchain {
    /// All that `rustc -vV` says.
    pub description: String,
    /// A toolchain file in or above this folder chooses the compiler.
    folder: PathBuf,
}

impl Toolchain {
    pub fn in_folder(folder: &Path) -> Result<Self, Error> {
        let output = lab_process::output(rustc(folder).arg("-vV"));
        let output = output.map_err(|cause| Error::start("rustc", cause))?;
        if !output.status.success() {
            return Err(Error::Build(last_lines(&output.stderr)));
        }
        Ok(Self {
            description: String::from_utf8_lossy(&output.stdout).into(),
            folder: folder.into(),
        })
    }

    pub fn version(&self) -> &str {
        self.description.lines().next().unwrap_or_default()
    }

    pub fn host(&self) -> &str {
        let mut lines = self.description.lines();
        (lines.find_map(|line| line.strip_prefix("host: "))).unwrap_or_default()
    }

    /// Builds the runtime unless the cache has it, and returns its folder.
    pub fn runtime(&self, cache: &Path, purpose: Purpose) -> Result<PathBuf, Error> {
        let (sources, compiler) = (lab_runtime::SOURCES, &self.description);
        let folder = cache::runtime(
            cache,
            &format!("{sources:?}{SCRIPTS:?}{compiler}{purpose:?}"),
        );
        if !folder.exists() {
            let draft =
                tempfile::TempDir::with_prefix_in(folder.file_name().unwrap_or_default(), cache);
            let draft = draft.map_err(Error::file("write in", cache))?;
            self.build_runtime(draft.path(), purpose)?;
            // Another run may have been faster.
            if let Err(cause) = std::fs::rename(draft.path(), &folder)
                && !folder.exists()
            {
                return Err(Error::file("create", &folder)(cause));
            }
        }
        Ok(folder)
    }

    fn build_runtime(&self, folder: &Path, purpose: Purpose) -> Result<(), Error> {
        cache::tag(folder)?;
        for (name, text) in SCRIPTS {
            files::write(&folder.join(name), text)?;
            files::set_mode(&folder.join(name), 0o755)?;
        }
        for (name, text) in lab_runtime::SOURCES {
            files::write(&folder.join(SOURCE_FOLDER).join(name), text)?;
        }
        let runtime = (lab_runtime::CRATE_NAME, lab_runtime::ROOT);
        match purpose {
            Purpose::States => self.compile(folder, runtime, &["-Copt-level=2", "--cfg=probes"])?,
            Purpose::Search => self.compile(
                folder,
                runtime,
                &["-Copt-level=2", "--cfg=probes", "--cfg=search"],
            )?,
            Purpose::Mutants => {
                let rewinder = (lab_runtime::REWINDER_NAME, lab_runtime::REWINDER_ROOT);
                // Where the rewinder does not compile, every pair gets a fork.
                let (built, _) = rayon::join(
                    || self.compile(folder, runtime, &["-Copt-level=2"]),
                    || self.compile(folder, rewinder, &["-Cdebug-assertions=off"]),
                );
                built?
            }
        }
        files::remove(&folder.join(SOURCE_FOLDER))
    }

    fn compile(
        &self,
        folder: &Path,
        (name, root): (&str, &str),
        flags: &[&str],
    ) -> Result<(), Error> {
        let mut command = rustc(&self.folder);
        // This allows unstable features in this crate, and in no other.
        command.env("RUSTC_BOOTSTRAP", name);
        command.args([
            "--crate-name",
            name,
            "--crate-type=rlib",
            "--cap-lints=allow",
        ]);
        command
            .args(["--edition", lab_runtime::EDITION])
            .args(flags);
        command.arg("--out-dir").arg(folder);
        let output = lab_process::output(command.arg(folder.join(SOURCE_FOLDER).join(root)));
        let output = output.map_err(|cause| Error::start("rustc", cause))?;
        cargo::refuse_full_disk(&output)?;
        (output.status.success().then_some(())).ok_or_else(|| Error::Toolchain {
            toolchain: self.version().into(),
            report: last_lines(&output.stderr),
        })
    }
}

pub(crate) fn rustc(folder: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.current_dir(folder);
    command
}
