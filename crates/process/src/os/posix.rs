//! The calls that every Unix has.

use std::fs::File;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{self, SigHandler, Signal};
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
pub use nix::unistd::setsid as leave_terminal;
use nix::unistd::{AccessFlags, Pid, access, getegid, geteuid};

use crate::policy::Policy;

/// The most descriptors that one message can carry.
const MAX_DESCRIPTORS: usize = 8;
/// The limit on open files that macOS grants, whatever it reports as the hard one.
const USUAL_OPEN_FILES: libc::rlim_t = 10240;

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
    #[allow(clippy::useless_conversion)] // The count has 32 bits on macOS.
    Ok(u64::from(blocks).saturating_mul(disk.fragment_size()))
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
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    if setrlimit(Resource::RLIMIT_NOFILE, hard, hard).is_err() {
        let _ = setrlimit(Resource::RLIMIT_NOFILE, soft.max(USUAL_OPEN_FILES), hard);
    }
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
        if stack_factor > 1 {
            let (soft, hard) = getrlimit(Resource::RLIMIT_STACK)?;
            let stack_bytes = soft.saturating_mul(stack_factor).min(hard);
            setrlimit(Resource::RLIMIT_STACK, stack_bytes, hard)?;
        }
        Ok(())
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
/// the pipe `lifeline` is closed.
pub fn await_input(
    lifeline: BorrowedFd,
    inputs: [Option<BorrowedFd>; 2],
) -> io::Result<Option<[bool; 2]>> {
    let mut watched = vec![PollFd::new(lifeline, PollFlags::POLLIN)];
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

/// The session of a process, unless it has ended.
pub fn session_of(process: i32) -> Option<i32> {
    let session = nix::unistd::getsid(Some(Pid::from_raw(process)));
    session.ok().map(Pid::as_raw)
}

/// Opens `from` under the number `to` as well, which the caller must have reserved. With
/// `FD_CLOEXEC`, no child may start meanwhile.
pub fn duplicate_onto(from: BorrowedFd, to: RawFd, flags: FdFlag) -> io::Result<()> {
    // SAFETY: these touch no memory, and nothing else owns a reserved number.
    unsafe {
        Errno::result(libc::dup2(from.as_raw_fd(), to))?;
        Errno::result(libc::fcntl(to, libc::F_SETFD, flags.bits()))?;
    }
    Ok(())
}

/// A copy of the descriptor that this process has inherited under this number.
pub fn inherited(number: RawFd) -> io::Result<OwnedFd> {
    // SAFETY: the copy is new, and so ours.
    Ok(unsafe { OwnedFd::from_raw_fd(Errno::result(libc::dup(number))?) })
}

/// Adds bytes to the end of the file that this process has inherited under this number. They stay
/// in one piece if other processes do the same.
pub fn append_to_inherited(number: RawFd, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::from(inherited(number)?);
    fcntl(&file, FcntlArg::F_SETFL(OFlag::O_APPEND))?;
    file.write_all(bytes)
}

/// Sends copies of these descriptors over a Unix socket.
pub fn send_descriptors(socket: BorrowedFd, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let numbers: Vec<RawFd> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
    let (text, rights) = ([IoSlice::new(&[0])], [ControlMessage::ScmRights(&numbers)]);
    sendmsg::<()>(socket.as_raw_fd(), &text, &rights, MsgFlags::empty(), None)?;
    Ok(())
}

/// Receives what [`send_descriptors`] has sent. Returns `None` once the other end is closed. No
/// child may start meanwhile, as it would inherit them.
pub fn receive_descriptors(socket: BorrowedFd) -> io::Result<Option<Vec<OwnedFd>>> {
    let (mut byte, mut room) = ([0], nix::cmsg_space!([RawFd; MAX_DESCRIPTORS]));
    let (mut text, flags) = ([IoSliceMut::new(&mut byte)], MsgFlags::empty());
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut text, Some(&mut room), flags)?;
    let Some(ControlMessageOwned::ScmRights(numbers)) = message.cmsgs()?.next() else {
        return Ok(None);
    };
    // SAFETY: the kernel has just opened them for us.
    let own = |number| unsafe { OwnedFd::from_raw_fd(number) };
    let descriptors = Vec::from_iter(numbers.into_iter().map(own));
    for descriptor in &descriptors {
        fcntl(descriptor, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
    }
    Ok(Some(descriptors))
}
