//! Our side of the memory that we share with the runtime.

use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lab_mutant_generator::Switch;
use lab_process::SharedMemory;
use lab_runtime::layout::{self, CASE, CASE_BYTES, ENTERED, ENTERED_WORDS, FOLDER, FOLDER_BYTES};
use lab_runtime::layout::{Header, Order, Record};

use crate::Error;
use crate::trace::{Entered, Trace};

pub(crate) struct Session {
    memory: SharedMemory,
    slots: usize,
    cap: usize,
}

/// What a probe recorded.
pub(crate) struct Recorded {
    pub reads: u64,
    pub opaque: u64,
    pub partial: u64,
    pub hashes: Vec<u64>,
}

impl Session {
    /// `cap` is the number of hashes that each slot can hold.
    pub fn new(slots: u32, cap: u32) -> Result<Self, Error> {
        let (slots, cap) = (slots as usize, cap as usize);
        let words = layout::record(slots, slots, cap);
        let memory =
            SharedMemory::new(words).map_err(Error::file("map", "shared memory".as_ref()))?;
        let session = Self { memory, slots, cap };
        session.set(Header::Signature, layout::SIGNATURE);
        session.set(Header::Words, words as u64);
        session.set(Header::Slots, slots as u64);
        session.set(Header::Cap, cap as u64);
        session.set(Header::Budget, u64::MAX);
        Ok(session)
    }

    /// What a child must inherit to join.
    pub fn descriptor(&self) -> (BorrowedFd<'_>, RawFd) {
        (self.memory.as_fd(), layout::MEMORY_FD)
    }

    pub fn get(&self, word: Header) -> u64 {
        self.memory.words()[word as usize].load(Relaxed)
    }

    pub fn set(&self, word: Header, value: u64) {
        self.memory.words()[word as usize].store(value, Relaxed);
    }

    /// Has the next forks run this test, with a temporary folder of this name.
    pub fn cast(&self, case: &str, folder: &str) {
        for (text, start, bytes) in [(case, CASE, CASE_BYTES), (folder, FOLDER, FOLDER_BYTES)] {
            let mut padded = text.as_bytes().to_vec();
            padded.resize(bytes.next_multiple_of(8), 0);
            for (word, bytes) in self.memory.words()[start..]
                .iter()
                .zip(padded.as_chunks().0)
            {
                word.store(u64::from_le_bytes(*bytes), Relaxed);
            }
        }
        self.set(Header::IsCast, 1);
    }

    /// Activates a mutant.
    pub fn throw(&self, switch: Switch) {
        self.set(Header::Site, switch.site.into());
        self.set(Header::Choice, switch.choice.into());
    }

    /// That of the last run.
    pub fn trace(&self) -> Trace {
        Trace {
            steps: self.get(Header::Steps),
            entered: self.entered(ENTERED),
        }
    }

    pub fn clear_trace(&self) {
        self.set(Header::Steps, 0);
        (self.memory.words()[ENTERED..][..ENTERED_WORDS].iter())
            .for_each(|it| it.store(0, Relaxed));
    }

    /// Has the next forks run a batch, or with no switches, libtest.
    pub fn order(&self, switches: &[Switch]) {
        for (number, switch) in switches.iter().enumerate() {
            let order = &self.memory.words()[layout::order(number)..];
            order[Order::Site as usize].store(switch.site.into(), Relaxed);
            order[Order::Choice as usize].store(switch.choice.into(), Relaxed);
        }
        self.set(Header::Orders, switches.len() as u64);
        self.set(Header::Done, 0);
    }

    /// Whether an order that is done passed, and its trace.
    pub fn verdict(&self, number: usize) -> (bool, Trace) {
        let start = layout::order(number);
        let get = |word: Order| self.memory.words()[start + word as usize].load(Relaxed);
        let trace = Trace {
            steps: get(Order::Steps),
            entered: self.entered(start + Order::Entered as usize),
        };
        (get(Order::Passed) != 0, trace)
    }

    /// The slots that ran, sorted.
    pub fn flagged(&self) -> Vec<u32> {
        let is_set = |slot: &u32| self.flag(*slot).load(Relaxed) != 0;
        (0..self.slots as u32).filter(is_set).collect()
    }

    pub fn recorded(&self, slot: u32) -> Recorded {
        let words: Vec<u64> = self
            .record(slot)
            .iter()
            .map(|it| it.load(Relaxed))
            .collect();
        let hashes = words[Record::Hashes as usize..].iter().copied();
        Recorded {
            reads: words[Record::Reads as usize],
            opaque: words[Record::Opaque as usize],
            partial: words[Record::Partial as usize],
            hashes: hashes.take_while(|&hash| hash != 0).collect(),
        }
    }

    /// Forgets which slots ran, and what they recorded.
    pub fn clear(&self) {
        for slot in self.flagged() {
            (self.record(slot).iter().chain([self.flag(slot)])).for_each(|it| it.store(0, Relaxed));
        }
    }

    fn entered(&self, start: usize) -> Entered {
        Entered(std::array::from_fn(|it| {
            self.memory.words()[start + it].load(Relaxed)
        }))
    }

    fn flag(&self, slot: u32) -> &AtomicU64 {
        &self.memory.words()[layout::FLAGS + slot as usize]
    }

    fn record(&self, slot: u32) -> &[AtomicU64] {
        let start = |slot: u32| layout::record(slot as usize, self.slots, self.cap);
        &self.memory.words()[start(slot)..start(slot + 1)]
    }
}
