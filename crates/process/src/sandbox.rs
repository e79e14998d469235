//! The caps on a test process. They contain accidents, and are no defence against hostile code.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::Child;

/// What a child may use, and what it inherits.
pub struct Sandbox<'a> {
    /// Bytes of heap and thread stacks, for each process.
    pub memory: u64,
    /// The size in bytes to which it may grow a file.
    pub file_size: u64,
    /// Our descriptors, each with its number in the child.
    pub descriptors: [(BorrowedFd<'a>, RawFd); 2],
}

impl Sandbox<'_> {
    /// Starts the command under these caps. It adopts the orphans among its descendants.
    pub fn spawn(&self, mut command: Command) -> io::Result<Child> {
        let limits = [
            (libc::RLIMIT_DATA, self.memory),
            (libc::RLIMIT_FSIZE, self.file_size),
            (libc::RLIMIT_CORE, 0),
        ];
        let mut descriptors = self.descriptors.map(|(from, to)| (from.as_raw_fd(), to));
        let above_all = descriptors[0].1.max(descriptors[1].1) + 1;
        let check = |result: i32| match result {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(result),
        };
        // SAFETY: between fork and exec this only makes system calls, on live values.
        unsafe {
            command.pre_exec(move || {
                for (resource, most) in limits {
                    let mut limit = std::mem::zeroed::<libc::rlimit>();
                    check(libc::getrlimit(resource, &mut limit))?;
                    limit.rlim_cur = limit.rlim_cur.min(most as libc::rlim_t);
                    check(libc::setrlimit(resource, &limit))?;
                }
                // One of ours may hold the number that the other is to get.
                for (from, _) in &mut descriptors {
                    *from = check(libc::fcntl(*from, libc::F_DUPFD_CLOEXEC, above_all))?;
                }
                for (from, to) in descriptors {
                    check(libc::dup2(from, to))?;
                }
                // Without this we only miss the orphans that leave the process group.
                libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
                Ok(())
            });
        }
        Child::spawn(&mut command)
    }
}
