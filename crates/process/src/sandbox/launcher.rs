//! A second process of this program, which forks a supervisor for each sandbox.
//!
//! Namespaces can only be entered by a process with one thread, and starting our large binary anew
//! for each sandbox would take longer than most tests.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::preloaded::LibraryFolder;
use super::supervisor;
use crate::os::{is_portable, posix};
use crate::watchdog;

/// A process of `lab` that is started under this name becomes the launcher.
const NAME: &str = "lab-sandbox";
/// A process of `lab` with this first argument tries to create the files that the others name, as
/// the trial of a sandbox.
pub(super) const WRITER_NAME: &str = "--lab-sandbox-trial";

/// The launcher, and the socket on which it takes descriptors. When that closes, all sandboxes end.
static LAUNCHER: Mutex<Option<(Child, UnixStream)>> = Mutex::new(None);

/// Runs the launcher of sandboxes or a trial and exits, if this process was started as that. A
/// program that starts sandboxes must call this first in its `main`.
pub fn serve_if_launcher() {
    let mut arguments = std::env::args_os();
    if arguments.next().is_some_and(|name| name == NAME) {
        std::process::exit(serve().map_or(1, |()| 0));
    }
    if arguments.next().is_some_and(|first| first == WRITER_NAME) {
        for path in arguments {
            let _ = std::fs::File::create_new(path);
        }
        std::process::exit(0);
    }
}

/// Has the launcher fork a supervisor, which owns copies of these descriptors.
pub(super) fn launch(descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut launcher = lock();
    let (_, socket) = match &mut *launcher {
        Some(running) => running,
        none => none.insert(start()?),
    };
    posix::send_descriptors(socket.as_fd(), descriptors)?;
    if is_portable() {
        // macOS may shut a socket that its sender closes while it is on its way.
        socket.read_exact(&mut [0])?;
    }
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
    let mut command = Command::new(own_executable()?);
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

fn own_executable() -> io::Result<PathBuf> {
    #[cfg(target_os = "linux")]
    if !is_portable() {
        return Ok(crate::os::linux::OWN_EXECUTABLE.into());
    }
    std::env::current_exe()
}

#[allow(unsafe_code)]
fn serve() -> io::Result<()> {
    let mut socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (lifeline, our_end) = io::pipe()?;
    let library = is_portable().then(LibraryFolder::create);
    #[cfg(target_os = "linux")]
    if !is_portable() {
        // Supervisors that lose their parent come to us.
        crate::os::linux::adopt_orphans()?;
    }
    while let Ok(Some(descriptors)) = posix::receive_descriptors(socket.as_fd()) {
        if is_portable() {
            let _ = socket.write_all(&[0]);
        }
        // SAFETY: this process has one thread. If the fork fails, `lab` sees its socket close.
        if unsafe { posix::fork_detached() }? {
            drop(our_end);
            return supervisor::run(lifeline.as_fd(), descriptors, library.as_ref());
        }
    }
    drop(our_end);
    posix::await_detached();
    library.map_or(Ok(()), LibraryFolder::remove)
}
