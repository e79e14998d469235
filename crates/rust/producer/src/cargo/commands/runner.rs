//! The program through which `cargo test` starts each test binary, if the user has set one.

use std::ffi::OsString;

use lab_producer::{Error, files, last_lines};

use super::driver::Cargo;
use super::recording::record;
use crate::cargo::settings::configuration::Configuration;
use crate::cargo::settings::redirections::own_lock_file;

impl Cargo {
    /// The program and arguments through which cargo is configured to start tests, or
    /// nothing. Cargo tells rustdoc which runner applies, so it is asked to test the
    /// docs of an empty package.
    pub(crate) fn find_runner(
        &self,
        configuration: &Configuration,
    ) -> Result<Vec<OsString>, Error> {
        if !configuration.has_runner() {
            return Ok(Vec::new());
        }
        let package = self.scratch.join("runner-probe");
        let manifest = toml::toml! {
            [workspace]
            [package]
            name = "lab-runner-probe"
            edition = "2021"
        };
        files::write(&package.join("Cargo.toml"), manifest.to_string())?;
        files::write(&package.join("src/lib.rs"), "")?;
        let mut command = self.in_copy(&["test", "--doc"]);
        command.args(self.target_flag()).arg("--manifest-path");
        command.arg(package.join("Cargo.toml"));
        command.envs(own_lock_file(configuration, &package));
        command.args(self.selection.offline.then_some("--offline"));
        command.env("RUSTDOC", self.recorder());
        let (output, calls) = record(&mut command, &lab_process::output_with)?;
        let Some(call) = calls.first() else {
            return Err(Error::Build(last_lines(&output.stderr)));
        };
        let pairs = call.arguments.windows(2);
        let words =
            pairs.filter(|pair| pair[0] == "--test-runtool" || pair[0] == "--test-runtool-arg");
        Ok(words.map(|pair| pair[1].clone()).collect())
    }
}
