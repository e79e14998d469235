//! What a child may use, and what it inherits. Caps contain accidents, and not hostile code.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Above every number under which a descriptor is handed down.
const SPARE_DESCRIPTORS: RawFd = 200;

/// Caps the bytes of heap and thread stacks of each process, and the size to which it may grow a
/// file. The command also adopts the orphans among its descendants.
pub fn cap(command: &mut Command, memory: u64, file_size: u64) {
    let limits = [
        (libc::RLIMIT_DATA, memory),
        (libc::RLIMIT_FSIZE, file_size),
        (libc::RLIMIT_CORE, 0),
    ];
    // SAFETY: between fork and exec this only makes system calls, on live values.
    unsafe {
        command.pre_exec(move || {
            for (resource, most) in limits {
                let mut limit = std::mem::zeroed::<libc::rlimit>();
                check(libc::getrlimit(resource, &mut limit))?;
                limit.rlim_cur = limit.rlim_cur.min(most as libc::rlim_t);
                check(libc::setrlimit(resource, &limit))?;
            }
            // Without this we only miss the orphans that leave the process group.
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
            Ok(())
        });
    }
}

/// Hands each descriptor down under its number, which must be below 200. They must stay open
/// until the command has started.
pub fn hand_down(command: &mut Command, descriptors: &[(BorrowedFd, RawFd)]) {
    let mut descriptors: Vec<_> = descriptors
        .iter()
        .map(|(it, to)| (it.as_raw_fd(), *to))
        .collect();
    // SAFETY: between fork and exec this only makes system calls, and allocates nothing.
    unsafe {
        command.pre_exec(move || {
            // One of ours may hold the number that another is to get.
            for (from, _) in &mut descriptors {
                *from = check(libc::fcntl(*from, libc::F_DUPFD_CLOEXEC, SPARE_DESCRIPTORS))?;
            }
            (descriptors.iter()).try_for_each(|&(from, to)| check(libc::dup2(from, to)).map(drop))
        });
    }
}

fn check(result: i32) -> io::Result<i32> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}
