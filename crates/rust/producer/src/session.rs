//! Lab's side of the memory that it shares with the runtime in a test process.

use std::ffi::OsString;
use std::os::fd::{AsFd, BorrowedFd, RawFd};
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_process::SharedMemory;
use lab_psc_collector::database;
use lab_runtime::layout::{self, CASE, CASE_BYTES, ENTERED, ENTERED_WORDS, FOLDER, FOLDER_BYTES};
use lab_runtime::layout::{Ending, Entry, Header, LOG_ENTRIES, Operation, Order, Record};
use lab_runtime::layout::{NOT_COMPARED, TIMED_BITS, UNFINISHED};
use lab_runtime::sql::events::LOG_WORDS;

use lab_producer::Error;
use serde::{Deserialize, Serialize};

/// The memory that lab shares with an instrumented process. Through it lab chooses the test and the
/// mutant, and reads the recorded states, branches and reached mutants.
pub struct Session {
    memory: SharedMemory,
    slots: usize,
    cap: usize,
    /// Where the table of what branches log starts. It is kept here, as a test may
    /// overwrite the header.
    program: usize,
    log: usize,
    /// Where the log of SQL statements starts, which is the end of the memory if there is none.
    sql_log: usize,
}

/// The sizes and the contents with which a [`Session`] is laid out for one instrumented build.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    /// How many instrumented points the build has: state probes, branches or mutation sites.
    pub slots: u32,
    /// How many distinct hashes of program states each probe can record.
    pub cap: u32,
    /// The table that tells the instrumentation at each branch what to log. Empty if there is none.
    pub program: &'a [u64],
    /// Whether there is room for a log of SQL statements.
    pub has_sql_log: bool,
}

/// The values logged at branches in a test run, from which paths and data flow are worked out.
#[derive(Default)]
pub struct Notes {
    /// Each value logged at a branch, after the position in [`Shape::program`] of the
    /// entry that logs it.
    pub values: Vec<(u32, u64)>,
    /// Whether the log was too short for all values.
    pub has_overflowed: bool,
}

/// What one probe recorded of the program states at its point.
#[derive(Default)]
pub struct Recorded {
    /// How many variables the probe reads.
    pub reads: u64,
    /// A bit for each variable whose value could not be read at all in some run.
    pub opaque: u64,
    /// A bit for each variable whose value could be read only in part in some run.
    pub partial: u64,
    /// How often the probe ran, counted up to about the limit on distinct states.
    pub hits: u64,
    /// The hashes of the distinct states.
    pub hashes: Vec<u64>,
}

/// The request for one run of a batch. Its fields are those of [`Order`].
#[derive(Clone, Copy, Default)]
pub(crate) struct BatchOrder {
    pub site: u32,
    pub choice: u32,
    pub start: u64,
    pub acting: u64,
}

/// How many steps (calls and loop iterations) a run took, and which functions it entered.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub steps: u64,
    pub entered: FunctionSet,
}

/// A bit set of functions. In a large project several share a bit, so it may hold more than were added.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FunctionSet([u64; ENTERED_WORDS]);

impl FunctionSet {
    pub fn insert(&mut self, function: usize) {
        self.0[function / 64 % ENTERED_WORDS] |= 1 << (function % 64);
    }

    pub fn intersects(&self, other: &Self) -> bool {
        std::iter::zip(self.0, other.0).any(|(own, other)| own & other != 0)
    }
}

impl Shape<'_> {
    /// The layout of shared memory for a build with this many mutation sites, which
    /// records no states.
    pub fn of_switches(slots: u32) -> Self {
        Self {
            slots,
            cap: layout::SWITCH_CAP,
            program: &[],
            has_sql_log: false,
        }
    }
}

impl Session {
    /// Maps the memory shared with a test process, with room for a log if branches are
    /// instrumented.
    pub fn new(shape: Shape) -> Result<Self, Error> {
        let has_log = !shape.program.is_empty();
        Self::with_extra_words(shape, usize::from(has_log) * LOG_ENTRIES * Entry::WORDS)
    }

    /// Maps the shared memory with `extra` words at its end, for the branch log or
    /// generated test inputs.
    pub fn with_extra_words(shape: Shape, extra: usize) -> Result<Self, Error> {
        let (slots, cap) = (shape.slots as usize, shape.cap as usize);
        let program = layout::record(slots, slots, cap);
        let log = program + shape.program.len();
        let sql_log = log + extra;
        let words = sql_log + usize::from(shape.has_sql_log) * LOG_WORDS;
        let memory =
            SharedMemory::new(words).map_err(Error::file("map", "shared memory".as_ref()))?;
        let session = Self {
            memory,
            slots,
            cap,
            program,
            log,
            sql_log,
        };
        for (word, value) in session.memory.words()[program..].iter().zip(shape.program) {
            word.store(*value, Relaxed);
        }
        session.set(Header::Log, log as u64);
        session.set(Header::Signature, layout::SIGNATURE);
        session.set(Header::Slots, slots as u64);
        session.set(Header::Cap, cap as u64);
        session.lift_limits();
        Ok(session)
    }

    /// The descriptor of the memory, and the number under which a child process must inherit it.
    pub fn descriptor(&self) -> (BorrowedFd<'_>, RawFd) {
        (self.memory.as_fd(), layout::MEMORY_FD)
    }

    /// The words at the end of the memory that [`Self::with_extra_words`] reserved.
    pub fn extra_words(&self) -> &[AtomicU64] {
        &self.memory.words()[self.log..self.sql_log]
    }

    /// Reads a word of the header of the memory that is shared with the test process.
    pub fn get(&self, word: Header) -> u64 {
        self.memory.words()[word as usize].load(Relaxed)
    }

    /// Writes a word of the header of the memory that is shared with the test process.
    pub fn set(&self, word: Header, value: u64) {
        self.memory.words()[word as usize].store(value, Relaxed);
    }

    /// Has the next forks run this test, with a temporary folder of this name.
    pub(crate) fn select_test(&self, case: &str, folder: &str) {
        for (text, start, bytes) in [(case, CASE, CASE_BYTES), (folder, FOLDER, FOLDER_BYTES)] {
            let mut padded = text.as_bytes().to_vec();
            padded.resize(bytes.next_multiple_of(8), 0);
            let words = &self.memory.words()[start..];
            for (word, bytes) in words.iter().zip(padded.as_chunks().0) {
                word.store(u64::from_le_bytes(*bytes), Relaxed);
            }
        }
        self.set(Header::HasTestName, 1);
    }

    /// The names of the environment variables that the runs have read. `None` if there were too many,
    /// or if the program has a `getenv` of its own.
    pub(crate) fn variables(&self) -> Option<Vec<OsString>> {
        let count = self.get(Header::Variables) as usize;
        let entries = self.memory.words()[layout::VARIABLES..].chunks(layout::VARIABLE_WORDS);
        let bytes_of = |word: &AtomicU64| word.load(Relaxed).to_le_bytes();
        let name = |entry: &[AtomicU64]| {
            let bytes = entry.iter().flat_map(bytes_of);
            OsString::from_vec(bytes.take_while(|byte| *byte != 0).collect())
        };
        // Libtest always reads some.
        let least = self.get(Header::IsLibtest) as usize;
        let is_known = (least..=layout::MAX_VARIABLES).contains(&count);
        is_known.then(|| entries.take(count).map(name).collect())
    }

    pub(crate) fn forget_variables(&self) {
        self.set(Header::Variables, 0);
    }

    /// Turns the logging of branches in the test process on or off. It is off at first.
    pub fn enable_marks(&self, is_on: bool) {
        self.set(Header::Program, if is_on { self.program as u64 } else { 0 });
    }

    /// Turns the tracing of SQL statements on, if there is a log for them, or off. It is off at first.
    pub(crate) fn enable_sql_log(&self, is_on: bool) {
        let has_log = self.sql_log < self.memory.words().len();
        let start = if is_on && has_log { self.sql_log } else { 0 };
        self.set(Header::SqlLog, start as u64);
    }

    /// What the SQL statements did that have run since the shared memory was cleared.
    pub(crate) fn sql_trace(&self) -> database::Trace {
        let words = Vec::from_iter(self.logged_sql().iter().map(|word| word.load(Relaxed)));
        database::Trace::of_log(&words, self.get(Header::SqlLogged) > LOG_WORDS as u64)
    }

    /// Lets a test run go on to its end, however many calls and loop iterations that takes.
    pub fn lift_limits(&self) {
        for limit in [Header::Budget, Header::Patience] {
            self.set(limit, u64::MAX);
        }
        self.set(Header::Goal, 0);
    }

    /// The outcome of the last run, if the runtime ended it at its budget or at its goal.
    pub(crate) fn stopped_as(&self) -> Option<Outcome> {
        let goal = self.get(Header::Goal);
        if self.get(Header::Steps) > self.get(Header::Budget) {
            Some(Outcome::Timeout)
        } else {
            (goal != 0 && self.get(Header::States) == goal).then_some(Outcome::Passed)
        }
    }

    /// Makes the next runs execute the mutant behind this switch.
    pub fn activate(&self, switch: Switch) {
        self.set(Header::Site, switch.site.into());
        self.set(Header::Choice, switch.choice.into());
    }

    /// How many calls and loop iterations the last test run made, and which functions it entered.
    pub(crate) fn trace(&self) -> Trace {
        Trace {
            steps: self.get(Header::Steps),
            entered: self.entered(ENTERED),
        }
    }

    pub(crate) fn clear_trace(&self) {
        self.set(Header::Steps, 0);
        zero(&self.memory.words()[ENTERED..][..ENTERED_WORDS]);
    }

    /// Has the next forks carry out these orders. With none, they run libtest.
    pub(crate) fn set_batch(&self, orders: &[BatchOrder]) {
        for (number, order) in orders.iter().enumerate() {
            let set = |word, value| self.order_word(number, word).store(value, Relaxed);
            set(Order::Site, order.site.into());
            set(Order::Choice, order.choice.into());
            set(Order::Start, order.start);
            set(Order::Acting, order.acting);
            set(Order::Ending, Ending::None as u64);
            set(Order::Nanoseconds, 0);
        }
        self.set(Header::Orders, orders.len() as u64);
        self.set(Header::Done, 0);
    }

    /// How the run at this position of the batch ended, as the number of an [`Ending`], and its trace.
    pub(crate) fn batch_result(&self, number: usize) -> (u64, Trace) {
        let trace = Trace {
            steps: self.order_word(number, Order::Steps).load(Relaxed),
            entered: self.entered(layout::order(number) + Order::Entered as usize),
        };
        (self.order_word(number, Order::Ending).load(Relaxed), trace)
    }

    /// The processor time of the run at this position of the batch.
    pub(crate) fn batch_time(&self, number: usize) -> Duration {
        Duration::from_nanos(self.order_word(number, Order::Nanoseconds).load(Relaxed))
    }

    /// Whether the run at this position of the batch branched from the unchanged one.
    pub(crate) fn has_branched(&self, number: usize) -> bool {
        self.order_word(number, Order::Start).load(Relaxed) > 0
    }

    /// The flag of a mutation site, and the count of steps at which each of its low bits was set.
    pub(crate) fn site_record(&self, slot: u32) -> (u64, [u32; TIMED_BITS]) {
        let (record, mut flag) = (self.record(slot), self.flag_of(slot));
        // A condition that panics has done more than give a value.
        if record[UNFINISHED].load(Relaxed) != 0 {
            flag |= NOT_COMPARED;
        }
        let step = |bit: usize| record[bit].load(Relaxed).try_into().unwrap_or(u32::MAX);
        (flag, std::array::from_fn(step))
    }

    /// The numbers of the state probes and mutation sites that ran, sorted.
    pub fn flagged(&self) -> Vec<u32> {
        let is_set = |slot: &u32| self.flag(*slot).load(Relaxed) != 0;
        (0..self.slots as u32).filter(is_set).collect()
    }

    /// The flag of a state probe or mutation site, which is 0 unless it ran. That of a mutation
    /// site also says which of its mutants would have given another value.
    pub fn flag_of(&self, slot: u32) -> u64 {
        self.flag(slot).load(Relaxed)
    }

    /// The values logged at branches since the shared memory was cleared.
    pub fn notes(&self) -> Notes {
        let get = |entry: &[AtomicU64], word: Entry| entry[word as usize].load(Relaxed);
        let noted = |entry| {
            (
                get(entry, Entry::Operation) as u32,
                get(entry, Entry::Value),
            )
        };
        Notes {
            values: self.logged().map(noted).collect(),
            has_overflowed: self.get(Header::Logged) > LOG_ENTRIES as u64,
        }
    }

    /// What the probe with this slot has recorded since the slot was cleared.
    pub fn recorded(&self, slot: u32) -> Recorded {
        let words = Vec::from_iter(self.record(slot).iter().map(|word| word.load(Relaxed)));
        let hashes = words[Record::Hashes as usize..].iter().copied();
        Recorded {
            reads: words[Record::Reads as usize],
            opaque: words[Record::Opaque as usize],
            partial: words[Record::Partial as usize],
            hits: words[Record::Hits as usize],
            hashes: hashes.take_while(|&hash| hash != 0).collect(),
        }
    }

    /// Forgets that one state probe or mutation site ran, and what it recorded.
    pub fn clear_slot(&self, slot: u32) {
        zero(self.record(slot));
        self.flag(slot).store(0, Relaxed);
    }

    /// Forgets which probes and mutation sites ran, what they recorded, and the log of branches.
    pub fn clear(&self) {
        for slot in self.flagged() {
            self.clear_slot(slot);
        }
        let program = &self.memory.words()[self.program..self.log];
        for entry in self.logged() {
            let note = entry[Entry::Operation as usize].load(Relaxed) as usize;
            zero(entry);
            // An entry that a dying thread did not fill names no note.
            if let Some(operation) = program.get(note..).filter(|_| note > 0) {
                zero(operation.get(1..Operation::WORDS).unwrap_or_default());
            }
        }
        self.set(Header::Logged, 0);
        zero(self.logged_sql());
        self.set(Header::SqlLogged, 0);
        self.set(Header::States, 0);
    }

    fn logged(&self) -> impl Iterator<Item = &[AtomicU64]> {
        let entries = self.extra_words().chunks(Entry::WORDS);
        entries.take(self.get(Header::Logged) as usize)
    }

    fn logged_sql(&self) -> &[AtomicU64] {
        let log = &self.memory.words()[self.sql_log..];
        &log[..log.len().min(self.get(Header::SqlLogged) as usize)]
    }

    fn entered(&self, start: usize) -> FunctionSet {
        let words = &self.memory.words()[start..];
        FunctionSet(std::array::from_fn(|index| words[index].load(Relaxed)))
    }

    fn order_word(&self, number: usize, word: Order) -> &AtomicU64 {
        &self.memory.words()[layout::order(number) + word as usize]
    }

    fn flag(&self, slot: u32) -> &AtomicU64 {
        &self.memory.words()[layout::FLAGS + slot as usize]
    }

    fn record(&self, slot: u32) -> &[AtomicU64] {
        let start = |slot: u32| layout::record(slot as usize, self.slots, self.cap);
        &self.memory.words()[start(slot)..start(slot + 1)]
    }
}

fn zero(words: &[AtomicU64]) {
    for word in words {
        word.store(0, Relaxed);
    }
}
