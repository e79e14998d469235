//! One build of the tests, and what it says.

use std::collections::BTreeSet;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::PathBuf;
use std::process::Output;

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, Message};

use super::{Cargo, Run, is_network_fault};
use lab_producer::Error;
use lab_producer::last_lines;

/// How a tool says that the disk is full. A linker that maps its output gets the signal.
const FULL_DISK: [&str; 3] = [
    "No space left on device",
    "quota exceeded",
    "signal 7 [Bus error]",
];

pub struct Build {
    pub succeeded: bool,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    pub test_binaries: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// All that was compiled, or found to be up to date.
    pub artifacts: Vec<Artifact>,
    /// Those of the roots of all compiled targets, build scripts aside.
    pub source_folders: BTreeSet<PathBuf>,
    stderr: Vec<u8>,
}

impl Cargo {
    /// Builds the tests, as far as they build.
    pub fn build(&self, descriptors: &[(BorrowedFd, RawFd)], run: Run) -> Result<Build, Error> {
        let mut command = match (self.builds_doctests, self.selection.takes_only_library()) {
            _ if !self.builds_tests => self.command(&["build", "--keep-going", "--lib"]),
            (true, _) => self.command(&["build", "--keep-going", "--tests", "--lib"]),
            (false, false) => self.command(&["build", "--keep-going", "--tests"]),
            (false, true) => self.command(&["test", "--no-run", "--lib"]),
        };
        if self.builds_examples {
            command.arg("--examples");
        }
        if !self.builds_tests {
            // As for tests, where cargo does this itself.
            command.env("CARGO_PROFILE_DEV_PANIC", "unwind");
            // It would leave libraries without machine code, which we link ourselves.
            command.env("CARGO_PROFILE_TEST_LTO", "false");
        }
        let output = run(command.arg("--message-format=json"), descriptors);
        let output = output.map_err(|cause| Error::start("cargo", cause))?;
        let mut build = Build {
            succeeded: output.status.success(),
            errors: Vec::new(),
            warnings: Vec::new(),
            test_binaries: Vec::new(),
            scripts: Vec::new(),
            artifacts: Vec::new(),
            source_folders: BTreeSet::new(),
            stderr: output.stderr,
        };
        for message in Message::parse_stream(&output.stdout[..]).flatten() {
            if let Message::CompilerArtifact(artifact) = &message {
                build.artifacts.push(artifact.clone());
            }
            match message {
                Message::CompilerMessage(it) => match it.message.level {
                    DiagnosticLevel::Error | DiagnosticLevel::Ice => build.errors.push(it.message),
                    DiagnosticLevel::Warning => build.warnings.push(it.message),
                    _ => {}
                },
                Message::CompilerArtifact(it) if !it.target.is_custom_build() => {
                    build
                        .source_folders
                        .insert(it.target.src_path.with_file_name("").into());
                    if it.profile.test && it.executable.is_some() {
                        build.test_binaries.push(it);
                    }
                }
                Message::BuildScriptExecuted(script) => build.scripts.push(script),
                _ => {}
            }
        }
        self.note_examples(&build)?;
        match build.full_disk() {
            Some(error) if !build.succeeded => Err(error),
            _ => Ok(build),
        }
    }
}

impl Build {
    /// The first errors, as the compiler or cargo words them.
    pub fn report(&self) -> String {
        let mut errors: Vec<&str> = Vec::new();
        for error in self.errors.iter().filter_map(|it| it.rendered.as_deref()) {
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
        (reports.find_map(full_disk)).or_else(|| full_disk(&String::from_utf8_lossy(&self.stderr)))
    }

    /// Why the unchanged subject does not build.
    pub fn failure(&self) -> Error {
        let report = self.report();
        if self.errors.is_empty() && is_network_fault(&report) {
            let what = "its dependencies".into();
            Error::Download { what, report }
        } else if self.errors.is_empty() && report.contains("not contain th") {
            Error::Input(format!("{report}\nName features from its Cargo.toml."))
        } else {
            Error::Build(report)
        }
    }
}

/// An error if a tool failed for lack of space, as such a failure says nothing about the code.
pub(crate) fn refuse_full_disk(output: &Output) -> Result<(), Error> {
    for report in [&output.stderr, &output.stdout] {
        if !output.status.success()
            && let Some(error) = full_disk(&String::from_utf8_lossy(report))
        {
            return Err(error);
        }
    }
    Ok(())
}

fn full_disk(report: &str) -> Option<Error> {
    let is_sign = |line: &&str| FULL_DISK.iter().any(|sign| line.contains(sign));
    // The compiler sets a bar before the code that it quotes.
    let line = report
        .lines()
        .filter(is_sign)
        .find(|line| !line.contains(" | "))?;
    Some(Error::Input(format!(
        "the disk is full: {}\nFree some space, as with `lab clean`, and run the command again.",
        line.trim()
    )))
}
