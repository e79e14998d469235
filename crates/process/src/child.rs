//! A process with all that it starts.

use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Output, Stdio};

use crate::{anonymous_file, contents, sandbox, table, watchdog};

/// Git sets these for a hook. With them, any git that we start would work on the hook's repository.
pub(crate) const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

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

    /// Waits for the first process of the group.
    fn wait(&mut self) -> io::Result<ExitStatus> {
        self.0.wait()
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
    let status = Child::spawn(command.stderr(stderr.try_clone()?), descriptors)?.wait()?;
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
        for process in table::descendants(group as i32) {
            kill(process.id);
        }
        kill(-(group as i32));
    }
}

/// A negative number names a group.
fn kill(target: i32) {
    // SAFETY: it touches no memory. It fails only if the target is already gone.
    unsafe { libc::kill(target, libc::SIGKILL) };
}
