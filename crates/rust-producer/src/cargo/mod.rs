//! Every call of cargo.

mod build;
mod configuration;
mod dep_info;
mod documentation;
mod launch;
mod metadata;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub(crate) use build::{Build, Libraries};
pub(crate) use configuration::{Configuration, build_variables, configurations, home};
pub(crate) use dep_info::DepInfo;
pub(crate) use launch::{Launch, RECORDED};
pub use metadata::{EnclosingProject, enclosing_project};
pub(crate) use metadata::{download, metadata};

use crate::{Error, Selection, files};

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
    pub selection: Selection,
    /// If not, it builds only libraries.
    pub builds_tests: bool,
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
    /// Lets every crate that depends on an instrumented one find the runtime.
    pub fn offer_runtime(&self) -> Result<(), Error> {
        let name = format!("lib{}.rlib", lab_runtime::CRATE_NAME);
        let folder = self.dependencies();
        files::create_folder(&folder)?;
        files::remove(&folder.join(&name))?;
        let link = std::os::unix::fs::symlink(self.runtime.join(&name), folder.join(&name));
        link.map_err(Error::file("write in", &folder))
    }

    /// What tests know as `CARGO_TARGET_TMPDIR`.
    pub fn temporary(&self) -> PathBuf {
        self.target().join("tmp")
    }

    /// The folder of the libraries that it has built.
    pub fn dependencies(&self) -> PathBuf {
        self.target().join("debug/deps")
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
        // Nobody debugs these binaries.
        command
            .env("CARGO_PROFILE_DEV_DEBUG", "0")
            .env("CARGO_PROFILE_TEST_DEBUG", "0");
        command
    }
}

fn is_network_fault(report: &str) -> bool {
    NETWORK_FAULTS.iter().any(|it| report.contains(it))
}

fn cargo(folder: &Path) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(folder).arg("--color=never");
    command
}

fn run(command: &mut Command) -> Result<Output, Error> {
    lab_process::output(command).map_err(|cause| Error::start("cargo", cause))
}
