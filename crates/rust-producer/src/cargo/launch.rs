//! Learns from cargo and rustdoc how they would start each test binary.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Cargo, run};
use crate::{Error, files};
use lab_workshop::last_lines;

/// What the recorder prints before the path of a binary.
pub(crate) const RECORDED: &str = "lab recorded ";

/// How `cargo test` starts a test binary.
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
        binaries
            .iter()
            .try_for_each(|it| files::remove(&it.with_added_extension("folder")))?;
        let targets = if self.selection.takes_only_library() {
            "--lib"
        } else {
            "--tests"
        };
        let output = run(&mut self.recording(targets, "0"))?;
        let launches = binaries.iter().map(|it| Launch::recorded(it));
        launches.collect::<Option<_>>().ok_or_else(|| {
            let report = last_lines(&output.stderr);
            Error::Unusable(format!("cargo does not let lab start its tests; remove the `runner` from its configuration:\n{report}"))
        })
    }

    /// Builds the doctests into a folder, and returns what rustdoc says of the recorder's runs.
    pub fn record_doctests(&self, folder: &Path) -> Result<String, Error> {
        let mut command = self.recording("--doc", "1");
        command.env(
            "LAB_RUSTDOC",
            std::env::var_os("RUSTDOC").unwrap_or("rustdoc".into()),
        );
        command
            .env("RUSTDOC", self.runtime.join("rustdoc.sh"))
            .env("LAB_DOCTESTS", folder);
        let threads = format!("--test-threads={}", rayon::current_num_threads());
        let output =
            run(command
                .env_remove("RUST_TEST_NOCAPTURE")
                .args(["--", "--color=never", &threads]))?;
        let stdout = String::from_utf8_lossy(&output.stdout);
        match stdout.contains("test result:") {
            true => Ok(stdout.into()),
            false => Err(Error::Build(last_lines(&output.stderr))),
        }
    }

    fn recording(&self, targets: &str, exit_code: &str) -> Command {
        let recorder = self.runtime.join("recorder.sh");
        let runner = toml::Value::from(vec![&*recorder.to_string_lossy(), exit_code]);
        let setting = format!("target.{}.runner={runner}", self.host);
        self.command(&["test", targets, "--no-fail-fast", "--config", &setting])
    }
}

impl Launch {
    /// What the recorder noted beside a binary.
    pub fn recorded(binary: &Path) -> Option<Self> {
        let read = |kind| std::fs::read(binary.with_added_extension(kind)).ok();
        let variable = |pair: &[u8]| {
            let (name, value) = pair.split_at(pair.iter().position(|&it| it == b'=')?);
            Some((
                OsStr::from_bytes(name).into(),
                OsStr::from_bytes(&value[1..]).into(),
            ))
        };
        let environment = read("environment")?;
        Some(Self {
            folder: OsStr::from_bytes(&read("folder")?).into(),
            environment: environment
                .split(|&it| it == 0)
                .filter_map(variable)
                .collect(),
        })
    }
}
