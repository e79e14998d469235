//! Runs the operations of a mark, and logs each value that is new to a note.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::layout::{Entry, Header, LOG_ENTRIES, OPERATION_WORDS, Operation};
use crate::probe::is_observing;
use crate::session::Session;

/// An iterator that tells when it has run out.
pub struct Watched<'a, I> {
    items: I,
    ended: &'a mut bool,
}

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

pub fn run(slot: u32, frame: &mut [u64]) {
    let Some(session) = Session::current().filter(|it| it.get(Header::Program) != 0) else {
        return;
    };
    let program = &session.0[session.get(Header::Program) as usize..];
    let [start, end] = [slot, slot + 1].map(|it| program[it as usize].load(Relaxed) as usize);
    for at in (start..end).step_by(OPERATION_WORDS) {
        let (operation, [one, other]) = Operation::decode(program[at].load(Relaxed));
        let operand = &program[at + 1];
        match operation {
            Operation::Set => frame[one] = operand.load(Relaxed),
            Operation::Add => frame[one] = frame[one].wrapping_add(operand.load(Relaxed)),
            Operation::Note => note(session, at, operand, frame[one].wrapping_add(frame[other])),
        }
    }
}

/// The values of a note form a tree in the log, which branches by the bits of a hash. A link is the
/// position of an entry in the memory, or 0.
fn note(session: Session, operation: usize, mut link: &'static AtomicU64, value: u64) {
    let (mut bits, mut own) = (value.wrapping_mul(0x9e37_79b9_7f4a_7c15), None);
    loop {
        let entry = link.load(Acquire) as usize;
        if entry == 0 {
            own = own.or_else(|| append(session, operation, value));
            if own.is_none_or(|it| link.compare_exchange(0, it, Release, Relaxed).is_ok()) {
                return;
            }
        } else if session.0[entry + Entry::Value as usize].load(Relaxed) == value {
            return;
        } else {
            link = &session.0[entry + Entry::Links as usize + (bits >> 63) as usize];
            bits = bits.rotate_left(1);
        }
    }
}

#[cold]
fn append(session: Session, operation: usize, value: u64) -> Option<u64> {
    if is_observing() {
        return None;
    }
    let number = session.word(Header::Logged).fetch_add(1, Relaxed) as usize;
    let entry = session.get(Header::Log) as usize + number * Entry::WORDS;
    (number < LOG_ENTRIES).then(|| {
        session.0[entry + Entry::Value as usize].store(value, Relaxed);
        session.0[entry + Entry::Operation as usize].store(operation as u64, Relaxed);
        entry as u64
    })
}
