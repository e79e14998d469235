//! Hands the instrumented proc macros to a cargo that a test starts, as trybuild does.
//!
//! Such a cargo gets lab as its wrapper of rustc, which copies the built macro where it would compile
//! one. The macro then runs in a descendant of the test, and so shares the test's memory with lab.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::call::CompilerCall;
use super::compilation::with_files_expanded;

/// The environment variable through which the wrapper gets the [`ServedMacros`], as JSON.
pub(crate) const SERVED_VARIABLE: &str = "LAB_SERVED_MACROS";

/// The instrumented proc macros of a build.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ServedMacros {
    macros: Vec<ServedMacro>,
    pub(super) user_wrapper: Option<PathBuf>,
}

#[derive(Serialize, Deserialize)]
struct ServedMacro {
    package: PathBuf,
    /// The features and other `cfg`s of the build. Another set makes another macro.
    configuration: BTreeSet<String>,
    library: PathBuf,
}

impl ServedMacros {
    /// The proc macros that these calls have compiled.
    pub fn new<'a>(
        calls: impl Iterator<Item = &'a CompilerCall>,
        user_wrapper: Option<PathBuf>,
    ) -> Self {
        Self {
            macros: calls.filter_map(ServedMacro::of).collect(),
            user_wrapper,
        }
    }

    /// The built files of the macros, each after the folder of its package.
    pub fn libraries(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let macros = self.macros.iter();
        macros.map(|served| (&*served.package, &*served.library))
    }

    /// Does the work of rustc if these options compile one of the macros, and says whether it did.
    pub(super) fn serve(&self, options: &[OsString]) -> io::Result<bool> {
        let call = CompilerCall {
            program: Vec::new(),
            options: with_files_expanded(options),
            folder: PathBuf::new(),
            environment: std::env::vars_os().collect(),
            input: None,
        };
        let links = call.values("--emit").any(|kinds| kinds.contains("link"));
        let (Some(wanted), Some(temporary)) = (ServedMacro::of(&call), call.variable("TMPDIR"))
        else {
            return Ok(false);
        };
        let is_same = |served: &&ServedMacro| {
            served.package == wanted.package && served.configuration == wanted.configuration
        };
        let Some(served) = self.macros.iter().find(is_same).filter(|_| links) else {
            return Ok(false);
        };
        // The old file may be a hard link to one that cargo has put elsewhere.
        let _ = fs::remove_file(&wanted.library);
        fs::copy(&served.library, &wanted.library)?;
        // Each run must expand the macro anew. So cargo is told that the macro was built from a
        // file in the temporary folder, which is empty when a run starts.
        let marker = Path::new(temporary).join("lab-served");
        File::create(&marker)?.set_modified(SystemTime::UNIX_EPOCH)?;
        let dep_info = call.output().with_added_extension("d");
        let escaped = |path: &Path| path.display().to_string().replace(' ', "\\ ");
        let rule = format!("{}: {}", escaped(&dep_info), escaped(&marker));
        let variable = format!("# env-dep:TMPDIR={}", temporary.display());
        fs::write(dep_info, format!("{rule}\n\n{variable}\n"))?;
        Ok(true)
    }
}

impl ServedMacro {
    fn of(call: &CompilerCall) -> Option<Self> {
        // Trybuild sets its own name for all crates.
        let settings = call.values("--cfg").filter(|value| *value != "trybuild");
        Some(Self {
            library: call.macro_library()?,
            package: call.package()?.canonicalize().ok()?,
            configuration: settings.map(String::from).collect(),
        })
    }
}
