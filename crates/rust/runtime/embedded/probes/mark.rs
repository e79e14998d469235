//! Runs the operations of a mark, and logs each value that is new to a note.

#![cfg_attr(feature = "search", allow(dead_code))] // A search has no program.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::layout::{Entry, Header, LOG_ENTRIES, Operation};
use crate::probes::probe::is_observing;
use crate::session::Session;

/// Mixed into a note's latest value, so that the 0 of a note that has none stands for no usual value.
const SALT: u64 = 0x9e37_79b9_7f4a_7c15;

/// Runs the control-flow instrumentation point numbered `slot`. `frame` must point to a length,
/// then that many local counters: a slice would cost unoptimised code a stalled copy at each call.
#[inline(always)]
pub fn run_on_frame(slot: u32, frame: *mut u64) {
    // SAFETY: only our own edits call marks, and each passes such an array.
    let words = unsafe { std::slice::from_raw_parts_mut(frame.add(1), *frame as usize) };
    #[cfg(feature = "search")]
    crate::search::edges::mark(slot, words);
    #[cfg(not(feature = "search"))]
    run(slot, words);
}

#[inline(always)]
fn run(slot: u32, frame: &mut [u64]) {
    let Some(session) = Session::current().filter(|session| session.get(Header::Program) != 0)
    else {
        return;
    };
    // SAFETY: `lab` wrote the program for this build, so its positions and words are in range. The
    // checks would cost as much as the rest of a mark.
    unsafe {
        let program = session
            .0
            .get_unchecked(session.get(Header::Program) as usize..);
        let word = |position: usize| program.get_unchecked(position).load(Relaxed);
        let [mut at, writes, end] = [0, 1, 2].map(|part| word(2 * slot as usize + part) as usize);
        while at < writes {
            let [one, other] = Operation::decode(word(at + Operation::Words as usize));
            let value = frame
                .get_unchecked(one)
                .wrapping_add(*frame.get_unchecked(other));
            if word(at + Operation::Latest as usize) != value ^ SALT {
                log(
                    session,
                    program.get_unchecked(at..at + Operation::WORDS),
                    value,
                );
            }
            at += Operation::WORDS;
        }
        while at < end {
            let [to, from] = Operation::decode(word(at + Operation::Words as usize));
            let operand = word(at + Operation::Operand as usize);
            *frame.get_unchecked_mut(to) = frame.get_unchecked(from).wrapping_add(operand);
            at += Operation::WORDS;
        }
    }
}

/// Adds a value to the control-flow log, unless the operation `note` has logged it before. Its
/// values form a tree that branches by the bits of a hash. A link is an entry's position, or 0.
#[inline(never)]
extern "C" fn log(session: Session, note: &'static [AtomicU64], value: u64) {
    let mut link = &note[Operation::Operand as usize];
    let (mut bits, mut own) = (value.wrapping_mul(SALT), None);
    loop {
        let entry = link.load(Acquire) as usize;
        if entry == 0 {
            own = own.or_else(|| append(session, note, value));
            if own.is_none_or(|own| link.compare_exchange(0, own, Release, Relaxed).is_ok()) {
                return;
            }
        } else if session.0[entry + Entry::Value as usize].load(Relaxed) == value {
            return note[Operation::Latest as usize].store(value ^ SALT, Relaxed);
        } else {
            link = &session.0[entry + Entry::Links as usize + (bits >> 63) as usize];
            bits = bits.rotate_left(1);
        }
    }
}

#[cold]
fn append(session: Session, note: &[AtomicU64], value: u64) -> Option<u64> {
    if is_observing() {
        return None;
    }
    let program = &session.0[session.get(Header::Program) as usize..];
    let operation = (note.as_ptr() as usize - program.as_ptr() as usize) / size_of::<u64>();
    let number = session.word(Header::Logged).fetch_add(1, Relaxed) as usize;
    let entry = session.get(Header::Log) as usize + number * Entry::WORDS;
    (number < LOG_ENTRIES).then(|| {
        session.0[entry + Entry::Value as usize].store(value, Relaxed);
        session.0[entry + Entry::Operation as usize].store(operation as u64, Relaxed);
        entry as u64
    })
}
