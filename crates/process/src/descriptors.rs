//! Hands descriptors down to a child under fixed numbers.
//!
//! Setting them up between fork and exec would rule out `posix_spawn`, and a fork of our large
//! process takes longer than most tests. So they are put in place here, while no other child starts.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};

/// The numbers under which descriptors can be handed down.
const HANDED_DOWN: [RawFd; 2] = [198, 199];

/// Keeps those numbers from being given to anything else.
pub(crate) struct Places(File);

impl Places {
    /// Must be called while few descriptors are open.
    pub fn reserve() -> io::Result<Self> {
        let places = Self(File::open("/dev/null")?);
        places.clear().map(|()| places)
    }

    pub fn with<T>(
        &self,
        descriptors: &[(BorrowedFd, RawFd)],
        spawn: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        let placed = descriptors
            .iter()
            .try_for_each(|&(it, to)| place(it, to, 0));
        let child = placed.and_then(|()| spawn());
        self.clear().and(child)
    }

    fn clear(&self) -> io::Result<()> {
        (HANDED_DOWN.iter()).try_for_each(|&to| place(self.0.as_fd(), to, libc::O_CLOEXEC))
    }
}

fn place(from: BorrowedFd, to: RawFd, flags: i32) -> io::Result<()> {
    assert!(HANDED_DOWN.contains(&to), "{to} is not reserved");
    // SAFETY: `to` is ours alone.
    match unsafe { libc::dup3(from.as_raw_fd(), to, flags) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
