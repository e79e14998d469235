//! The memory that `lab` shares with a test process, as 64-bit words.
//!
//! In order, it holds: a header, the name of the test, the environment variables that the test read,
//! the functions that it entered, a batch of orders, one flag for each slot, one record for each
//! slot, the program of the marks, and their log.
//!
//! A *slot* numbers a place in the instrumented code: a *probe* (it records states), a *mark* (it
//! follows the flow of control) or a *switch* (it selects a mutant). The flag of a probe or a switch
//! says that it ran. Only probes have records. An *order* asks the rewinder for one run.

/// The descriptor of the shared memory. Children inherit it, even with a cleared environment.
pub const MEMORY_FD: i32 = 198;
/// The descriptor of the socket on which `lab` asks the fork server for runs.
pub const CONTROL_FD: i32 = 199;
/// The first word, which tells our memory from whatever else may be open at [`MEMORY_FD`].
pub const SIGNATURE: u64 = u64::from_le_bytes(*b"lab-run1");

/// The first words of the memory that `lab` shares with a test process.
#[derive(Clone, Copy)]
pub enum Header {
    /// Holds [`SIGNATURE`].
    Signature,
    /// Not zero until the first process has mapped the shared memory.
    IsAwaited,
    /// Not zero if the first process becomes the fork server.
    IsServed,
    /// How many probes, marks and switches the instrumented code has.
    Slots,
    /// The slot of the switch whose mutant is active.
    Site,
    /// The arm that the switch at [`Self::Site`] takes. With 0 no mutant is active, and switches
    /// set their flags.
    Choice,
    /// How many calls and loop iterations the run has made so far.
    Steps,
    /// The run ends when it has taken more steps than this.
    Budget,
    /// After so many steps, a rewound run is watched for a state that repeats.
    Patience,
    /// The step from which the runtime next calls the rewinder's cycle detector.
    Alarm,
    /// How many levels of a value are hashed.
    Depth,
    /// How many distinct states a probe records at most.
    Cap,
    /// Not zero if probes read no value.
    IsBlind,
    /// Not zero if instrumented code must not skip any probe or switch, even one that is done.
    Wakeful,
    /// Not zero if a fork takes the name of its test from [`CASE`], and its temporary folder from
    /// [`FOLDER`].
    HasTestName,
    /// Not zero if libtest runs on the main thread of a fork, and the test on another.
    IsLibtest,
    /// How many environment variables the test has read, which may be more than there is room for.
    Variables,
    /// Not zero if a batch ends when a run reads a clock, a random number or its process id.
    IsSealed,
    /// How many runs the rewinder is to make in one process. With 0, libtest runs the test as
    /// always.
    Orders,
    /// How many runs of the batch have a verdict.
    Done,
    /// The index of the word at which the program of the marks starts, or 0 if marks do nothing.
    Program,
    /// The index of the word at which the log of the marks starts, or the exchange of a search.
    Log,
    /// How many entries the marks have logged, which may be more than there is room for.
    Logged,
    /// How far the batch has come, as a [`Status`].
    Status,
}

/// How far the process of a batch has come.
#[derive(Clone, Copy)]
pub enum Status {
    /// No run of the batch has begun.
    Preparing,
    /// The runs of the batch are being made.
    Running,
    /// The first run without a verdict was about to abort.
    Aborted,
    /// The first run without a verdict came back to an earlier state, or would wait for ever.
    Endless,
}

/// The words of an order, which asks the rewinder for one run of a batch and takes its result.
#[derive(Clone, Copy)]
pub enum Order {
    /// The slot of the switch whose mutant is active in this run.
    Site,
    /// The arm that the mutant's switch takes in this run.
    Choice,
    /// Not zero if the test passed.
    Passed,
    /// How many calls and loop iterations the run made.
    Steps,
    /// The first word of the bit set of functions that the run entered.
    Entered,
}

/// The words in which one probe records the states that it has seen.
#[derive(Clone, Copy)]
pub enum Record {
    /// How many variables the probe reads.
    Reads,
    /// Bit `i` is set if variable `i` was ever opaque. The last bit stands for all later ones too.
    Opaque,
    /// Bit `i` is set if variable `i` was ever read only in part. The last bit stands for all later
    /// ones too.
    Partial,
    /// How often the probe ran, up to the cap or a little more.
    Hits,
    /// The first of the hashes of distinct states. Zero marks a free place.
    Hashes,
}

/// The words of an operation, which a mark applies to two words of its function's frame. The
/// program of all marks starts with the positions of each slot's notes and of its writes, which follow
/// them, and one for the end.
///
/// A note logs the sum of its words, unless it has before; its operand links to its first entry.
/// A write sets its first word to the sum of its second and its operand.
#[derive(Clone, Copy)]
pub enum Operation {
    /// The indices of the two words of the frame, as [`Operation::on`] packs them.
    Words,
    /// For a note, the link to its first entry in the log. For a write, the number that it adds.
    Operand,
    /// For a note, a link to the log entry of its latest value, which a loop mostly repeats.
    Latest,
}

/// The words of an entry in the log of the marks.
#[derive(Clone, Copy)]
pub enum Entry {
    /// The position in the program of the note that made this entry.
    Operation,
    /// The value that the note logged.
    Value,
    /// The first of two links to other entries of the same note.
    Links,
}

impl Operation {
    /// How many words an operation takes.
    pub const WORDS: usize = Self::Latest as usize + 1;

    /// Packs the indices of two words of a frame into the value of [`Self::Words`].
    pub const fn on(words: [u32; 2]) -> u64 {
        words[0] as u64 | (words[1] as u64) << 32
    }

    /// Unpacks the indices of two words of a frame from the value of [`Self::Words`].
    pub const fn decode(words: u64) -> [usize; 2] {
        [words as u32 as usize, (words >> 32) as usize]
    }
}

impl Entry {
    /// How many words an entry of the log takes.
    pub const WORDS: usize = Self::Links as usize + 2;
}

/// The most entries that the log of the marks can hold.
pub const LOG_ENTRIES: usize = 1 << 18;
/// The bit of a switch's flag that says that its operands were not plain numbers. Bit 0 says that
/// the switch ran, and bit `n` that arm `n` would have given another value.
pub const NOT_COMPARED: u64 = 1 << 63;
/// The bits of a switch's flag that say that its condition was false, and that it was true.
pub const DECIDED: [u64; 2] = [1 << 61, 1 << 62];
/// The operators whose values a switch can compare.
pub const OPERATORS: [&str; 16] = [
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=",
];

/// Instrumented code can skip a probe or a switch that is done if its slot is below this number.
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
/// The most runs that the rewinder makes in one batch.
pub const MAX_ORDERS: usize = 1024;
/// The index of the word at which the flags of the slots start.
pub const FLAGS: usize = order(MAX_ORDERS);

/// The index of the word at which the order with this number starts.
pub const fn order(number: usize) -> usize {
    ENTERED + ENTERED_WORDS + number * (Order::Entered as usize + ENTERED_WORDS)
}

/// The index of the word at which a slot's record starts. For `slot == slots`, that is where the
/// program of the marks starts.
pub const fn record(slot: usize, slots: usize, cap: usize) -> usize {
    FLAGS + slots + slot * (Record::Hashes as usize + cap)
}
