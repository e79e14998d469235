//! The calls that every Unix has.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{self, SigHandler, Signal};
pub use nix::unistd::setsid as leave_terminal;
use nix::unistd::{AccessFlags, Pid, access, getegid, geteuid};

use crate::policy::Policy;

/// The bytes that we may still write to the disk that holds this path.
pub fn free_bytes(path: &Path) -> io::Result<u64> {
    let disk = nix::sys::statvfs::statvfs(path)?;
    if disk.blocks() == 0 {
        // Some file systems do not tell.
        return Ok(u64::MAX);
    }
    let blocks = if geteuid().is_root() {
        disk.blocks_free()
    } else {
        disk.blocks_available()
    };
    Ok(blocks.saturating_mul(disk.fragment_size()))
}

/// Whether a path belongs to our own user and group.
pub fn is_ours(path: &Path) -> bool {
    let owner = (geteuid().as_raw(), getegid().as_raw());
    path.metadata()
        .is_ok_and(|found| (found.uid(), found.gid()) == owner)
}

/// Fails unless we may write to this path.
pub fn check_writable(path: &Path) -> Result<(), Errno> {
    access(path, AccessFlags::W_OK)
}

/// Kills a process, or for a negative number a process group. One that has ended is no error.
pub fn kill(target: i32) {
    let _ = signal::kill(Pid::from_raw(target), Signal::SIGKILL);
}

/// Forks a child that need not be waited for, and returns whether this is the child.
///
/// # Safety
/// The process must have one thread.
pub unsafe fn fork_detached() -> io::Result<bool> {
    // SAFETY: no handler is involved, and the caller vouches for the fork.
    unsafe {
        signal::signal(Signal::SIGCHLD, SigHandler::SigIgn)?;
        let is_child = nix::unistd::fork().is_ok_and(|side| side.is_child());
        if is_child {
            signal::signal(Signal::SIGCHLD, SigHandler::SigDfl)?;
        }
        Ok(is_child)
    }
}

/// Waits until all children from [`fork_detached`] have ended.
pub fn await_detached() {
    let _ = nix::sys::wait::wait();
}

/// Lets this process open as many files as its hard limit allows.
pub fn raise_open_file_limit() -> io::Result<()> {
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let _ = setrlimit(Resource::RLIMIT_NOFILE, most, most);
    Ok(())
}

/// Has the command start with each descriptor under the number beside it, with the policy's limits
/// on files and on the stack, and without core dumps.
pub fn prepare_child(command: &mut Command, descriptors: Vec<(OwnedFd, RawFd)>, policy: &Policy) {
    let (file_bytes, stack_factor) = (policy.file_bytes, policy.stack_factor);
    let prepare = move || {
        for (descriptor, number) in &descriptors {
            // SAFETY: in the child, nothing else uses that number.
            Errno::result(unsafe { libc::dup2(descriptor.as_raw_fd(), *number) })?;
        }
        for (resource, most) in [
            (Resource::RLIMIT_FSIZE, file_bytes),
            (Resource::RLIMIT_CORE, 0),
        ] {
            let (soft, hard) = getrlimit(resource)?;
            setrlimit(resource, soft.min(most), hard)?;
        }
        let (soft, hard) = getrlimit(Resource::RLIMIT_STACK)?;
        let stack_bytes = soft.saturating_mul(stack_factor).min(hard);
        Ok(setrlimit(Resource::RLIMIT_STACK, stack_bytes, hard)?)
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(prepare) };
}

/// Whether a descriptor stays without input for this time, or until a signal comes.
pub fn stays_silent(descriptor: BorrowedFd, time: Duration) -> bool {
    let time = PollTimeout::try_from(time).unwrap_or(PollTimeout::MAX);
    let ready = poll(&mut [PollFd::new(descriptor, PollFlags::POLLIN)], time);
    matches!(ready, Ok(0) | Err(Errno::EINTR))
}

/// Waits until one of `inputs` can be read, and tells which. Returns `None` once the other end of
/// `parent` is closed.
pub fn await_input(
    parent: BorrowedFd,
    inputs: [Option<BorrowedFd>; 2],
) -> io::Result<Option<[bool; 2]>> {
    let mut watched = vec![PollFd::new(parent, PollFlags::empty())];
    watched.extend(
        inputs
            .iter()
            .flatten()
            .map(|input| PollFd::new(*input, PollFlags::POLLIN)),
    );
    poll(&mut watched, PollTimeout::NONE)?;
    let mut events = watched.iter().map(PollFd::any);
    let mut is_next_ready = || events.next() == Some(Some(true));
    if is_next_ready() {
        return Ok(None);
    }
    Ok(Some(inputs.map(|input| input.is_some() && is_next_ready())))
}
