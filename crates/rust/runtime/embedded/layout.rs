//! The memory that `lab` shares with a test process, as 64-bit words.
//!
//! In order, it holds: a header, the name of the test, the environment variables that the test read,
//! the functions that it entered, a batch of orders, one flag for each slot, one record for each
//! slot, the program of the marks, their log, and the log of SQL statements.
//!
//! A *slot* numbers a place in the instrumented code: a *probe* (it records states), a *mark* (it
//! follows the flow of control) or a *switch* (it selects a mutant). The flag of a probe or a switch
//! says that it ran. An *order* asks the rewinder for one run.

use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

/// The descriptor of the shared memory. Children inherit it, even with a cleared environment.
pub const MEMORY_FD: i32 = 198;
/// The descriptor of the socket on which `lab` asks the fork server for runs.
pub const CONTROL_FD: i32 = 199;
/// The first word, which tells our memory from whatever else may be open at [`MEMORY_FD`].
pub const SIGNATURE: u64 = u64::from_le_bytes(*b"lab-run1");

/// The environment variable that keeps a process from using the memory that it has inherited.
pub const DETACHED: &str = "LAB_DETACHED";

/// The words in which a proc macro and `lab` talk on [`CONTROL_FD`]. The macro sends a line, and
/// gets a byte.
pub mod expansion {
    /// An expansion begins. The line and the file of the macro's call follow.
    pub const BEGINS: &str = "begins";
    /// An expansion has ended. The digest of its output follows, and whether that may hold a
    /// doctest.
    pub const ENDED: &str = "ended";
    /// The macro is to go on.
    pub const GO_ON: u8 = 0;
    /// The macro is to expand the same input again.
    pub const REPEAT: u8 = 1;
}

/// The first words of the memory that `lab` shares with a test process.
#[derive(Clone, Copy)]
pub enum Header {
    /// Holds [`SIGNATURE`], which identifies the shared memory as lab's.
    Signature,
    /// Not zero until the first process has mapped the shared memory.
    IsAwaited,
    /// Not zero if the first test process is to become a fork server, which forks once for each
    /// run.
    IsServed,
    /// How many instrumentation points there are: state probes, control-flow marks and mutant
    /// switches.
    Slots,
    /// The number of the mutation site whose mutant is active.
    Site,
    /// Which mutant of the site [`Self::Site`] is active. With 0 none is, and each mutation site
    /// records that it was reached.
    Choice,
    /// How many calls and loop iterations the run has made so far.
    Steps,
    /// The most calls and loop iterations that a test run may make before it is ended.
    Budget,
    /// After so many calls and loop iterations, a test run in a batch is checked for an endless
    /// loop.
    Patience,
    /// A bit for each other mutant of the active mutant's operator that has so far given the same
    /// values as the active one.
    Followers,
    /// How many levels of a variable's fields and elements are hashed into a program state.
    Depth,
    /// The most distinct program states that are recorded at one probe in the code.
    Cap,
    /// A digest of the set of all states that the run has recorded so far.
    States,
    /// The run ends once [`Self::States`] has this value, unless it is 0.
    Goal,
    /// Not zero if state probes only record that they ran, and read no variable.
    IsBlind,
    /// Not zero if instrumented code must call every state probe and mutant switch, even one that
    /// has nothing more to record.
    Wakeful,
    /// Not zero if a fork takes the name of its test from [`CASE`], and its temporary folder from
    /// [`FOLDER`].
    HasTestName,
    /// Not zero if the process is a compiler, whose proc macros report each [`expansion`].
    IsExpanding,
    /// Not zero if libtest runs on the main thread of a fork, and the test on another.
    IsLibtest,
    /// How many environment variables the test has read, which may be more than there is room for.
    Variables,
    /// Not zero if a batch of mutant runs ends when one reads a clock, a random number or its pid.
    IsSealed,
    /// How many mutants the test is to be run on in one process. With 0, libtest runs it as usual.
    Orders,
    /// How many runs in the batch of mutants have a verdict.
    Done,
    /// Not zero if mutants of one operator share a run in a batch for as long as their values agree.
    Merges,
    /// The word index of the operations that control-flow instrumentation runs, or 0 if it runs
    /// none.
    Program,
    /// The word index of the control-flow log, or in test generation, of the messages to a worker.
    Log,
    /// How many entries control-flow instrumentation has logged, which may be more than fit.
    Logged,
    /// The word index of the log of SQL statements, or 0 if none are traced.
    SqlLog,
    /// How many words of SQL statements have been logged, which may be more than fit.
    SqlLogged,
    /// How far the batch of mutant runs has come, as a [`Status`].
    Status,
}

/// The progress of a process that runs one test on a batch of mutants.
#[derive(Clone, Copy)]
pub enum Status {
    /// The test has not yet been run on any mutant of the batch.
    Preparing,
    /// The test is being run on the first mutant that has no verdict.
    Running,
    /// The last run has its verdict, and the next has not begun.
    Between,
}

/// The shared-memory words that request one test run on a mutant in a batch, and take its result.
#[derive(Clone, Copy)]
pub enum Order {
    /// The number of the mutation site whose mutant is active in this test run.
    Site,
    /// Which of the mutation site's mutants is active in this test run.
    Choice,
    /// For how many steps the run is expected to equal the unchanged one. It is set to 0 if the run
    /// had to start with the test after all.
    Start,
    /// The bits of the site's flag, one of which the unchanged run sets before the two differ.
    Acting,
    /// How the run ended, as an [`Ending`].
    Ending,
    /// The processor time that the run took. It stays 0 if the run was that of another mutant.
    Nanoseconds,
    /// How many calls and loop iterations the run made.
    Steps,
    /// The first word of the bit set of functions that the run entered.
    Entered,
}

/// How a run in a batch has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u64)]
pub enum Ending {
    /// The run has not ended yet.
    None,
    /// The test passed.
    Passed,
    /// The test failed.
    Failed,
    /// The test was about to abort.
    Aborted,
    /// The run repeated a state, or would wait for ever.
    Endless,
    /// The run has used up its budget of steps.
    OverBudget,
    /// The run did something whose effect could not be undone, and needs a process of its own.
    Escaped,
}

/// What the runtime leaves to the rewinder's control. The rewinder finds it by its symbol, as a
/// pointer in the shared memory could be overwritten by any process of a test.
#[repr(C)]
pub struct Controls {
    /// How many steps the run may take before it calls `pause`. It is 0 outside a batch.
    pub fuel: AtomicU64,
    /// The address of an `extern "C" fn(Ending)` that hands over to the rewinder, or 0 outside a batch.
    pub pause: AtomicUsize,
    /// The first of the [`SLEEPERS`] flags that say which slots are skipped.
    pub asleep: AtomicPtr<bool>,
}

/// The shared-memory words in which one probe in the code records the program states it has seen.
#[derive(Clone, Copy)]
pub enum Record {
    /// How many variables the probe reads.
    Reads,
    /// Bit `i` is set if variable `i` was ever opaque. The last bit stands for all later ones too.
    Opaque,
    /// Bit `i` is set if variable `i` was ever read only in part. The last bit stands for all later
    /// ones too.
    Partial,
    /// How often the state probe ran. Counting stops at about the limit on distinct states.
    Hits,
    /// The first of the hashes of distinct states. Zero marks a free place.
    Hashes,
}

/// The layout of an operation that a control-flow instrumentation point (a mark) applies to two of
/// its function's local counters. It is a note, which logs, or a write. The list of all operations
/// starts with the positions of each mark's notes and writes, and one for the end.
///
/// A note logs the sum of its words, unless it has before; its operand links to its first entry.
/// A write sets its first word to the sum of its second and its operand.
#[derive(Clone, Copy)]
pub enum Operation {
    /// The indices of the two local counters that the operation uses, packed by [`Operation::on`].
    Words,
    /// For a logging operation, the link to its first log entry. For a write, the number that it
    /// adds.
    Operand,
    /// For a logging operation, a code for its latest value, which a loop mostly repeats.
    Latest,
}

/// The shared-memory words of an entry in the log that control-flow instrumentation writes.
#[derive(Clone, Copy)]
pub enum Entry {
    /// The position of the control-flow operation that made this log entry.
    Operation,
    /// The value that a control-flow instrumentation point logged.
    Value,
    /// The first of two links to other log entries of the same operation, which form a search tree.
    Links,
}

impl Operation {
    /// How many words of shared memory one operation of control-flow instrumentation takes.
    pub const WORDS: usize = Self::Latest as usize + 1;

    /// Packs the indices of two of a function's local counters into the value of [`Self::Words`].
    pub const fn on(words: [u32; 2]) -> u64 {
        words[0] as u64 | (words[1] as u64) << 32
    }

    /// Unpacks the indices of two of a function's local counters from the value of [`Self::Words`].
    pub const fn decode(words: u64) -> [usize; 2] {
        [words as u32 as usize, (words >> 32) as usize]
    }
}

impl Entry {
    /// How many words of shared memory an entry of the control-flow log takes.
    pub const WORDS: usize = Self::Links as usize + 2;
}

/// The most entries that control-flow instrumentation can log.
pub const LOG_ENTRIES: usize = 1 << 18;
/// The bit of a flag that says that its slot ran. In the flag of a switch between operators, bit `n`
/// from 1 to 7 says that its mutant `n` would have given another value.
pub const REACHED: u64 = 1;
/// The bits of a mutation site's flag that say that its condition was false, and that it was true.
pub const DECIDED: [u64; 2] = [1 << 8, 1 << 9];
/// The bit of a mutation site's flag that says that equal values would prove nothing: its operands
/// were not plain numbers, or its condition did more than give a value.
pub const NOT_COMPARED: u64 = 1 << 10;
/// The bit of a mutation site's flag that says that a mutant would have overflowed where the original
/// did. That is no other value, but the message of the panic, or the wrapped value, may differ.
pub const BOTH_OVERFLOWED: u64 = 1 << 11;
/// The bits of a mutation site's flag after which no run counts as equal to another.
pub const IN_DOUBT: u64 = NOT_COMPARED | BOTH_OVERFLOWED;
/// Word `n` of a switch's record holds the count of steps at which bit `n` of its flag was set.
pub const TIMED_BITS: usize = 10;
/// The word of a switch's record that counts the evaluations of its condition that gave no value.
pub const UNFINISHED: usize = TIMED_BITS;
/// The cap on states that makes a record long enough for a switch.
pub const SWITCH_CAP: u32 = (UNFINISHED + 1 - Record::Hashes as usize) as u32;
/// The binary operators whose results the runtime can compare, for weak mutation.
pub const OPERATORS: [&str; 16] = [
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=",
];

/// Only state probes and mutation sites numbered below this can be skipped once they have nothing
/// more to record.
pub const SLEEPERS: u32 = 1 << 16;
/// The index of the word at which the name of the test starts. Zeros pad the name.
pub const CASE: usize = Header::Status as usize + 1;
/// The length of the placeholder argument that a fork overwrites with the name of its test.
pub const CASE_BYTES: usize = 256;
/// The index of the word at which the name of the test's temporary folder starts.
pub const FOLDER: usize = CASE + CASE_BYTES / 8;
/// The length of the name of a test's temporary folder.
pub const FOLDER_BYTES: usize = 10;
/// The index of the word at which the names of the environment variables that were read start.
/// Zeros pad each name.
pub const VARIABLES: usize = FOLDER + FOLDER_BYTES.div_ceil(8);
/// How many words the name of an environment variable can take.
pub const VARIABLE_WORDS: usize = 8;
/// The most environment variables whose names are noted.
pub const MAX_VARIABLES: usize = 128;
/// The index of the word at which the bit set of entered functions starts. Function `n` is bit `n`
/// modulo the number of bits.
pub const ENTERED: usize = VARIABLES + MAX_VARIABLES * VARIABLE_WORDS;
/// How many words the bit set of entered functions takes.
pub const ENTERED_WORDS: usize = 16;
/// The most mutants that one test is run on in one process.
pub const MAX_ORDERS: usize = 1024;
/// The word index in shared memory of the flags that say which instrumentation points ran.
pub const FLAGS: usize = order(MAX_ORDERS);

/// The word index in shared memory of the request for the mutant run with this number in a batch.
pub const fn order(number: usize) -> usize {
    ENTERED + ENTERED_WORDS + number * (Order::Entered as usize + ENTERED_WORDS)
}

/// The word index in shared memory at which the probe numbered `slot` records its program states.
/// For `slot == slots`, that is where the operations of control-flow instrumentation start.
pub const fn record(slot: usize, slots: usize, cap: usize) -> usize {
    FLAGS + slots + slot * (Record::Hashes as usize + cap)
}
