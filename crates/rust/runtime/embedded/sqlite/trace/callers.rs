//! Keeps track of which of the subject's functions are running, to tell who ran a statement.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::log::{is_on, lock};

/// How many of the innermost calls are remembered.
const REMEMBERED: usize = 32;
/// How many of the latest `async` calls are looked at.
const LATEST_TASKS: usize = 256;

thread_local! {
    static DEPTH: Cell<usize> = const { Cell::new(0) };
    /// The slot of the function at each depth, modulo the length.
    static STACK: [Cell<u32>; REMEMBERED] = const { [const { Cell::new(0) }; REMEMBERED] };
}

static NEXT_TASK: AtomicU64 = AtomicU64::new(1);
static TASKS: Mutex<BTreeMap<u64, u32>> = Mutex::new(BTreeMap::new());

/// A call of a function or a closure, which lasts until this is dropped.
pub struct Caller {
    depth: usize,
    displaced: u32,
}

/// A call of an `async` function or block. It may move between threads, and its statements may run
/// on yet another, so all threads see it.
pub struct Task(u64);

impl Caller {
    #[inline(never)]
    pub extern "C" fn enter(slot: u32) -> Self {
        let depth = DEPTH.replace(DEPTH.get() + 1);
        let displaced = STACK.with(|stack| stack[depth % REMEMBERED].replace(slot));
        Self { depth, displaced }
    }
}

impl Drop for Caller {
    #[inline(never)]
    fn drop(&mut self) {
        DEPTH.set(self.depth);
        STACK.with(|stack| stack[self.depth % REMEMBERED].set(self.displaced));
    }
}

impl Task {
    #[inline(never)]
    pub extern "C" fn enter(slot: u32) -> Self {
        if !is_on() {
            return Self(0);
        }
        let number = NEXT_TASK.fetch_add(1, Relaxed);
        lock(&TASKS).insert(number, slot);
        Self(number)
    }
}

impl Drop for Task {
    #[inline(never)]
    fn drop(&mut self) {
        if self.0 != 0 {
            lock(&TASKS).remove(&self.0);
        }
    }
}

/// How many calls of the subject's functions this thread is in.
pub(super) fn depth() -> usize {
    DEPTH.get()
}

/// The slots of the functions that this thread is in, the innermost first.
pub(super) fn callers() -> Vec<u32> {
    let depths = (0..depth()).rev().take(REMEMBERED);
    STACK.with(|stack| distinct(depths.map(|depth| stack[depth % REMEMBERED].get())))
}

/// The slots of the `async` functions that have begun and not ended, the latest first.
pub(super) fn tasks() -> Vec<u32> {
    distinct(lock(&TASKS).values().rev().take(LATEST_TASKS).copied())
}

fn distinct(slots: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut kept = Vec::new();
    for slot in slots {
        if !kept.contains(&slot) {
            kept.push(slot);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outer_calls_are_known_again_after_a_deep_recursion() {
        fn recurse(levels: usize) {
            let _call = Caller::enter(9);
            if levels > 0 {
                recurse(levels - 1);
            }
        }
        let _calls = [1, 2].map(|slot| Caller::enter(slot));
        recurse(3 * REMEMBERED);
        assert_eq!(callers(), [2, 1]);
    }
}
