//! One build of the tests, and what it says.

use std::os::fd::{BorrowedFd, RawFd};
use std::process::{Command, Output};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticLevel};
use cargo_metadata::{Artifact, BuildScript, CompilerMessage, Message};
use lab_producer::{Error, last_lines};

use super::driver::Cargo;
use super::targets;
use crate::cargo::process::{Run, build_error, full_disk, log};

/// What cargo says when it refuses the profile or the targets that it is asked for.
const REFUSED_FLAGS: [&str; 4] = [
    "error: profile `",
    "in profile name",
    "no library targets found",
    "requires the features",
];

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
        let mut build = Build::default();
        for mut command in self.build_commands() {
            log(command.arg("--message-format=json"));
            let output =
                run(&mut command, descriptors).map_err(|cause| Error::start("cargo", cause))?;
            build.add(output);
            if !build.succeeded {
                break;
            }
        }
        self.note_examples(&build.artifacts)?;
        match build.full_disk() {
            Some(error) if !build.succeeded => Err(error),
            _ => Ok(build),
        }
    }

    /// The commands that build the selected test binaries, and the libraries that doctests link.
    fn build_commands(&self) -> Vec<Command> {
        let mut libraries = self.command(&["build", "--keep-going", "--lib"]);
        if !self.builds_tests {
            let profile = match self.selection.profile() {
                "test" => "DEV".into(),
                "bench" => "RELEASE".into(),
                other => variable_part(other),
            };
            // As for tests, where cargo does this itself.
            libraries.env(format!("CARGO_PROFILE_{profile}_PANIC"), "unwind");
            // It would leave libraries without machine code, which we link ourselves.
            let profile = variable_part(self.selection.profile());
            libraries.env(format!("CARGO_PROFILE_{profile}_LTO"), "false");
            return vec![libraries];
        }
        let flags = targets::flags(&self.selection);
        // Only `cargo build` goes on after an error, but it takes the other flags for no tests.
        if flags.iter().all(|flag| flag.starts_with("--test")) {
            let mut command = self.command(&["build", "--keep-going"]);
            command.args(&flags);
            command.args((self.builds_doctests || flags.is_empty()).then_some("--lib"));
            command.args(self.builds_examples.then_some("--examples"));
            return vec![command];
        }
        let mut tests = self.command(&["test", "--no-run"]);
        tests.args(flags);
        let mut commands = vec![tests];
        if self.builds_doctests {
            commands.push(libraries);
        }
        commands
    }
}

/// The name of a profile as it stands in an environment variable.
fn variable_part(profile: &str) -> String {
    profile.to_uppercase().replace('-', "_")
}

impl Build {
    /// Adds what one more command has made and said.
    fn add(&mut self, output: Output) {
        (self.succeeded, self.stderr) = (output.status.success(), output.stderr);
        for message in Message::parse_stream(&output.stdout[..]).flatten() {
            match message {
                Message::CompilerMessage(CompilerMessage { message, .. }) => match message.level {
                    DiagnosticLevel::Error | DiagnosticLevel::Ice => self.errors.push(message),
                    DiagnosticLevel::Warning => self.warnings.push(message),
                    _ => {}
                },
                Message::CompilerArtifact(artifact) => {
                    if artifact.profile.test && artifact.executable.is_some() {
                        self.test_binaries.push(artifact.clone());
                    }
                    self.artifacts.push(artifact);
                }
                Message::BuildScriptExecuted(script) => self.scripts.push(script),
                _ => {}
            }
        }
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
            Error::Build(report) if report.contains("not contain th") => Error::Input(format!(
                "{report}\nName features from its Cargo.toml. To choose mutants by a regular \
                     expression, use --re."
            )),
            Error::Build(report) if REFUSED_FLAGS.iter().any(|sign| report.contains(sign)) => {
                Error::Input(format!("{report}\nChange the flags, as for `cargo test`."))
            }
            other => other,
        }
    }
}

/// The first line of a compiler's error, such as `error[E0308]: mismatched types`.
pub(crate) fn headline(error: &Diagnostic) -> String {
    match &error.code {
        Some(code) => format!("error[{}]: {}", code.code, error.message),
        None => format!("error: {}", error.message),
    }
}
