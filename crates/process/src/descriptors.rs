//! Hands descriptors down to a child under fixed numbers.
//!
//! Setting them up between fork and exec would rule out `posix_spawn`, and a fork of our large
//! process takes longer than most tests. So they are put in place here, while no other child starts.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, RawFd};

use nix::fcntl::FdFlag;

use crate::os::posix::duplicate_onto;

/// The file descriptor numbers under which a child process can inherit files.
const HANDED_DOWN: [RawFd; 2] = [198, 199];

/// Keeps `/dev/null` open under the numbers in [`HANDED_DOWN`], so that no other file gets them.
pub(crate) struct ReservedNumbers(File);

impl ReservedNumbers {
    /// Reserves the descriptor numbers that children inherit. Call it while few descriptors are
    /// open.
    pub fn reserve() -> io::Result<Self> {
        let reserved = Self(File::open("/dev/null")?);
        reserved.clear().map(|()| reserved)
    }

    /// Calls `spawn` while each descriptor is open under the number beside it.
    pub fn with<T>(
        &self,
        descriptors: &[(BorrowedFd, RawFd)],
        spawn: impl FnOnce() -> io::Result<T>,
    ) -> io::Result<T> {
        let placed = descriptors.iter().try_for_each(|&(from, to)| {
            assert!(HANDED_DOWN.contains(&to), "{to} is not reserved");
            duplicate_onto(from, to, FdFlag::empty())
        });
        let child = placed.and_then(|()| spawn());
        self.clear().and(child)
    }

    fn clear(&self) -> io::Result<()> {
        for number in HANDED_DOWN {
            duplicate_onto(self.0.as_fd(), number, FdFlag::FD_CLOEXEC)?;
        }
        Ok(())
    }
}
