//! Every call of cargo.

mod build;
mod configuration;
mod dep_info;
mod documentation;
mod launch;
mod metadata;
mod recording;
mod settings;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub(crate) use build::{Build, Libraries, refuse_full_disk};
pub(crate) use configuration::{Configuration, build_variables, home};
pub(crate) use dep_info::DepInfo;
pub(crate) use launch::Launch;
pub use metadata::{EnclosingProject, enclosing_project};
pub(crate) use metadata::{download, metadata, package_name};
pub(crate) use recording::{RECORDED, Record, Run};
pub(crate) use settings::{Redirections, names_host_target, rustdoc};

use crate::{Error, Selection, files, repository};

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
pub(crate) struct Cargo {
    pub folder: PathBuf,
    pub scratch: PathBuf,
    /// The folder of the built runtime and its scripts.
    pub runtime: PathBuf,
    pub host: String,
    /// Whether the host is named as the target, which moves all output into a folder of that name.
    pub names_target: bool,
    pub rustdoc: PathBuf,
    pub redirections: Redirections,
    pub selection: Selection,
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
    /// Clears what earlier runs left for tests to find, and lets every crate that depends on an
    /// instrumented one find the runtime.
    pub fn prepare_target(&self) -> Result<(), Error> {
        let name = format!("lib{}.rlib", lab_runtime::CRATE_NAME);
        // Build scripts and proc macros are built in the first, whatever the target.
        for output in [self.target(), self.target().join(&self.host)] {
            files::remove(&output.join("tmp"))?;
            if !self.builds_examples {
                files::remove(&output.join("debug/examples"))?;
            }
            let folder = output.join("debug/deps");
            files::create_folder(&folder)?;
            files::remove(&folder.join(&name))?;
            let link = std::os::unix::fs::symlink(self.runtime.join(&name), folder.join(&name));
            link.map_err(Error::file("write in", &folder))?;
        }
        files::create_folder(&self.temporary())
    }

    /// What tests know as `CARGO_TARGET_TMPDIR`.
    pub fn temporary(&self) -> PathBuf {
        self.output().join("tmp")
    }

    /// The folder of the libraries that it has built.
    pub fn dependencies(&self) -> PathBuf {
        self.output().join("debug/deps")
    }

    /// The folder of all that is built for the platform of the tests.
    fn output(&self) -> PathBuf {
        if self.names_target {
            self.target().join(&self.host)
        } else {
            self.target()
        }
    }

    /// The folder in which it builds.
    pub fn target(&self) -> PathBuf {
        if self.stand_ins.borrow().is_empty() {
            self.scratch.join("target")
        } else {
            self.scratch.join("generation/target")
        }
    }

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
        let mut command = cargo(&self.folder);
        command.args(arguments).envs(&*self.stand_ins.borrow());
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
        command.envs(self.redirections.variables.iter().cloned());
        // The cache may lie in a repository of the user's.
        command.env("GIT_CEILING_DIRECTORIES", &self.scratch);
        command
            .env("CARGO_TARGET_DIR", self.target())
            .env("CARGO_BUILD_BUILD_DIR", self.target());
        command.env("RUSTC_WORKSPACE_WRAPPER", self.runtime.join("wrapper.sh"));
        command.env(
            "CARGO_INCREMENTAL",
            if self.is_incremental.get() { "1" } else { "0" },
        );
        let rewinder = (self.runtime).join(format!("lib{}.rlib", lab_runtime::REWINDER_NAME));
        match self.rewinds.get() && rewinder.exists() {
            true => command.env("LAB_REWINDER", rewinder),
            false => command.env_remove("LAB_REWINDER"),
        };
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
}

fn is_network_fault(report: &str) -> bool {
    NETWORK_FAULTS.iter().any(|it| report.contains(it))
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(folder).arg("--color=never");
    // What a build script or a test inherits must not lead it back to the user's files.
    command.env("PWD", folder).env_remove("OLDPWD");
    for name in repository::LOCATION_VARIABLES {
        command.env_remove(name);
    }
    command
}

fn run(command: &mut Command) -> Result<Output, Error> {
    lab_process::output(command).map_err(|cause| Error::start("cargo", cause))
}
