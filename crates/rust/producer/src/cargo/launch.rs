//! Learns from cargo and rustdoc how they would start each test binary.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::os::fd::{AsFd, RawFd};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use super::Cargo;
use super::build::refuse_full_disk;
use super::recording::{Record, Run, record};
use lab_producer::Error;
use lab_producer::last_lines;

/// The variables that we set only to record calls, or that cargo sets for its own children.
const RECORDING_VARIABLES: [&str; 3] = ["CARGO_MAKEFLAGS", "LAB_RECORDER_EXIT", "RUSTDOC"];
/// A variable overrides a runner of any form in any file, but cargo splits it at spaces. So the
/// recorder is named by the descriptor under which it is handed down.
const RECORDER_FD: RawFd = 198;

/// How `cargo test` starts a test binary.
#[derive(Clone)]
pub(crate) struct Launch {
    pub folder: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    /// The words before the path of the binary.
    pub runner: Vec<OsString>,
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
        let (output, records) = self
            .bulk
            .guard(|run| self.record(&mut self.recording(targets), run))?;
        refuse_full_disk(&output)?;
        let launch = |binary: &&Path| {
            let record = records.iter().find(|record| record.binary() == *binary)?;
            Some(self.for_test(record.launch.clone()))
        };
        let launches: Option<_> = binaries.iter().map(launch).collect();
        launches.ok_or_else(|| Error::Build(last_lines(&output.stderr)))
    }

    /// Asks cargo how it would start rustdoc for the doctests of each package.
    pub fn rustdoc_calls(&self, run: Run) -> Result<Vec<Record>, Error> {
        let mut command = self.recording("--doc");
        let (output, calls) = self.record(command.env("RUSTDOC", self.recorder()), run)?;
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
        let mut command = Command::new(&self.toolchain.rustdoc);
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
        command.arg(self.runtime.search_option());
        command.args(self.runtime.extern_options("force:"));
        command.arg("--test-args=--color=never");
        let threads = rayon::current_num_threads();
        command.arg(format!("--test-args=--test-threads={threads}"));
        let (output, mut records) = self.record(&mut command, run)?;
        refuse_full_disk(&output)?;
        for record in &mut records {
            record.launch = self.for_test(record.launch.clone());
            for name in ["RUSTC_BOOTSTRAP", "RUST_TEST_NOCAPTURE"] {
                record.launch.restore(name, call.launch.get(name));
            }
        }
        Ok((output, records))
    }

    fn recording(&self, targets: &str) -> Command {
        let mut command = self.command(&["test", targets, "--no-fail-fast"]);
        command.env(
            self.runner_variable(),
            format!("/proc/self/fd/{RECORDER_FD}"),
        );
        command
    }

    /// Runs a command under which the recorder may be started as the runner.
    fn record(&self, command: &mut Command, run: Run) -> Result<(Output, Vec<Record>), Error> {
        let recorder =
            File::open(self.recorder()).map_err(Error::file("read", &self.recorder()))?;
        record(command, &|command, passed| {
            run(
                command,
                &[passed, &[(recorder.as_fd(), RECORDER_FD)]].concat(),
            )
        })
    }

    pub(super) fn recorder(&self) -> PathBuf {
        self.runtime.script("recorder.sh")
    }

    fn runner_variable(&self) -> String {
        let platform = self.toolchain.platform().to_uppercase();
        format!("CARGO_TARGET_{}_RUNNER", platform.replace(['-', '.'], "_"))
    }

    /// Gives a recorded launch the user's own values of what we set for our builds, as a test may
    /// start a cargo of its own.
    fn for_test(&self, mut launch: Launch) -> Launch {
        let runner_variable = self.runner_variable();
        let of_builds = self.build_variables().map(|(name, _)| name);
        for name in [&of_builds[..], &RECORDING_VARIABLES, &[&runner_variable]].concat() {
            launch.restore(name, std::env::var_os(name));
        }
        launch.unset("LAB_CACHE");
        launch.runner = self.runner.clone();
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

    fn restore(&mut self, name: &str, value: Option<impl Into<OsString>>) {
        match value {
            Some(value) => self.set(name, value),
            None => self.unset(name),
        }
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
