//! A small shell process that kills our children if we die without doing so, as by `kill -9`.

use std::io::{self, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::descriptors::ReservedNumbers;

struct Watched {
    groups: Vec<u32>,
    shell: Option<Child>,
    reserved: Option<ReservedNumbers>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched {
    groups: Vec::new(),
    shell: None,
    reserved: None,
});

/// Starts a process that the watchdog will not kill, and that inherits no other child's
/// descriptors.
pub(crate) fn spawn_unwatched(command: &mut Command) -> io::Result<Child> {
    let mut watched = lock();
    watched.reserved()?;
    command.spawn()
}

/// Starts the leader of a process group, which the watchdog kills if this process dies.
pub(crate) fn spawn(
    command: &mut Command,
    descriptors: &[(BorrowedFd, RawFd)],
) -> io::Result<Child> {
    let mut watched = lock();
    watched.reserved()?;
    if watched.shell.is_none() {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", include_str!("watchdog.sh"), "lab-watchdog"]);
        // In a group of its own, so that a signal to ours spares it.
        shell.process_group(0).stdin(Stdio::piped());
        watched.shell = Some(shell.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    }
    let child = watched.reserved()?.with(descriptors, || command.spawn())?;
    watched.groups.push(child.id());
    watched.send_groups();
    Ok(child)
}

pub(crate) fn forget(group: u32) {
    let mut watched = lock();
    watched.groups.retain(|&other| other != group);
    watched.send_groups();
}

/// Ends the watchdog and returns the process groups that it watched. It keeps the lock for ever, so
/// no other child starts.
pub(crate) fn close() -> Vec<u32> {
    let mut watched = lock();
    let groups = std::mem::take(&mut watched.groups);
    watched.send_groups();
    if let Some(mut shell) = watched.shell.take() {
        let _ = shell.wait();
    }
    std::mem::forget(watched);
    groups
}

fn lock() -> MutexGuard<'static, Watched> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watched {
    fn reserved(&mut self) -> io::Result<&ReservedNumbers> {
        let reserved = self
            .reserved
            .take()
            .map_or_else(ReservedNumbers::reserve, Ok)?;
        Ok(self.reserved.insert(reserved))
    }

    fn send_groups(&mut self) {
        let groups: Vec<String> = self.groups.iter().map(u32::to_string).collect();
        if let Some(pipe) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            // If someone killed the shell, we still end our children ourselves.
            let _ = pipe.write_all((groups.join(" ") + "\n").as_bytes());
        }
    }
}
