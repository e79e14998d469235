//! Learns from cargo and rustdoc how they would start each test binary.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::Cargo;
use super::build::refuse_full_disk;
use super::recording::{Record, Run, record};
use crate::Error;
use lab_workshop::last_lines;

/// The variables that we set for our own builds. A test gets the user's values of them, as it may
/// start a cargo of its own.
const BUILD_VARIABLES: [&str; 7] = [
    "CARGO_BUILD_BUILD_DIR",
    "CARGO_INCREMENTAL",
    "CARGO_TARGET_DIR",
    "RUSTC_BOOTSTRAP",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTDOC",
    "CARGO_MAKEFLAGS",
];
/// Our own variables that no test gets.
const OWN_VARIABLES: [&str; 3] = ["LAB_CACHE", "LAB_RECORDER_EXIT", "LAB_REWINDER"];

/// How `cargo test` starts a test binary.
#[derive(Clone)]
pub(crate) struct Launch {
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
}

impl Cargo {
    /// Asks cargo itself for each binary's folder and variables, by standing in as its runner.
    pub fn launches(&self, binaries: &[&Path]) -> Result<Vec<Launch>, Error> {
        if binaries.is_empty() {
            return Ok(Vec::new());
        }
        let targets = if self.selection.takes_only_library() {
            "--lib"
        } else {
            "--tests"
        };
        let (output, records) = record(&mut self.recording(targets), &lab_process::output_with)?;
        refuse_full_disk(&output)?;
        let launch = |binary: &&Path| {
            let record = records.iter().find(|record| record.binary() == *binary)?;
            Some(self.for_test(record.launch.clone()))
        };
        let launches: Option<_> = binaries.iter().map(launch).collect();
        launches.ok_or_else(|| {
            let report = last_lines(&output.stderr);
            Error::Unusable(format!("cargo does not let lab start its tests; remove the `runner` from its configuration:\n{report}"))
        })
    }

    /// Asks cargo how it would start rustdoc for the doctests of each package.
    pub fn rustdoc_calls(&self, run: Run) -> Result<Vec<Record>, Error> {
        let mut command = self.recording("--doc");
        let (output, calls) = record(command.env("RUSTDOC", self.recorder()), run)?;
        refuse_full_disk(&output)?;
        if !output.status.success() {
            return Err(Error::Build(last_lines(&output.stderr)));
        }
        Ok(calls)
    }

    /// Makes one of the [`Self::rustdoc_calls`], with more options. It builds the doctests into a
    /// folder, with the runtime linked in. For each binary it runs the recorder, which fails.
    pub fn record_doctests(
        &self,
        call: &Record,
        folder: &Path,
        options: &[String],
        run: Run,
    ) -> Result<(Output, Vec<Record>), Error> {
        let mut command = Command::new(&self.rustdoc);
        command.current_dir(&call.launch.folder).env_clear();
        command.envs(self.for_test(call.launch.clone()).environment);
        // Rustdoc has only unstable options for this.
        command.env("RUSTC_BOOTSTRAP", "1");
        command.env("LAB_RECORDER_EXIT", "1");
        command.env_remove("RUST_TEST_NOCAPTURE");
        command.args(&call.arguments).args(options);
        command.args([
            "-Zunstable-options",
            "--cap-lints=allow",
            "-Cstrip=debuginfo",
        ]);
        command.arg("--persist-doctests").arg(folder);
        let name = lab_runtime::CRATE_NAME;
        let mut runtime = OsString::from(format!("--extern=force:{name}="));
        runtime.push(self.runtime.join(format!("lib{name}.rlib")));
        command.arg(runtime).arg("--test-args=--color=never");
        let threads = rayon::current_num_threads();
        command.arg(format!("--test-args=--test-threads={threads}"));
        let (output, mut records) = record(&mut command, run)?;
        refuse_full_disk(&output)?;
        for record in &mut records {
            record.launch = self.for_test(record.launch.clone());
            if let Some(value) = std::env::var_os("RUST_TEST_NOCAPTURE") {
                record.launch.set("RUST_TEST_NOCAPTURE", value);
            }
        }
        Ok((output, records))
    }

    fn recording(&self, targets: &str) -> Command {
        let runner = toml::Value::from(vec![&*self.recorder().to_string_lossy()]);
        let setting = format!("target.{}.runner={runner}", self.host);
        self.command(&["test", targets, "--no-fail-fast", "--config", &setting])
    }

    fn recorder(&self) -> PathBuf {
        self.runtime.join("recorder.sh")
    }

    /// Takes out of a recorded launch what is there only for our own builds.
    fn for_test(&self, mut launch: Launch) -> Launch {
        for name in BUILD_VARIABLES.iter().chain(&OWN_VARIABLES) {
            launch.unset(name);
        }
        for name in BUILD_VARIABLES {
            if let Some(value) = std::env::var_os(name) {
                launch.set(name, value);
            }
        }
        for (name, path) in &self.redirections.variables {
            launch.set(name, path);
        }
        launch
    }
}

impl Launch {
    /// The value of a variable.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        let pair = self.environment.iter().find(|(own, _)| own == name)?;
        Some(&pair.1)
    }

    /// Gives a variable this value.
    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.unset(name);
        self.environment.push((name.into(), value.into()));
    }

    fn unset(&mut self, name: &str) {
        self.environment.retain(|(own, _)| own != name);
    }
}

impl Record {
    /// The test binary that the recorder stood in for.
    pub fn binary(&self) -> &Path {
        self.arguments.first().map_or(Path::new(""), Path::new)
    }
}
