//! The settings, flags and variables that all cargo commands in the copy share.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

use lab_producer::Selection;

use crate::cargo::compiler::runtime::Runtime;
use crate::cargo::compiler::{recorder, wrapper};
use crate::cargo::process::cargo;
use crate::cargo::settings::redirections::Redirections;
use crate::cargo::settings::toolchain::Toolchain;

/// The environment variable from which `libsqlite3-sys` takes flags for the C compiler.
const SQLITE_FLAGS: &str = "LIBSQLITE3_FLAGS";

/// Runs cargo in the copy of a project, with lab's runtime linked into each member.
pub struct Cargo {
    /// The subject's folder in the copy, where cargo is started.
    pub folder: PathBuf,
    /// The subject's folder in the cache, which holds the copy and its builds.
    pub scratch: PathBuf,
    /// The compiler that `cargo test` would use in the user's folder.
    pub toolchain: Toolchain,
    /// Lab's runtime library, compiled for the platform of the tests.
    pub runtime: Runtime,
    /// The packages, features and tests to build, with the project's own settings applied.
    pub selection: Selection,
    /// Harmless values that replace those of the user's environment variables, by name. Builds
    /// with any such value have a build folder of their own.
    pub stand_ins: RefCell<BTreeMap<String, &'static str>>,
    /// Lab's runtime library, compiled for build scripts and proc macros.
    pub(crate) host_runtime: Runtime,
    /// The program, with its arguments, through which cargo starts tests. Usually it is empty.
    pub(crate) runner: Vec<OsString>,
    pub(crate) redirections: Redirections,
    /// Whether test binaries are built. If not, only libraries are.
    pub(crate) builds_tests: bool,
    /// Whether doctests are built, because one may be among the selected tests.
    pub(crate) builds_doctests: bool,
    /// Whether examples are built, because a test may run one.
    pub(crate) builds_examples: bool,
    /// Whether a package outside the workspace may be one of the user's own.
    pub(crate) has_local_dependencies: bool,
    /// Whether SQLite may be among the dependencies.
    pub(crate) uses_sqlite: bool,
    /// Whether rustc compiles incrementally, which pays only if little has changed.
    pub(crate) is_incremental: Cell<bool>,
    /// Whether the builds are of plain edits. These are kept apart from those with instrumentation,
    /// so that neither has to start afresh.
    pub(crate) is_plain: Cell<bool>,
    /// Whether cargo gets `--locked`.
    pub(crate) is_locked: Cell<bool>,
    /// Whether libtest is replaced by lab's own harness, which runs many mutants in one process.
    pub(crate) rewinds: Cell<bool>,
    /// Whether a denied lint fails a doctest, as it does under `cargo test`.
    pub(crate) lints_doctests: Cell<bool>,
}

impl Cargo {
    /// Cargo's build folder, which lies in the cache.
    pub(super) fn target(&self) -> PathBuf {
        if self.stand_ins.borrow().is_empty() {
            self.scratch.join("target")
        } else {
            self.scratch.join("generation/target")
        }
    }

    /// The folder in which the compiler wrapper notes each call of rustc.
    pub(super) fn notes(&self) -> PathBuf {
        self.target().join("lab-compilations")
    }

    /// The links through which cargo calls lab as its wrapper of rustc.
    pub(super) fn links(&self, is_plain: bool) -> [PathBuf; 2] {
        wrapper::links(&self.scratch, &self.runtime, &self.toolchain, is_plain)
    }

    /// The file with the times that the sources had in the last build of this kind.
    pub(crate) fn timestamps(&self) -> PathBuf {
        let [_, inner] = self.links(self.is_plain.get());
        let kind = inner.iter().nth_back(1).unwrap_or_default();
        self.target().join("lab-timestamps").join(kind)
    }

    /// The path of the program that notes how it was started, in place of a test or of rustdoc.
    pub(super) fn recorder(&self) -> PathBuf {
        recorder::link(&self.scratch)
    }

    /// A cargo command that builds the selected packages in the selected profile.
    pub(super) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.on_packages(arguments, &self.selection.packages);
        command.arg(format!("--profile={}", self.selection.profile()));
        command.arg(format!("--jobs={}", rayon::current_num_threads()));
        command
    }

    /// A cargo command on these packages, with the selected features.
    pub(super) fn on_packages(&self, arguments: &[&str], packages: &[String]) -> Command {
        let selection = &self.selection;
        let mut command = self.in_copy(arguments);
        for package in packages {
            command.arg(format!("--package={package}"));
        }
        for feature in &selection.features {
            command.arg(format!("--features={feature}"));
        }
        command.args(self.target_flag());
        for (flag, is_set) in [
            ("--all-features", selection.all_features),
            ("--no-default-features", selection.no_default_features),
            ("--offline", selection.offline),
            ("--locked", self.is_locked.get()),
        ] {
            if is_set {
                command.arg(flag);
            }
        }
        // Every other profile inherits from one of these two.
        for profile in ["dev", "release"] {
            // Left open, cargo decides this by what else it builds, and so the paths of the binaries
            // would differ between `cargo build` and `cargo test`.
            command.arg(format!("--config=profile.{profile}.build-override.debug=0"));
            // Nobody debugs these binaries. The wrapper turns off the debug info of the workspace, as
            // the build scripts of the user's own packages must see the profile that `cargo test` has.
            if !self.has_local_dependencies {
                command.arg(format!(r#"--config=profile.{profile}.package."*".debug=0"#));
            }
        }
        command
    }

    /// Cargo's `--target`, if the selection and not cargo's configuration names the platform.
    pub(crate) fn target_flag(&self) -> Option<String> {
        let is_selected = self.selection.target.is_some();
        is_selected.then(|| format!("--target={}", self.toolchain.platform()))
    }

    /// A call of cargo in the copy, which selects no package.
    pub(super) fn in_copy(&self, arguments: &[&str]) -> Command {
        let mut command = cargo(&self.folder);
        self.toolchain.select_for(&mut command);
        command.args(arguments).envs(&*self.stand_ins.borrow());
        command.envs(self.redirections.variables.iter().cloned());
        // These are arguments, as a cargo that a build script starts would inherit a variable, and
        // then wait for our lock.
        let target = toml::Value::from(&*self.target().to_string_lossy());
        command.arg(format!("--config=build.target-dir={target}"));
        command.arg(format!("--config=build.build-dir={target}"));
        for variable in &self.toolchain.variables {
            if variable.is_forced
                && let Some(value) = self.stand_ins.borrow().get(&variable.name)
            {
                command.arg(format!("--config=env.{:?}.value={value:?}", variable.name));
            }
        }
        // The cache may lie in a repository of the user's.
        command.env("GIT_CEILING_DIRECTORIES", &self.scratch);
        for (name, value) in self.build_variables() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }

    /// The environment variables that lab sets, or unsets with `None`, for builds but
    /// not for tests.
    pub(super) fn build_variables(&self) -> [(&'static str, Option<OsString>); 10] {
        let [outer, inner] = self.links(self.is_plain.get());
        let settings = wrapper::Settings {
            runtime: self.runtime.clone(),
            host_runtime: self.host_runtime.clone(),
            rewinder: self.runtime.rewinder().filter(|_| self.rewinds.get()),
            user_wrapper: self.toolchain.wrapper.clone(),
            user_member_wrapper: self.toolchain.member_wrapper.clone(),
            notes: self.notes(),
            is_incremental: self.is_incremental.get(),
            timestamps: self.timestamps(),
        };
        let settings = serde_json::to_string(&settings).ok().map(OsString::from);
        [
            ("CARGO_TARGET_DIR", None),
            ("RUSTC_WRAPPER", Some(outer.into())),
            ("RUSTC_WORKSPACE_WRAPPER", Some(inner.into())),
            (wrapper::SETTINGS_VARIABLE, settings),
            // A script that calls sccache would refuse the first of these two.
            ("CARGO_INCREMENTAL", None),
            ("CARGO_BUILD_INCREMENTAL", Some("true".into())),
            // We learn from warnings, and from what rustdoc prints by default.
            ("CARGO_BUILD_WARNINGS", Some("warn".into())),
            ("CARGO_TERM_QUIET", Some("false".into())),
            ("CARGO_TERM_VERBOSE", Some("false".into())),
            (SQLITE_FLAGS, self.sqlite_flags()),
        ]
    }

    /// The user's flags for a bundled SQLite, with the hook that tells which rows a statement writes.
    /// All builds get it, so that SQLite is compiled once.
    fn sqlite_flags(&self) -> Option<OsString> {
        let given = std::env::var_os(SQLITE_FLAGS);
        if !self.uses_sqlite || !cfg!(target_os = "linux") {
            return given;
        }
        let mut variables = self.toolchain.variables.iter();
        let configured = variables.find(|variable| variable.name == SQLITE_FLAGS);
        let configured = configured.map(|variable| variable.value.clone().into());
        let mut flags = given.or(configured).unwrap_or_default();
        flags.push(" -DSQLITE_ENABLE_PREUPDATE_HOOK");
        Some(flags)
    }
}
