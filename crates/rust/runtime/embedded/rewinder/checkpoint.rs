//! The state of a paused run, from which any number of runs can go on.

use std::ptr::write_bytes;
use std::sync::atomic::Ordering::Relaxed;

use crate::context;
use crate::layout::{ENTERED_WORDS, Header};
use crate::memory_copy::MemoryCopy;
use crate::os::memory::{self, PAGE};
use crate::session::Session;
use crate::writable::{Extent, Writable};

/// How much of the unused heap and stack the rewinder zeroes itself. The kernel zeroes the rest.
const WARM_BYTES: usize = 96 << 10;

pub struct Checkpoint {
    /// How many steps the run had taken.
    pub steps: u64,
    entered: [u64; ENTERED_WORDS],
    extent: Extent,
    copy: MemoryCopy,
}

impl Checkpoint {
    /// Makes room for a checkpoint of up to so many bytes.
    pub fn new(writable: &Writable, bytes: usize) -> Option<Self> {
        Some(Self {
            steps: 0,
            entered: [0; ENTERED_WORDS],
            extent: writable.extent(writable.stack),
            copy: MemoryCopy::new(bytes)?,
        })
    }

    /// Copies the state of the paused run. If that cannot be done, it returns false and keeps the
    /// earlier state.
    pub fn take(&mut self, writable: &Writable, session: Session) -> bool {
        let Some(frames) = writable.frames_from(context::paused_at()) else {
            return false;
        };
        let extent = writable.extent(frames);
        if !self.copy.keep_locked(writable.in_use(extent).as_slice()) {
            return false;
        }
        (self.extent, self.steps) = (extent, session.get(Header::Steps));
        for (kept, word) in self.entered.iter_mut().zip(session.entered()) {
            *kept = word.load(Relaxed);
        }
        true
    }

    /// Makes the copied run the paused one. What it did not use becomes zero, so that even a test
    /// that reads it cannot tell which mutant ran before.
    ///
    /// # Safety
    /// Only the driver may call it, and a state must have been taken.
    pub unsafe fn restore(&self, writable: &Writable, session: Session) {
        self.copy.put_back(writable.in_use(self.extent).as_slice());
        let (used, end) = (self.extent.heap.end, writable.heap.end);
        let warm = end.min((used + WARM_BYTES) / PAGE * PAGE);
        write_bytes(used as *mut u8, 0, warm - used);
        memory::discard(warm, end);
        let (used, start) = (self.extent.frames.start, writable.stack.start);
        let warm = start.max((used - WARM_BYTES) / PAGE * PAGE);
        write_bytes(warm as *mut u8, 0, used - warm);
        memory::discard(start, warm);
        session.set(Header::Steps, self.steps);
        for (kept, word) in self.entered.iter().zip(session.entered()) {
            word.store(*kept, Relaxed);
        }
    }
}
