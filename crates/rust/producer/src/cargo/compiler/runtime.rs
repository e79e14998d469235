//! Builds the runtime with the subject's toolchain, and keeps it in the cache.

use std::env::consts::DLL_EXTENSION;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use lab_producer::{Error, cache, files, last_lines};
use lab_runtime::CRATE_NAME;
use serde::{Deserialize, Serialize};

use super::precompiled;
use super::runtime_options::{self, Crate, REWINDER, RUNTIME, SOURCE_FOLDER};
use super::runtime_options::{REWINDER_OPTIONS, RUNTIME_OPTIONS};
use crate::cargo::process::refuse_full_disk;
use crate::cargo::settings::toolchain::Toolchain;

/// The scripts that lie beside the built runtime.
const SCRIPTS: [(&str, &str); 1] = [("bundler.sh", include_str!("bundler.sh"))];
/// The file that holds the compiler's error, if the runtime's unstable features did not compile.
const UNSTABLE_ERROR: &str = "unstable-error.txt";
/// The file that holds the compiler's error, if the replacement for libtest did not compile.
const REWINDER_ERROR: &str = "rewinder-error.txt";
/// The file that says why the runtime does not stand between a subject and its SQLite.
const SQLITE_LOSS: &str = "sqlite-loss.txt";
// The options that turn on the features of the runtime.
const PROBES: &str = r#"--cfg=feature="probes""#;
const SEARCH: &str = r#"--cfg=feature="search""#;
const SQLITE: &str = r#"--cfg=feature="sqlite""#;
const STABLE: &str = r#"--cfg=feature="stable""#;

/// What a build is instrumented for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Recording the lines and program states of each test.
    States,
    /// Running the tests on mutants.
    Mutants,
    /// Generating tests, for which only the library is built.
    Search,
}

/// What lab's runtime library is built from, besides its sources.
#[derive(Clone, Copy)]
pub(crate) struct Recipe<'a> {
    pub toolchain: &'a Toolchain,
    pub purpose: Purpose,
    pub platform: &'a str,
    /// Whether to build the runtime as a dynamic library too, so that the project's own dynamic
    /// libraries can share one copy of it.
    pub is_shared: bool,
    /// Whether the runtime is to stand between the subject and SQLite.
    pub uses_sqlite: bool,
    /// Whether the runtime that lab carries may be used, where it suits.
    pub may_be_precompiled: bool,
}

/// The compiled `__lab` crate in the cache, which instrumented code calls.
#[derive(Clone, Serialize, Deserialize)]
pub struct Runtime {
    pub(crate) folder: PathBuf,
    pub(super) has_probes: bool,
    is_shared: bool,
    uses_sqlite: bool,
}

impl Runtime {
    /// Compiles the runtime, unless the cache already has one from the same recipe.
    pub(crate) fn build(recipe: Recipe, cache: &Path) -> Result<Self, Error> {
        let Toolchain {
            description,
            rustc,
            wrapper,
            ..
        } = recipe.toolchain;
        let compiler = (description, rustc, wrapper);
        let options = (
            recipe.purpose,
            recipe.platform,
            recipe.is_shared,
            recipe.uses_sqlite,
            recipe.is_precompiled(),
            lab_process::is_portable(),
        );
        let inputs = format!("{:?}", (lab_runtime::sources(), SCRIPTS, compiler, options));
        let folder = cache::runtime(cache, &inputs);
        if !folder.exists() {
            let name = folder.file_name().unwrap_or_default();
            let draft = tempfile::TempDir::with_prefix_in(name, cache);
            let draft = draft.map_err(Error::file("write in", cache))?;
            recipe.build_in(draft.path())?;
            // Another run may have been faster.
            if let Err(cause) = std::fs::rename(draft.path(), &folder)
                && !folder.exists()
            {
                return Err(Error::file("create", &folder)(cause));
            }
        }
        Ok(Self {
            has_probes: recipe.purpose != Purpose::Mutants,
            is_shared: recipe.is_shared,
            uses_sqlite: recipe.uses_sqlite,
            folder,
        })
    }

    /// Whether lab's runtime library was built without unstable features. It then cannot record the
    /// values of variables, and a `const fn` cannot call it.
    pub fn is_stable(&self) -> bool {
        self.folder.join(UNSTABLE_ERROR).exists()
    }

    /// Whether the subject's calls of SQLite go through the runtime.
    pub(crate) fn wraps_sqlite(&self) -> bool {
        self.uses_sqlite && self.sqlite_loss().is_none()
    }

    /// Why the runtime does not see the calls of SQLite, although the subject may make some.
    pub(crate) fn sqlite_loss(&self) -> Option<String> {
        std::fs::read_to_string(self.folder.join(SQLITE_LOSS)).ok()
    }

    /// The library that replaces libtest to run many mutants in one process, if it compiled.
    pub(crate) fn rewinder(&self) -> Option<PathBuf> {
        Some(self.folder.join(runtime_options::library(REWINDER))).filter(|path| path.exists())
    }

    /// The path of one of the shell scripts that lie beside the runtime.
    pub(crate) fn script(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// The option with which rustc finds the runtime as a dependency of a dependency.
    pub fn search_option(&self) -> OsString {
        joined("-Ldependency=", &self.folder)
    }

    /// The options of rustc that let a crate use the runtime. `modifier` is empty, or a modifier of
    /// `--extern` such as `force:`.
    pub fn extern_options(&self, modifier: &str) -> Vec<OsString> {
        let option = |extension: &str| {
            let file = self.folder.join(format!("lib{CRATE_NAME}.{extension}"));
            joined(&format!("--extern={modifier}{CRATE_NAME}="), &file)
        };
        let mut options = vec![option("rlib")];
        if self.is_shared {
            options.push(option(DLL_EXTENSION));
            // Nothing may call it, and it must still be loaded.
            let file = if cfg!(target_os = "macos") {
                format!("-Wl,-needed-l{CRATE_NAME}")
            } else {
                options.push("-Clink-arg=-Wl,--no-as-needed".into());
                format!("-l:lib{CRATE_NAME}.so")
            };
            options.push("-Clink-args=-Xlinker -rpath -Xlinker".into());
            options.push(joined("-Clink-arg=", &self.folder));
            options.push(joined("-Clink-arg=-L", &self.folder));
            options.push(format!("-Clink-arg={file}").into());
        }
        options
    }

    /// A note for the user on what is lost because a part of the runtime did not compile.
    pub(crate) fn losses(&self, purpose: Purpose, toolchain: &Toolchain) -> Option<String> {
        let loss = |file: &str, part: &str, effect: &str| {
            let path = self.folder.join(file);
            let (version, shown) = (toolchain.version(), path.display());
            let text = format!("{part} not compile with {version} (see {shown}), so {effect}");
            path.exists().then_some(text)
        };
        let effect = match purpose {
            Purpose::States => "no value is read: PSC is undefined, and a `const fn` has no lines",
            _ => {
                "weak mutation is not measured, rewinding is off, and each mutant of a `const fn` \
                 takes a build"
            }
        };
        let slower = "rewinding is off: the verdicts are the same, and take longer";
        loss(
            UNSTABLE_ERROR,
            "the unstable parts of lab's runtime do",
            effect,
        )
        .or_else(|| loss(REWINDER_ERROR, "lab's stand-in for libtest does", slower))
    }
}

impl Recipe<'_> {
    fn is_precompiled(self) -> bool {
        self.may_be_precompiled
            && self.purpose == Purpose::Mutants
            && !self.is_shared
            && !self.uses_sqlite
            && precompiled::suits(self.toolchain, self.platform)
    }

    fn build_in(self, folder: &Path) -> Result<(), Error> {
        cache::tag(folder)?;
        for (name, text) in SCRIPTS {
            files::write(&folder.join(name), text)?;
            files::set_mode(&folder.join(name), 0o755)?;
        }
        if self.is_precompiled() {
            tracing::debug!("the runtime is precompiled");
            return precompiled::write(folder, !lab_process::is_portable());
        }
        tracing::debug!("compiling the runtime");
        for (name, text) in lab_runtime::sources() {
            files::write(&folder.join(SOURCE_FOLDER).join(name), text)?;
        }
        let (runtime, rewinder) = rayon::join(
            || self.build_runtime(folder),
            || self.build_rewinder(folder),
        );
        runtime.and(rewinder)?;
        files::remove(&folder.join(SOURCE_FOLDER))
    }

    fn build_runtime(self, folder: &Path) -> Result<(), Error> {
        let mut options = RUNTIME_OPTIONS.to_vec();
        match self.purpose {
            Purpose::States => options.push(PROBES),
            Purpose::Search => options.extend([PROBES, SEARCH]),
            Purpose::Mutants => {}
        }
        if self.is_shared {
            options.extend(["--crate-type=dylib", "-Cprefer-dynamic"]);
            // Without this, macOS would look for the library in the folder where it was built.
            options.extend(cfg!(target_os = "macos").then_some("-Crpath"));
        }
        if self.uses_sqlite {
            match self.build_with_sqlite(folder, &options)? {
                Some(loss) => files::write(&folder.join(SQLITE_LOSS), loss)?,
                None => return Ok(()),
            }
        }
        let Some(mut report) = self.compile(folder, RUNTIME, &options)? else {
            return Ok(());
        };
        // A search is led by the values that it reads.
        if self.purpose != Purpose::Search {
            files::write(&folder.join(UNSTABLE_ERROR), &report)?;
            options.push(STABLE);
            match self.compile(folder, RUNTIME, &options)? {
                Some(stable_report) => report = stable_report,
                None => return Ok(()),
            }
        }
        let toolchain = self.toolchain.version().into();
        Err(Error::Toolchain { toolchain, report })
    }

    /// Compiles a runtime that wraps the calls of SQLite, or says why that cannot be.
    fn build_with_sqlite(self, folder: &Path, options: &[&str]) -> Result<Option<String>, Error> {
        if !self.platform.contains("linux") {
            return Ok(Some("only the linkers of Linux can wrap SQLite".into()));
        } else if self.is_shared {
            return Ok(Some(
                "SQLite cannot be wrapped in a workspace with several dylibs".into(),
            ));
        }
        let report = self.compile(folder, RUNTIME, &[options, &[SQLITE]].concat())?;
        Ok(report.map(|report| {
            tracing::debug!("the wrappers of SQLite do not compile:\n{report}");
            let version = self.toolchain.version();
            format!("lab's wrappers of SQLite do not compile with {version}")
        }))
    }

    /// Compiles the replacement for libtest, trying both forms that its entry point has had.
    fn build_rewinder(self, folder: &Path) -> Result<(), Error> {
        if self.purpose != Purpose::Mutants || lab_process::is_portable() {
            return Ok(());
        }
        let mut reports = Vec::new();
        for options in REWINDER_OPTIONS {
            match self.compile(folder, REWINDER, options)? {
                Some(report) => reports.push(report),
                None => return Ok(()),
            }
        }
        files::write(&folder.join(REWINDER_ERROR), reports.join("\n\n"))
    }

    /// Compiles one crate of the runtime into `folder`. Returns the compiler's errors, if any.
    fn compile(
        self,
        folder: &Path,
        part: Crate,
        options: &[&str],
    ) -> Result<Option<String>, Error> {
        let mut command = self.toolchain.compiler();
        runtime_options::add_arguments(command.args(options), part, self.platform, folder);
        let output = self.toolchain.run(&mut command)?;
        refuse_full_disk(&output)?;
        let report = last_lines(&output.stderr);
        // A compiler that was killed says nothing about the code, and must leave nothing cached.
        if output.status.code().is_none() {
            let message = format!("the compiler ended with {}:\n{report}", output.status);
            return Err(Error::Unusable(format!("{message}\nRun lab again.")));
        }
        Ok((!output.status.success()).then_some(report))
    }
}

fn joined(start: &str, path: &Path) -> OsString {
    let mut text = OsString::from(start);
    text.push(path);
    text
}
