//! A process with all that it starts.

use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};

use crate::os::anonymous_file;
use crate::os::native::processes;
use crate::os::posix::kill;
use crate::program::REPOSITORY_VARIABLES;
use crate::shared_memory::contents;
use crate::{sandbox, watchdog};

/// A process in a group of its own. The group ends when this is dropped, or when we die.
struct Child(std::process::Child);

impl Child {
    /// Starts the command, with nothing to read on stdin. It inherits each descriptor under its
    /// number, which must be 198 or 199.
    fn spawn(command: &mut Command, descriptors: &[(BorrowedFd, RawFd)]) -> io::Result<Self> {
        command.stdin(Stdio::null()).process_group(0);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        watchdog::spawn(command, descriptors).map(Self)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        kill(-(self.0.id() as i32));
        watchdog::forget(self.0.id());
        let _ = self.0.wait();
    }
}

/// Runs the command to its end, and returns what it printed.
pub fn output(command: &mut Command) -> io::Result<Output> {
    output_with(command, &[])
}

/// Runs the command to its end. It inherits each descriptor under its number, 198 or 199.
pub fn output_with(
    command: &mut Command,
    descriptors: &[(BorrowedFd, RawFd)],
) -> io::Result<Output> {
    // Files, as a daemon that the command starts could hold a pipe open for ever.
    let (stdout, stderr) = (anonymous_file()?, anonymous_file()?);
    command.stdout(stdout.try_clone()?);
    command.stderr(stderr.try_clone()?);
    // The `Debug` of a command would show the values of its variables.
    let program = command.get_program().to_owned();
    let arguments = Vec::from_iter(command.get_args());
    tracing::debug!("running {program:?} with {arguments:?}");
    let status = Child::spawn(command, descriptors)?.0.wait()?;
    tracing::debug!("{program:?} ended with {status}");
    Ok(Output {
        status,
        stdout: contents(&stdout)?,
        stderr: contents(&stderr)?,
    })
}

/// Kills every child, for a process that is about to exit. A thread that then starts or drops a
/// child waits for ever, so it cannot mistake a killed child for a result.
pub fn end_all() {
    sandbox::end_all();
    for group in watchdog::close() {
        for process in processes::descendants(group as i32) {
            kill(process.id);
        }
        kill(-(group as i32));
    }
}
