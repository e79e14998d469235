//! Learns from cargo and rustdoc how they would start each test binary.

use std::path::Path;
use std::process::{Command, Output};

use lab_producer::{Error, files, last_lines};

use super::driver::Cargo;
use super::recording::{Launch, Record, record};
use super::targets;
use crate::cargo::compiler::recorder::FAILS_VARIABLE;
use crate::cargo::process::{Run, refuse_full_disk};

/// The environment variables that lab sets only to record calls, or cargo sets for its children.
const RECORDING_VARIABLES: [&str; 3] = ["CARGO_MAKEFLAGS", FAILS_VARIABLE, "RUSTDOC"];

impl Cargo {
    /// Learns the folder and environment variables with which `cargo test` would start each binary,
    /// by giving cargo a runner that only records them.
    pub(crate) fn launches(&self, binaries: &[&Path], run: Run) -> Result<Vec<Launch>, Error> {
        let mut command = self.recording(&targets::flags(&self.selection));
        let (output, records) = record(&mut command, run)?;
        refuse_full_disk(&output)?;
        let launch = |binary: &&Path| {
            let record = records.iter().find(|record| record.binary() == *binary)?;
            Some(self.for_test(record.launch.clone()))
        };
        let launches: Option<_> = binaries.iter().map(launch).collect();
        launches.ok_or_else(|| Error::Build(last_lines(&output.stderr)))
    }

    /// Asks cargo how it would start rustdoc for the doctests of each package.
    pub(crate) fn rustdoc_calls(&self, run: Run) -> Result<Vec<Record>, Error> {
        let mut command = self.recording(&["--doc".into()]);
        let (output, calls) = record(command.env("RUSTDOC", self.recorder()), run)?;
        refuse_full_disk(&output)?;
        if !output.status.success() {
            return Err(Error::Build(last_lines(&output.stderr)));
        }
        Ok(calls)
    }

    /// Runs one of the [`Self::rustdoc_calls`] with more options, so that it builds the doctests
    /// into `folder` with the runtime linked in. No doctest runs: the recorder notes each
    /// binary, and fails.
    pub(crate) fn record_doctests(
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
        command.env(FAILS_VARIABLE, "1");
        command.env_remove("RUST_TEST_NOCAPTURE");
        command.args(&call.arguments).args(options);
        command.args(["-Zunstable-options", "-Cstrip=debuginfo"]);
        if !self.lints_doctests.get() {
            command.arg("--cap-lints=allow");
        }
        command.arg("--persist-doctests").arg(folder);
        command.arg(self.runtime.search_option());
        command.args(self.runtime.extern_options("force:"));
        command.arg("--test-args=--color=never");
        let threads = rayon::current_num_threads();
        command.arg(format!("--test-args=--test-threads={threads}"));
        let (output, mut records) = record(&mut command, run)?;
        refuse_full_disk(&output)?;
        for record in &mut records {
            record.launch = self.for_test(record.launch.clone());
            for name in ["RUSTC_BOOTSTRAP", "RUST_TEST_NOCAPTURE"] {
                record.launch.restore(name, call.launch.get(name));
            }
        }
        Ok((output, records))
    }

    /// Does some work during which, if `has_lints`, a denied lint fails the doctests that are built.
    pub(crate) fn with_doctest_lints<T>(&self, has_lints: bool, work: impl FnOnce() -> T) -> T {
        let before = self.lints_doctests.replace(has_lints);
        let result = work();
        self.lints_doctests.set(before);
        result
    }

    /// Runs one of the [`Self::rustdoc_calls`] as cargo would, with more options. No doctest runs.
    pub(crate) fn run_rustdoc(
        &self,
        call: &Record,
        options: &[String],
        run: Run,
    ) -> Result<Output, Error> {
        let mut command = Command::new(&self.toolchain.rustdoc);
        command.current_dir(&call.launch.folder).env_clear();
        command.envs(self.for_test(call.launch.clone()).environment);
        command.args(&call.arguments).args(options);
        command.arg(self.runtime.search_option());
        command.args(self.runtime.extern_options(""));
        let (output, _) = record(command.arg("--test-args=--color=never"), run)?;
        refuse_full_disk(&output)?;
        Ok(output)
    }

    fn recording(&self, targets: &[String]) -> Command {
        let mut command = self.command(&["test", "--no-fail-fast"]);
        command.args(targets);
        // Cargo splits this variable at spaces, and the way up from the copy has none.
        let recorder = files::relative(&self.recorder(), &self.folder);
        command.env(self.runner_variable(), recorder);
        command
    }

    fn runner_variable(&self) -> String {
        let platform = self.toolchain.platform().to_uppercase();
        format!("CARGO_TARGET_{}_RUNNER", platform.replace(['-', '.'], "_"))
    }

    /// Takes lab's build-only environment variables out of a test's launch, as it may start cargo.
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
