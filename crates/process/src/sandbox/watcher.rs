//! How a supervisor hears of a program's calls, and keeps hold of its processes.

use std::os::fd::BorrowedFd;
use std::time::Duration;

use super::guard::Guard;
use crate::policy::Usage;

/// A program that has been started, with the channel on which its calls arrive.
pub(super) trait Watcher {
    /// The descriptor that can be read when a call waits. `None` if no call can come.
    fn calls(&self) -> Option<BorrowedFd<'_>>;

    /// Has the guard judge the next call, and answers it.
    fn answer(&mut self, guard: &mut Guard);

    fn usage(&self, guard: &mut Guard) -> Usage;

    /// Kills the program and all that it has started, and waits until they are gone.
    fn end_processes(&mut self, guard: &mut Guard);
}

/// Calls `is_done` until it returns true, with growing pauses.
pub(super) fn repeat_until(mut is_done: impl FnMut() -> bool) {
    let mut pause = Duration::from_micros(50);
    while !is_done() {
        std::thread::sleep(pause);
        pause = Duration::from_millis(10).min(pause * 2);
    }
}
