//! A second process of this program, which forks a supervisor for each sandbox.
//!
//! Namespaces can only be entered by a process with one thread, and starting our large binary anew
//! for each sandbox would take longer than most tests.

use std::io::{self, IoSlice, IoSliceMut};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use nix::unistd::{ForkResult, fork};

use super::supervisor;
use crate::watchdog;

/// As the name of a process, it makes that process the launcher.
const NAME: &str = "lab-sandbox";
const MAX_DESCRIPTORS: usize = 8;

/// The launcher, and the socket on which it takes descriptors. When that closes, all sandboxes end.
static LAUNCHER: Mutex<Option<(Child, UnixStream)>> = Mutex::new(None);

/// Does not return if this process is the launcher. A program that starts sandboxes must call this
/// first in its `main`.
pub fn serve_if_launcher() {
    if std::env::args_os().next().is_some_and(|name| name == NAME) {
        std::process::exit(serve().map_or(1, |()| 0));
    }
}

/// Has a supervisor forked, which owns copies of these descriptors.
pub(super) fn launch(descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut launcher = lock();
    let (_, socket) = match &mut *launcher {
        Some(running) => running,
        none => none.insert(start()?),
    };
    let numbers: Vec<RawFd> = descriptors.iter().map(AsRawFd::as_raw_fd).collect();
    let (text, rights) = ([IoSlice::new(&[0])], [ControlMessage::ScmRights(&numbers)]);
    sendmsg::<()>(socket.as_raw_fd(), &text, &rights, MsgFlags::empty(), None)?;
    Ok(())
}

/// Ends every sandbox and waits until its writes are undone. It keeps the lock for ever.
pub(crate) fn end_all() {
    let mut launcher = lock();
    if let Some((mut process, socket)) = launcher.take() {
        drop(socket);
        let _ = process.wait();
    }
    std::mem::forget(launcher);
}

/// Waits for ever after [`end_all`], so that a killed program is not mistaken for a result.
pub(super) fn hold_if_exiting() {
    drop(lock());
}

fn lock() -> MutexGuard<'static, Option<(Child, UnixStream)>> {
    LAUNCHER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start() -> io::Result<(Child, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut command = Command::new("/proc/self/exe");
    // In a group of its own, so that Ctrl-C leaves it to clean up.
    command.arg0(NAME).process_group(0).current_dir("/");
    command.stdin(OwnedFd::from(theirs));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let process = watchdog::spawn_unwatched(&mut command)?;
    // Each waiting sandbox costs us a few descriptors. The launcher, and so each test, keeps the
    // user's own limit.
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE)?;
    let _ = setrlimit(Resource::RLIMIT_NOFILE, most, most);
    Ok((process, ours))
}

fn serve() -> io::Result<()> {
    let socket = io::stdin();
    // Supervisors that lose their parent come to us, and none has to be waited for.
    nix::sys::prctl::set_child_subreaper(true)?;
    // SAFETY: no handler is involved.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigIgn) }?;
    while let Some(descriptors) = receive(socket.as_fd())? {
        // SAFETY: this process has one thread. If the fork fails, `lab` sees its link close.
        if let Ok(ForkResult::Child) = unsafe { fork() } {
            // SAFETY: no handler is involved.
            unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
            return supervisor::run(socket.as_fd(), descriptors);
        }
    }
    // It returns once no child is left.
    let _ = nix::sys::wait::wait();
    Ok(())
}

/// `None` once `lab` is gone.
fn receive(socket: BorrowedFd) -> io::Result<Option<Vec<OwnedFd>>> {
    let (mut byte, mut room) = ([0], nix::cmsg_space!([RawFd; MAX_DESCRIPTORS]));
    let (mut text, flags) = ([IoSliceMut::new(&mut byte)], MsgFlags::MSG_CMSG_CLOEXEC);
    let message = recvmsg::<()>(socket.as_raw_fd(), &mut text, Some(&mut room), flags)?;
    let Some(ControlMessageOwned::ScmRights(numbers)) = message.cmsgs()?.next() else {
        return Ok(None);
    };
    // SAFETY: the kernel has just opened them for us.
    let own = |number| unsafe { OwnedFd::from_raw_fd(number) };
    Ok(Some(numbers.into_iter().map(own).collect()))
}
