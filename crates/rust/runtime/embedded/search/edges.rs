//! The turns that one call takes from mark to mark, each with how near it came to another.
//!
//! Only the thread of the call is followed.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::exchange::{MAX_EDGES, EDGE_WORDS};
use crate::probe::is_observing;

/// The word of a frame that holds its last mark, plus one.
const LAST_MARK: usize = 1;

thread_local! {
    /// That of the latest comparison. It outlasts marks, so it also leads through a flag or a callee.
    static GAP: Cell<u128> = const { Cell::new(u128::MAX) };
    static TRAIL: RefCell<Trail> = const { RefCell::new(Trail { turns: Vec::new(), latest: Vec::new() }) };
}

struct Trail {
    turns: Vec<Turn>,
    /// By slot, the position of the latest turn that leads there.
    latest: Vec<Option<usize>>,
}

struct Turn {
    from: u32,
    to: u32,
    count: u64,
    gap: u128,
    /// Another that leads to the same slot.
    earlier: Option<usize>,
}

pub fn mark(slot: u32, frame: &mut [u64]) {
    let last = std::mem::replace(&mut frame[LAST_MARK], u64::from(slot) + 1);
    add(last.wrapping_sub(1) as u32, slot, GAP.get());
}

pub fn set_gap(gap: u128) {
    if !is_observing() {
        GAP.set(gap);
    }
}

pub fn add(from: u32, to: u32, gap: u128) {
    // The subject's allocator may have marks.
    let _ = TRAIL.try_with(|it| match it.try_borrow_mut() {
        Ok(mut trail) if !is_observing() => trail.add(from, to, gap),
        _ => {}
    });
}

pub fn clear() {
    GAP.set(u128::MAX);
    TRAIL.with_borrow_mut(|Trail { turns, latest }| {
        turns.drain(..).for_each(|it| latest[it.to as usize] = None);
    });
}

/// Returns how many turns it wrote.
pub fn publish(words: &[AtomicU64]) -> usize {
    TRAIL.with_borrow(|trail| {
        for (places, it) in words.chunks(EDGE_WORDS).zip(&trail.turns) {
            let slots = u64::from(it.from) << 32 | u64::from(it.to);
            let words = [slots, it.count, (it.gap >> 64) as u64, it.gap as u64];
            (places.iter().zip(words)).for_each(|(place, word)| place.store(word, Relaxed));
        }
        trail.turns.len()
    })
}

impl Trail {
    fn add(&mut self, from: u32, to: u32, gap: u128) {
        if self.latest.len() <= to as usize {
            self.latest.resize(to as usize + 1, None);
        }
        let earlier = self.latest[to as usize];
        let mut known = std::iter::successors(earlier, |&it| self.turns[it].earlier);
        if let Some(at) = known.find(|&it| self.turns[it].from == from) {
            let turn = &mut self.turns[at];
            (turn.count, turn.gap) = (turn.count + 1, turn.gap.min(gap));
        } else if self.turns.len() < MAX_EDGES {
            self.latest[to as usize] = Some(self.turns.len());
            self.turns.push(Turn {
                from,
                to,
                count: 1,
                gap,
                earlier,
            });
        }
    }
}
