//! Starts cargo, and tells a failure of the machine from a failure of the code.

use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::Path;
use std::process::{Command, Output};

use lab_producer::Error;

/// What cargo says when it cannot reach a registry.
const NETWORK_FAULTS: [&str; 6] = [
    "failed to download",
    "failed to fetch",
    "failed to query",
    "failed to update",
    "download of",
    "offline mode",
];

/// How a tool says that the disk is full. A linker that maps its output gets the signal.
const FULL_DISK: [&str; 3] = [
    "No space left on device",
    "quota exceeded",
    "signal 7 [Bus error]",
];

/// A function that runs a command to its end, and lets it inherit each descriptor under the given
/// number. The caller chooses it, and so decides whether the command runs in a sandbox.
pub(crate) type Run<'a> = &'a dyn Fn(&mut Command, &[(BorrowedFd, RawFd)]) -> io::Result<Output>;

/// A cargo command that runs in this folder, without a subcommand yet.
pub(super) fn cargo(folder: &Path) -> Command {
    let mut command = Command::new("cargo");
    command.current_dir(folder).arg("--color=never");
    // What a build script or a test inherits must not lead it back to the user's files.
    command.env("PWD", folder).env_remove("OLDPWD");
    command
}

/// Runs a cargo command that needs no sandbox, as it runs none of the project's code.
pub(super) fn run(command: &mut Command) -> Result<Output, Error> {
    log(command);
    lab_process::output(command).map_err(|cause| Error::start("cargo", cause))
}

/// Logs a cargo command, without the `--config` options, which may hold the value of a variable.
pub(super) fn log(command: &Command) {
    let mut words = Vec::from_iter(command.get_args().map(|word| word.to_string_lossy()));
    words.retain(|word| !word.starts_with("--config"));
    let folder = command.get_current_dir().unwrap_or(Path::new("."));
    tracing::debug!(
        "running `cargo {}` in {}",
        words.join(" "),
        folder.display()
    );
}

/// Whether cargo's error output says that it could not reach a registry.
pub(super) fn is_network_fault(report: &str) -> bool {
    NETWORK_FAULTS.iter().any(|sign| report.contains(sign))
}

/// The error for a build that cargo gave up before the compiler said anything.
pub(super) fn build_error(report: String) -> Error {
    if is_network_fault(&report) {
        let what = "its dependencies".into();
        return Error::Download { what, report };
    }
    Error::Build(report)
}

/// An error if a tool failed for lack of space, as such a failure says nothing about the code.
pub(super) fn refuse_full_disk(output: &Output) -> Result<(), Error> {
    for report in [&output.stderr, &output.stdout] {
        if !output.status.success()
            && let Some(error) = full_disk(&String::from_utf8_lossy(report))
        {
            return Err(error);
        }
    }
    Ok(())
}

/// The error to show if the output of a tool says that the disk is full.
pub(super) fn full_disk(report: &str) -> Option<Error> {
    let is_sign = |line: &&str| FULL_DISK.iter().any(|sign| line.contains(sign));
    // The compiler sets a bar before the code that it quotes.
    let mut signs = report.lines().filter(is_sign);
    let line = signs.find(|line| !line.contains(" | "))?;
    Some(Error::Input(format!(
        "the disk is full: {}\nFree some space, as with `lab clean`, and run the command again.",
        line.trim()
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_told_from_code_that_quotes_the_message() {
        assert!(full_disk("error: No space left on device (os error 28)").is_some());
        assert!(full_disk("3 | panic!(\"No space left on device\")").is_none());
        assert!(full_disk("error: mismatched types").is_none());
    }
}
