//! One build of the tests, and what it says.

use std::collections::BTreeSet;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::PathBuf;
use std::process::Output;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, CompilerMessage, Message};
use lab_producer::{Error, last_lines};

use super::driver::Cargo;
use crate::cargo::process::{Run, build_error, full_disk, log};

/// What one run of `cargo build` has made, and what the compiler said.
#[derive(Default)]
pub struct Build {
    pub(crate) succeeded: bool,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) test_binaries: Vec<Artifact>,
    pub(crate) scripts: Vec<BuildScript>,
    /// Every target that was compiled, or found to be up to date.
    pub artifacts: Vec<Artifact>,
    /// The folders that hold the root file of each compiled target, build scripts aside.
    pub(crate) source_folders: BTreeSet<PathBuf>,
    stderr: Vec<u8>,
}

impl Cargo {
    /// Builds the tests, and goes on after an error. Cargo inherits the descriptors. Code that does
    /// not compile is reported in the [`Build`], and is no `Err`.
    pub(crate) fn build(
        &self,
        descriptors: &[(BorrowedFd, RawFd)],
        run: Run,
    ) -> Result<Build, Error> {
        let mut command = self.command(if !self.builds_tests {
            &["build", "--keep-going", "--lib"]
        } else if self.builds_doctests {
            &["build", "--keep-going", "--tests", "--lib"]
        } else if self.selection.takes_only_library() {
            &["test", "--no-run", "--lib"]
        } else {
            &["build", "--keep-going", "--tests"]
        });
        if self.builds_examples {
            command.arg("--examples");
        }
        if !self.builds_tests {
            // As for tests, where cargo does this itself.
            command.env("CARGO_PROFILE_DEV_PANIC", "unwind");
            // It would leave libraries without machine code, which we link ourselves.
            command.env("CARGO_PROFILE_TEST_LTO", "false");
        }
        log(command.arg("--message-format=json"));
        let output =
            run(&mut command, descriptors).map_err(|cause| Error::start("cargo", cause))?;
        let build = Build::parse(output);
        self.note_examples(&build.artifacts)?;
        match build.full_disk() {
            Some(error) if !build.succeeded => Err(error),
            _ => Ok(build),
        }
    }
}

impl Build {
    fn parse(output: Output) -> Self {
        let mut build = Self {
            succeeded: output.status.success(),
            stderr: output.stderr,
            ..Self::default()
        };
        for message in Message::parse_stream(&output.stdout[..]).flatten() {
            match message {
                Message::CompilerMessage(CompilerMessage { message, .. }) => match message.level {
                    DiagnosticLevel::Error | DiagnosticLevel::Ice => build.errors.push(message),
                    DiagnosticLevel::Warning => build.warnings.push(message),
                    _ => {}
                },
                Message::CompilerArtifact(artifact) => {
                    if !artifact.target.is_custom_build() {
                        let folder = artifact.target.src_path.with_file_name("");
                        build.source_folders.insert(folder.into());
                        if artifact.profile.test && artifact.executable.is_some() {
                            build.test_binaries.push(artifact.clone());
                        }
                    }
                    build.artifacts.push(artifact);
                }
                Message::BuildScriptExecuted(script) => build.scripts.push(script),
                _ => {}
            }
        }
        build
    }

    /// The first errors, as the compiler or cargo words them.
    pub(crate) fn report(&self) -> String {
        let mut errors: Vec<&str> = Vec::new();
        let all = self.errors.iter();
        for error in all.filter_map(|error| error.rendered.as_deref()) {
            if errors.len() < 3 && !errors.contains(&error) {
                errors.push(error);
            }
        }
        match errors.concat().trim_end() {
            "" => last_lines(&self.stderr),
            errors => errors.into(),
        }
    }

    fn full_disk(&self) -> Option<Error> {
        // An error that points into the code may quote any text.
        let unplaced = self.errors.iter().filter(|error| error.spans.is_empty());
        let mut reports = unplaced.filter_map(|error| error.rendered.as_deref());
        let found = reports.find_map(full_disk);
        found.or_else(|| full_disk(&String::from_utf8_lossy(&self.stderr)))
    }

    /// The error to show when the unchanged subject does not build.
    pub(crate) fn failure(&self) -> Error {
        let report = self.report();
        if !self.errors.is_empty() {
            return Error::Build(report);
        }
        match build_error(report) {
            Error::Build(report) if report.contains("not contain th") => {
                Error::Input(format!("{report}\nName features from its Cargo.toml."))
            }
            other => other,
        }
    }
}
