//! A process with all that it starts.

use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::time::{Duration, Instant};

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
pub struct Child(std::process::Child);

impl Child {
    /// Starts the command, with nothing to read on stdin. It inherits each descriptor under its
    /// number, which must be 198 or 199.
    pub fn spawn(command: &mut Command, descriptors: &[(BorrowedFd, RawFd)]) -> io::Result<Self> {
        command.stdin(Stdio::null()).process_group(0);
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        watchdog::spawn(command, descriptors).map(Self)
    }

    /// Caps the bytes of heap and thread stacks, and the size to which a file may grow, for it and
    /// for each process that it starts from now on. This contains accidents, and not hostile code.
    pub fn cap(&self, memory: u64, file_size: u64) {
        let limits = [
            (libc::RLIMIT_DATA, memory),
            (libc::RLIMIT_FSIZE, file_size),
            (libc::RLIMIT_CORE, 0),
        ];
        let pid = self.0.id() as i32;
        for (resource, most) in limits {
            // SAFETY: the pointers are null or to a live value. It fails only if the child has ended.
            unsafe {
                let mut limit = std::mem::zeroed::<libc::rlimit>();
                if libc::prlimit(pid, resource, std::ptr::null(), &mut limit) == 0 {
                    limit.rlim_cur = limit.rlim_cur.min(most as libc::rlim_t);
                    libc::prlimit(pid, resource, &limit, std::ptr::null_mut());
                }
            }
        }
    }

    /// Likewise, but `None` if it takes longer than this.
    pub fn wait_at_most(&mut self, time: Duration) -> io::Result<Option<ExitStatus>> {
        let started = Instant::now();
        loop {
            match self.0.try_wait()? {
                None if started.elapsed() < time => {
                    std::thread::sleep((started.elapsed() / 8).max(Duration::from_micros(200)));
                }
                status => return Ok(status),
            }
        }
    }

    /// Kills the descendants that have left the group too. It reads the whole process table.
    pub fn end_descendants(&self) {
        for process in table::descendants(self.0.id() as i32) {
            kill(process.id);
        }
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
