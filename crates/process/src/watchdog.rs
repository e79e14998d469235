//! A small shell process that kills our children if we die without doing so, as by `kill -9`.

use std::io::{self, Write};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::descriptors::Places;

struct Watched {
    groups: Vec<u32>,
    dog: Option<Child>,
    places: Option<Places>,
}

static WATCHED: Mutex<Watched> = Mutex::new(Watched {
    groups: Vec::new(),
    dog: None,
    places: None,
});

/// Starts a process that is not watched, while no descriptor is in place for another.
pub(crate) fn spawn_unwatched(command: &mut Command) -> io::Result<Child> {
    let mut watched = lock();
    let places = watched.places.take().map_or_else(Places::reserve, Ok)?;
    watched.places = Some(places);
    command.spawn()
}

/// Starts the leader of a process group, and has the group watched.
pub(crate) fn spawn(
    command: &mut Command,
    descriptors: &[(BorrowedFd, RawFd)],
) -> io::Result<Child> {
    let mut watched = lock();
    let places = watched.places.take().map_or_else(Places::reserve, Ok)?;
    if watched.dog.is_none() {
        let mut dog = Command::new("/bin/sh");
        dog.args(["-c", include_str!("watchdog.sh"), "lab-watchdog"]);
        // In a group of its own, so that a signal to ours spares it.
        dog.process_group(0).stdin(Stdio::piped());
        watched.dog = Some(dog.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);
    }
    let child = (watched.places.insert(places)).with(descriptors, || command.spawn())?;
    watched.groups.push(child.id());
    watched.tell_dog();
    Ok(child)
}

pub(crate) fn forget(group: u32) {
    let mut watched = lock();
    watched.groups.retain(|&it| it != group);
    watched.tell_dog();
}

/// Sends the dog home and returns the groups, keeping the lock for ever.
pub(crate) fn close() -> Vec<u32> {
    let mut watched = lock();
    let groups = std::mem::take(&mut watched.groups);
    watched.tell_dog();
    if let Some(mut dog) = watched.dog.take() {
        let _ = dog.wait();
    }
    std::mem::forget(watched);
    groups
}

fn lock() -> MutexGuard<'static, Watched> {
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watched {
    fn tell_dog(&mut self) {
        let groups: Vec<String> = self.groups.iter().map(u32::to_string).collect();
        if let Some(pipe) = self.dog.as_mut().and_then(|dog| dog.stdin.as_mut()) {
            // If someone killed the dog, we still end our children ourselves.
            let _ = pipe.write_all((groups.join(" ") + "\n").as_bytes());
        }
    }
}
