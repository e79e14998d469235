//! Our side of the memory that we share with the runtime.

use std::ffi::OsString;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use lab_mutant_generator::Switch;
use lab_process::SharedMemory;
use lab_runtime::layout::{self, CASE, CASE_BYTES, ENTERED, ENTERED_WORDS, FOLDER, FOLDER_BYTES};
use lab_runtime::layout::{Entry, Header, LOG_ENTRIES, Operation, Order, Record};

use crate::run::trace::{Entered, Trace};
use lab_producer::Error;

pub struct Session {
    memory: SharedMemory,
    slots: usize,
    cap: usize,
    /// Where the program and the log start. They are kept here, as a test may overwrite the header.
    program: usize,
    log: usize,
}

/// What a session must hold.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub slots: u32,
    /// How many hashes each slot can hold.
    pub cap: u32,
    /// That of the marks.
    pub program: &'a [u64],
}

/// What the marks noted: the position of each note in the program, with a value.
#[derive(Default)]
pub struct Notes {
    pub values: Vec<(u32, u64)>,
    pub has_overflowed: bool,
}

/// What a probe recorded.
pub struct Recorded {
    pub reads: u64,
    pub opaque: u64,
    pub partial: u64,
    pub hits: u64,
    pub hashes: Vec<u64>,
}

impl Shape<'_> {
    pub fn of_switches(slots: u32) -> Self {
        Self {
            slots,
            cap: 0,
            program: &[],
        }
    }
}

impl Session {
    pub fn new(shape: Shape) -> Result<Self, Error> {
        let entries = if shape.program.is_empty() {
            0
        } else {
            LOG_ENTRIES
        };
        Self::with_room(shape, entries * Entry::WORDS)
    }

    /// With so many words for the log, or for the exchange of a search.
    pub fn with_room(shape: Shape, room: usize) -> Result<Self, Error> {
        let (slots, cap) = (shape.slots as usize, shape.cap as usize);
        let program = layout::record(slots, slots, cap);
        let log = program + shape.program.len();
        let words = log + room;
        let memory =
            SharedMemory::new(words).map_err(Error::file("map", "shared memory".as_ref()))?;
        let session = Self {
            memory,
            slots,
            cap,
            program,
            log,
        };
        let places = session.memory.words()[program..].iter();
        (places.zip(shape.program)).for_each(|(place, word)| place.store(*word, Relaxed));
        session.set(Header::Log, log as u64);
        session.set(Header::Signature, layout::SIGNATURE);
        session.set(Header::Slots, slots as u64);
        session.set(Header::Cap, cap as u64);
        session.lift_limits();
        Ok(session)
    }

    /// What a child must inherit to join.
    pub fn descriptor(&self) -> (BorrowedFd<'_>, RawFd) {
        (self.memory.as_fd(), layout::MEMORY_FD)
    }

    pub fn room(&self) -> &[AtomicU64] {
        &self.memory.words()[self.log..]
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
        self.set(Header::HasTestName, 1);
    }

    /// The names of the variables that its runs have read. `None` if there were too many, or if the
    /// program has a `getenv` of its own.
    pub fn variables(&self) -> Option<Vec<OsString>> {
        let count = self.get(Header::Variables) as usize;
        let entries = self.memory.words()[layout::VARIABLES..].chunks(layout::VARIABLE_WORDS);
        let name = |entry: &[AtomicU64]| {
            let bytes = entry
                .iter()
                .flat_map(|word| word.load(Relaxed).to_le_bytes());
            OsString::from_vec(bytes.take_while(|byte| *byte != 0).collect())
        };
        // Libtest always reads some.
        let least = self.get(Header::IsLibtest) as usize;
        let is_known = (least..=layout::MAX_VARIABLES).contains(&count);
        is_known.then(|| entries.take(count).map(name).collect())
    }

    pub fn forget_variables(&self) {
        self.set(Header::Variables, 0);
    }

    /// Whether marks run their program. At first they do not.
    pub fn heed_marks(&self, heeds: bool) {
        self.set(Header::Program, if heeds { self.program as u64 } else { 0 });
    }

    /// Lets a run take any number of steps.
    pub fn lift_limits(&self) {
        [Header::Budget, Header::Patience, Header::Alarm]
            .into_iter()
            .for_each(|it| self.set(it, u64::MAX));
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
        self.set(Header::Alarm, u64::MAX);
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

    pub fn flag_of(&self, slot: u32) -> u64 {
        self.flag(slot).load(Relaxed)
    }

    pub fn notes(&self) -> Notes {
        let get = |entry: &[AtomicU64], word: Entry| entry[word as usize].load(Relaxed);
        let noted = |it| (get(it, Entry::Operation) as u32, get(it, Entry::Value));
        Notes {
            values: self.logged().map(noted).collect(),
            has_overflowed: self.get(Header::Logged) > LOG_ENTRIES as u64,
        }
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
            hits: words[Record::Hits as usize],
            hashes: hashes.take_while(|&hash| hash != 0).collect(),
        }
    }

    /// Forgets that a slot ran, and what it recorded.
    pub fn forget(&self, slot: u32) {
        (self.record(slot).iter().chain([self.flag(slot)])).for_each(|it| it.store(0, Relaxed));
    }

    /// Likewise, for all slots and the log.
    pub fn clear(&self) {
        self.flagged().into_iter().for_each(|it| self.forget(it));
        let program = &self.memory.words()[self.program..self.log];
        for entry in self.logged() {
            // An entry that a dying thread did not fill names no note.
            let note = Some(entry[Entry::Operation as usize].load(Relaxed)).filter(|&it| it > 0);
            let links = note.and_then(|it| program.get(it as usize..)?.get(1..Operation::WORDS));
            let words = entry.iter().chain(links.unwrap_or_default());
            words.for_each(|it| it.store(0, Relaxed));
        }
        self.set(Header::Logged, 0);
    }

    fn logged(&self) -> impl Iterator<Item = &[AtomicU64]> {
        let entries = self.room().chunks(Entry::WORDS);
        entries.take(self.get(Header::Logged) as usize)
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
