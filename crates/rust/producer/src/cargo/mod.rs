//! Every call of cargo.

pub mod runtime;
pub mod toolchain;

mod build;
mod build_folder;
mod compilation;
mod configuration;
mod dep_info;
mod documentation;
mod doubles;
mod features;
mod launch;
mod metadata;
mod recording;
mod runner;
mod settings;
mod wrapper;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub(crate) use build::{Build, refuse_full_disk};
pub use compilation::Compilation;
pub(crate) use configuration::{Configuration, Variable, build_variables, home};
pub(crate) use dep_info::DepInfo;
pub(crate) use doubles::{avoid_doubles, refuse_foreign_settings};
pub(crate) use features::Resolved;
pub(crate) use launch::Launch;
pub use metadata::enclosing_project;
pub(crate) use metadata::{download, metadata, metadata_of_copy, package_name};
pub(crate) use recording::{RECORDED, Record, Run};
pub(crate) use settings::Redirections;
pub use wrapper::serve_if_compiler_wrapper;

use self::runtime::Runtime;
use self::toolchain::Toolchain;
use lab_producer::{Error, Selection};

/// What cargo says when it cannot reach a registry.
const NETWORK_FAULTS: [&str; 6] = [
    "failed to download",
    "failed to fetch",
    "failed to query",
    "failed to update",
    "download of",
    "offline mode",
];

/// Builds one copy.
pub struct Cargo {
    pub folder: PathBuf,
    pub scratch: PathBuf,
    pub toolchain: Toolchain,
    /// The runtime for the platform of the tests.
    pub runtime: Runtime,
    /// The runtime for build scripts and proc macros.
    pub host_runtime: Runtime,
    /// The program, with its arguments, through which tests are started. Mostly there is none.
    pub runner: Vec<OsString>,
    pub redirections: Redirections,
    pub selection: Selection,
    pub bulk: std::sync::Arc<crate::project::copy::Bulk>,
    /// If not, it builds only libraries.
    pub builds_tests: bool,
    /// Whether a doctest may be in the pool.
    pub builds_doctests: bool,
    /// Whether a test may run a built example.
    pub builds_examples: bool,
    /// Whether a package outside the workspace may be one of the user's own.
    pub has_local_dependencies: bool,
    /// It pays only where little has changed since the last build.
    pub is_incremental: Cell<bool>,
    /// Whether the lock file must stay as it is.
    pub is_locked: Cell<bool>,
    /// Whether the rewinder stands in for libtest.
    pub rewinds: Cell<bool>,
    /// Values that replace those of the user's variables. Builds with any have their own folder.
    pub stand_ins: RefCell<BTreeMap<String, &'static str>>,
}

impl Cargo {
    /// Each package that the tests are built with, and its features. `None` if cargo cannot tell.
    pub fn packages_and_features(&self) -> Result<Option<HashSet<String>>, Error> {
        let arguments = [
            "tree",
            "--edges=normal,build,dev",
            "--prefix=none",
            "--format={p} {f}",
        ];
        let output = run(&mut self.on_selection(&arguments))?;
        let listing = String::from_utf8_lossy(&output.stdout);
        let lines = listing.lines().map(|it| it.trim_end_matches(" (*)").into());
        Ok(output.status.success().then(|| lines.collect()))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.on_selection(arguments);
        command.arg("--profile=test");
        command.arg(format!("--jobs={}", rayon::current_num_threads()));
        command
    }

    fn on_selection(&self, arguments: &[&str]) -> Command {
        self.on_packages(arguments, &self.selection.packages)
    }

    fn on_packages(&self, arguments: &[&str], packages: &[String]) -> Command {
        let selection = &self.selection;
        let mut command = self.in_copy(arguments);
        command.args(packages.iter().map(|it| format!("--package={it}")));
        command.args(
            selection
                .features
                .iter()
                .map(|it| format!("--features={it}")),
        );
        for (flag, is_set) in [
            ("--all-features", selection.all_features),
            ("--no-default-features", selection.no_default_features),
            ("--offline", selection.offline),
            ("--locked", self.is_locked.get()),
        ] {
            command.args(is_set.then_some(flag));
        }
        // Left open, cargo decides this by what else it builds, and so the paths of the binaries
        // would differ between `cargo build` and `cargo test`.
        command.arg("--config=profile.dev.build-override.debug=0");
        // Nobody debugs these binaries. The wrapper turns off the debug info of the workspace, as
        // the build scripts of the user's own packages must see the profile that `cargo test` has.
        if !self.has_local_dependencies {
            command.arg(r#"--config=profile.dev.package."*".debug=0"#);
        }
        command
    }

    /// A call of cargo in the copy, which selects no package.
    fn in_copy(&self, arguments: &[&str]) -> Command {
        let mut command = cargo(&self.folder);
        self.toolchain.select_for(&mut command);
        command.args(arguments).envs(&*self.stand_ins.borrow());
        command.envs(self.redirections.variables.iter().cloned());
        // These are arguments, as a cargo that a build script starts would inherit a variable, and
        // then wait for our lock.
        let target = toml::Value::from(&*self.target().to_string_lossy());
        command.arg(format!("--config=build.target-dir={target}"));
        command.arg(format!("--config=build.build-dir={target}"));
        for variable in self.toolchain.variables.iter().filter(|it| it.is_forced) {
            if let Some(value) = self.stand_ins.borrow().get(&variable.name) {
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

    /// The variables that we set or unset for our own builds, and for no test.
    fn build_variables(&self) -> [(&'static str, Option<OsString>); 9] {
        let [outer, inner] = wrapper::links(&self.scratch, &self.runtime, &self.toolchain);
        let settings = wrapper::Settings {
            runtime: self.runtime.clone(),
            host_runtime: self.host_runtime.clone(),
            rewinder: self.runtime.rewinder().filter(|_| self.rewinds.get()),
            user_wrapper: self.toolchain.wrapper.clone(),
            user_member_wrapper: self.toolchain.member_wrapper.clone(),
            notes: self.notes(),
        };
        let settings = serde_json::to_string(&settings).ok().map(OsString::from);
        let is_incremental = self.is_incremental.get().to_string();
        [
            ("CARGO_TARGET_DIR", None),
            ("RUSTC_WRAPPER", Some(outer.into())),
            ("RUSTC_WORKSPACE_WRAPPER", Some(inner.into())),
            (wrapper::SETTINGS_VARIABLE, settings),
            // A script that calls sccache would refuse the first of these two.
            ("CARGO_INCREMENTAL", None),
            ("CARGO_BUILD_INCREMENTAL", Some(is_incremental.into())),
            // We learn from warnings, and from what rustdoc prints by default.
            ("CARGO_BUILD_WARNINGS", Some("warn".into())),
            ("CARGO_TERM_QUIET", Some("false".into())),
            ("CARGO_TERM_VERBOSE", Some("false".into())),
        ]
    }
}

fn is_network_fault(report: &str) -> bool {
    NETWORK_FAULTS.iter().any(|it| report.contains(it))
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(folder).arg("--color=never");
    // What a build script or a test inherits must not lead it back to the user's files.
    command.env("PWD", folder).env_remove("OLDPWD");
    command
}

fn run(command: &mut Command) -> Result<Output, Error> {
    lab_process::output(command).map_err(|cause| Error::start("cargo", cause))
}
