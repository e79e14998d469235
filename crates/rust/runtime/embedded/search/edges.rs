//! The edges that one call takes from mark to mark, each with how near it came to another.
//!
//! Only the thread of the call is followed.

use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::exchange::{EDGE_WORDS, MAX_EDGES};
use crate::probes::probe::is_observing;

/// The index of the local counter that holds a function's last instrumentation point, plus one.
const LAST_MARK: usize = 1;

thread_local! {
    /// The branch distance of the latest comparison. It outlasts control-flow edges, so it also
    /// guides a search through a flag or a callee.
    static GAP: Cell<u128> = const { Cell::new(u128::MAX) };
    static EDGES: RefCell<Edges> = const { RefCell::new(Edges { edges: Vec::new(), latest: Vec::new() }) };
}

struct Edges {
    edges: Vec<Edge>,
    /// For each instrumentation point, the position of the latest control-flow edge that leads
    /// there.
    latest: Vec<Option<usize>>,
}

struct Edge {
    from: u32,
    to: u32,
    count: u64,
    gap: u128,
    /// The position of an earlier control-flow edge that leads to the same instrumentation point.
    earlier: Option<usize>,
}

/// Records the control-flow edge from the function's last instrumentation point to that in `slot`.
pub fn mark(slot: u32, frame: &mut [u64]) {
    let last = std::mem::replace(&mut frame[LAST_MARK], u64::from(slot) + 1);
    add(last.wrapping_sub(1) as u32, slot, GAP.get());
}

pub fn set_gap(gap: u128) {
    if !is_observing() {
        GAP.set(gap);
    }
}

/// Counts a control-flow edge, and keeps the least branch distance with which it was taken.
pub fn add(from: u32, to: u32, gap: u128) {
    // The subject's allocator may have marks.
    let _ = EDGES.try_with(|cell| match cell.try_borrow_mut() {
        Ok(mut taken) if !is_observing() => taken.add(from, to, gap),
        _ => {}
    });
}

pub fn clear() {
    GAP.set(u128::MAX);
    EDGES.with_borrow_mut(|Edges { edges, latest }| {
        for edge in edges.drain(..) {
            latest[edge.to as usize] = None;
        }
    });
}

/// Writes the control-flow edges that the call took to shared memory, and returns their number.
pub fn publish(words: &[AtomicU64]) -> usize {
    EDGES.with_borrow(|taken| {
        for (places, edge) in words.chunks(EDGE_WORDS).zip(&taken.edges) {
            let slots = u64::from(edge.from) << 32 | u64::from(edge.to);
            let words = [slots, edge.count, (edge.gap >> 64) as u64, edge.gap as u64];
            for (place, word) in places.iter().zip(words) {
                place.store(word, Relaxed);
            }
        }
        taken.edges.len()
    })
}

impl Edges {
    fn add(&mut self, from: u32, to: u32, gap: u128) {
        if self.latest.len() <= to as usize {
            self.latest.resize(to as usize + 1, None);
        }
        let earlier = self.latest[to as usize];
        let mut known = std::iter::successors(earlier, |&at| self.edges[at].earlier);
        if let Some(at) = known.find(|&at| self.edges[at].from == from) {
            let edge = &mut self.edges[at];
            (edge.count, edge.gap) = (edge.count + 1, edge.gap.min(gap));
        } else if self.edges.len() < MAX_EDGES {
            self.latest[to as usize] = Some(self.edges.len());
            self.edges.push(Edge {
                from,
                to,
                count: 1,
                gap,
                earlier,
            });
        }
    }
}
