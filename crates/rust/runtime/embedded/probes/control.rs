//! Runs a mark on the words that its caller lends it.

use std::ops::ControlFlow;
use std::task::Poll;

#[cfg(not(search))]
use crate::mark::run;
#[cfg(search)]
use crate::search::trail::mark as run;

/// `frame` must point to a length, and that many words. A slice would cost unoptimised code a
/// stalled copy at each call.
pub fn mark(slot: u32, frame: *mut u64) {
    // SAFETY: only our own edits call marks, and each lends them such an array.
    let words = unsafe { std::slice::from_raw_parts_mut(frame.add(1), *frame as usize) };
    run(slot, words);
}

/// Passes on the operand of a `?`. It runs this mark if that goes on, and else the next one.
pub fn tried<T: Tried>(operand: T, slot: u32, frame: *mut u64) -> T {
    crate::mark(slot + u32::from(operand.returns()), frame);
    operand
}

/// The types to which stable Rust applies `?`.
pub trait Tried {
    /// Whether `?` returns from the function.
    fn returns(&self) -> bool;
}

impl<T> Tried for Option<T> {
    fn returns(&self) -> bool {
        self.is_none()
    }
}

impl<T, E> Tried for Result<T, E> {
    fn returns(&self) -> bool {
        self.is_err()
    }
}

impl<B, C> Tried for ControlFlow<B, C> {
    fn returns(&self) -> bool {
        self.is_break()
    }
}

impl<T, E> Tried for Poll<Result<T, E>> {
    fn returns(&self) -> bool {
        matches!(self, Poll::Ready(Err(_)))
    }
}

impl<T, E> Tried for Poll<Option<Result<T, E>>> {
    fn returns(&self) -> bool {
        matches!(self, Poll::Ready(Some(Err(_))))
    }
}
