//! The subject's compiler, and the runtime built with it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::last_lines;
use crate::{Error, files};

const WRAPPER: &str = include_str!("wrapper.sh");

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

    /// Builds the runtime unless the cache has it. Returns the compiler wrapper that links it in.
    pub fn wrapper(&self, cache: &Path) -> Result<PathBuf, Error> {
        let inputs = format!("{:?}{WRAPPER}{}", lab_runtime::SOURCES, self.description);
        let digest = blake3::hash(inputs.as_bytes()).to_hex();
        let folder = cache.join(format!("runtime-{}", &digest[..16]));
        let wrapper = folder.join("wrapper.sh");
        if !wrapper.exists() {
            let draft = tempfile::tempdir_in(cache).map_err(Error::file("write in", cache))?;
            self.build_runtime(draft.path())?;
            // Another run may have been faster.
            if let Err(cause) = std::fs::rename(draft.path(), &folder)
                && !wrapper.exists()
            {
                return Err(Error::file("create", &folder)(cause));
            }
        }
        Ok(wrapper)
    }

    fn build_runtime(&self, folder: &Path) -> Result<(), Error> {
        let wrapper = folder.join("wrapper.sh");
        files::write(&wrapper, WRAPPER)?;
        std::fs::set_permissions(&wrapper, std::fs::Permissions::from_mode(0o755))
            .map_err(Error::file("write", &wrapper))?;
        for (name, text) in lab_runtime::SOURCES {
            files::write(&folder.join(name), text)?;
        }
        let mut command = rustc(&self.folder);
        // This allows unstable features in the runtime, and in no other crate.
        command.env("RUSTC_BOOTSTRAP", lab_runtime::CRATE_NAME);
        command.args(["--crate-name", lab_runtime::CRATE_NAME, "--crate-type=rlib"]);
        command.args([
            "--edition",
            lab_runtime::EDITION,
            "-Copt-level=2",
            "--cap-lints=allow",
        ]);
        command.arg("--out-dir").arg(folder);
        let output = lab_process::output(command.arg(folder.join(lab_runtime::SOURCES[0].0)));
        let output = output.map_err(|cause| Error::start("rustc", cause))?;
        (output.status.success().then_some(())).ok_or_else(|| Error::Toolchain {
            toolchain: self.version().into(),
            report: last_lines(&output.stderr),
        })
    }
}

fn rustc(folder: &Path) -> Command {
    let mut command = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    command.current_dir(folder);
    command
}
