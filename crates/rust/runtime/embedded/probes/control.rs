//! Shows marks the jumps that have no place for a statement: the end of a `for` loop, and `?`.

use std::ops::ControlFlow;
use std::task::Poll;

use crate::hooks::probes::mark;

/// An iterator that tells when it has run out.
pub struct Watched<'a, I> {
    items: I,
    ended: &'a mut bool,
}

/// Wraps the iterator of a `for` loop, so that `ended` tells whether the loop ran to its end.
pub fn watch<I: IntoIterator>(items: I, ended: &mut bool) -> Watched<'_, I::IntoIter> {
    let items = items.into_iter();
    Watched { items, ended }
}

impl<I: Iterator> Iterator for Watched<'_, I> {
    type Item = I::Item;

    #[inline(always)]
    fn next(&mut self) -> Option<I::Item> {
        let item = self.items.next();
        *self.ended = item.is_none();
        item
    }
}

/// Passes on the operand of a `?`, and records the branch: it runs the control-flow mark numbered
/// `slot` if the function goes on, and the next one if it returns.
pub fn tried<T: Tried>(operand: T, slot: u32, frame: *mut u64) -> T {
    mark(slot + u32::from(operand.returns()), frame);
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
