//! A second process of this program, which forks a supervisor for each sandbox.
//!
//! Namespaces can only be entered by a process with one thread, and starting our large binary anew
//! for each sandbox would take longer than most tests.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::supervisor;
use crate::os::{linux, posix};
use crate::watchdog;

/// A process of `lab` that is started under this name becomes the launcher.
const NAME: &str = "lab-sandbox";

/// The launcher, and the socket on which it takes descriptors. When that closes, all sandboxes end.
static LAUNCHER: Mutex<Option<(Child, UnixStream)>> = Mutex::new(None);

/// Runs the launcher of sandboxes and exits, if this process was started as that. A program that
/// starts sandboxes must call this first in its `main`.
pub fn serve_if_launcher() {
    if std::env::args_os().next().is_some_and(|name| name == NAME) {
        std::process::exit(serve().map_or(1, |()| 0));
    }
}

/// Has the launcher fork a supervisor, which owns copies of these descriptors.
pub(super) fn launch(descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut launcher = lock();
    let (_, socket) = match &mut *launcher {
        Some(running) => running,
        none => none.insert(start()?),
    };
    linux::send_descriptors(socket.as_fd(), descriptors)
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

/// Blocks for ever once [`end_all`] was called, so that a killed program is not mistaken for a
/// result.
pub(super) fn hold_if_exiting() {
    drop(lock());
}

fn lock() -> MutexGuard<'static, Option<(Child, UnixStream)>> {
    LAUNCHER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn start() -> io::Result<(Child, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    let mut command = Command::new(linux::OWN_EXECUTABLE);
    // In a group of its own, so that Ctrl-C leaves it to clean up.
    command.arg0(NAME).process_group(0).current_dir("/");
    command.stdin(OwnedFd::from(theirs));
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let process = watchdog::spawn_unwatched(&mut command)?;
    // Each waiting sandbox costs us a few descriptors. The launcher, and so each test, keeps the
    // user's own limit.
    posix::raise_open_file_limit()?;
    Ok((process, ours))
}

#[allow(unsafe_code)]
fn serve() -> io::Result<()> {
    let socket = io::stdin();
    // Supervisors that lose their parent come to us.
    linux::adopt_orphans()?;
    while let Some(descriptors) = linux::receive_descriptors(socket.as_fd())? {
        // SAFETY: this process has one thread. If the fork fails, `lab` sees its socket close.
        if unsafe { posix::fork_detached() }? {
            return supervisor::run(socket.as_fd(), descriptors);
        }
    }
    posix::await_detached();
    Ok(())
}
