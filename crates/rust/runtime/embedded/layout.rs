//! The memory that `lab` shares with a test process, as 64-bit words.
//!
//! A header comes first, then the test, the variables that it read, the entered functions, a batch of orders, one flag for each
//! slot, one record for each slot, the program of the marks, and their log. A slot is a probe, a
//! mark or a switch. The flag of a probe or a switch says that it ran. Only probes have records.

/// The descriptor of the shared memory. Children inherit it, even with a cleared environment.
pub const MEMORY_FD: i32 = 198;
/// The descriptor of the socket on which the fork server takes orders.
pub const CONTROL_FD: i32 = 199;
/// The first word, which tells our memory from whatever else may be open at [`MEMORY_FD`].
pub const SIGNATURE: u64 = u64::from_le_bytes(*b"lab-run1");

/// The words of the header.
#[derive(Clone, Copy)]
pub enum Header {
    /// Holds [`SIGNATURE`].
    Signature,
    /// Not zero until the first process has joined.
    IsAwaited,
    /// Not zero if the first process becomes the fork server.
    IsServed,
    /// How many slots there are.
    Slots,
    /// The switch that is thrown.
    Site,
    /// The arm that it takes. With 0 no mutant is active, and switches set their flags.
    Choice,
    /// Calls and loop iterations so far.
    Steps,
    /// The run ends when it has taken more steps than this.
    Budget,
    /// After so many steps, a rewound run is watched for a state that repeats.
    Patience,
    /// The step at which that happens next.
    Alarm,
    /// The address of what watches. Its first word is a function that takes this address.
    Lookout,
    /// How many levels of a value are hashed.
    Depth,
    /// How many distinct hashes a record holds.
    Cap,
    /// Not zero if probes read no value.
    IsBlind,
    /// Not zero if no slot may be put to sleep.
    Wakeful,
    /// Not zero if a fork takes its test from [`CASE`] and [`FOLDER`].
    HasTestName,
    /// Not zero if the main thread of a fork is libtest's.
    IsLibtest,
    /// How many names of variables were to be noted, which may be more than there is room for.
    Variables,
    /// Not zero if a batch ends when a run reads a clock, a random number or its process id.
    IsSealed,
    /// How many orders there are. With 0, libtest runs the test as always.
    Orders,
    /// How many of them have a verdict.
    Done,
    /// Where the program starts, or 0 if there is none.
    Program,
    /// Where the log starts, or the exchange of a search.
    Log,
    /// How many entries were asked for, which may be more than there is room for.
    Logged,
    /// A [`Status`].
    Status,
}

/// How far the process of a batch has come.
#[derive(Clone, Copy)]
pub enum Status {
    /// No order has begun.
    Preparing,
    /// The orders are being run.
    Running,
    /// The first order without a verdict was about to abort.
    Aborted,
    /// The first order without a verdict came back to an earlier state, or would wait for ever.
    Endless,
}

/// The words of an order: one run of a batch.
#[derive(Clone, Copy)]
pub enum Order {
    /// For [`Header::Site`].
    Site,
    /// For [`Header::Choice`].
    Choice,
    /// Not zero if the test passed.
    Passed,
    /// From [`Header::Steps`].
    Steps,
    /// The first word of the functions that it entered.
    Entered,
}

/// The words of a record.
#[derive(Clone, Copy)]
pub enum Record {
    /// How many variables the probe reads.
    Reads,
    /// Bit `i` is set if variable `i` was ever opaque. The last bit stands for all later ones too.
    Opaque,
    /// Likewise, if a part of it was.
    Partial,
    /// How often the probe ran, up to the cap or a little more.
    Hits,
    /// The first of the distinct hashes. Zero marks a free place.
    Hashes,
}

/// What a mark does with two words of its frame. The program starts with the
/// positions of each slot's notes and of its writes, which follow them, and one for the end.
///
/// A note logs the sum of its words, unless it has before; its operand links to its first entry.
/// A write sets its first word to the sum of its second and its operand.
#[derive(Clone, Copy)]
pub enum Operation {
    /// Which two words of the frame.
    Words,
    /// A link or a number.
    Operand,
    /// Of a note: a link to the entry of its latest value, which a loop mostly repeats.
    Latest,
}

/// The words of an entry in the log.
#[derive(Clone, Copy)]
pub enum Entry {
    /// The position of the note in the program.
    Operation,
    /// What it noted.
    Value,
    /// The first of two links to other entries of that note.
    Links,
}

impl Operation {
    /// Its size.
    pub const WORDS: usize = Self::Latest as usize + 1;

    /// For [`Self::Words`].
    pub const fn on(words: [u32; 2]) -> u64 {
        words[0] as u64 | (words[1] as u64) << 32
    }

    /// The inverse of [`Self::on`].
    pub const fn decode(words: u64) -> [usize; 2] {
        [words as u32 as usize, (words >> 32) as usize]
    }
}

impl Entry {
    /// Its size.
    pub const WORDS: usize = Self::Links as usize + 2;
}

/// The most entries in the log.
pub const LOG_ENTRIES: usize = 1 << 18;
/// Bit 0 of a switch's flag says that it ran, and bit `n` that arm `n` would have given another
/// value. This bit says that its operands were no plain numbers.
pub const NOT_COMPARED: u64 = 1 << 63;
/// These say that its condition was false, and that it was true.
pub const DECIDED: [u64; 2] = [1 << 61, 1 << 62];
/// The operators whose values a switch can compare.
pub const OPERATORS: [&str; 16] = [
    "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=",
];

/// The slots below this can be put to sleep.
pub const SLEEPERS: u32 = 1 << 16;
/// Where the name of the test starts. Zeros fill it up.
pub const CASE: usize = Header::Status as usize + 1;
/// How long the argument is that it replaces.
pub const CASE_BYTES: usize = 256;
/// Where the name of the test's temporary folder starts.
pub const FOLDER: usize = CASE + CASE_BYTES / 8;
/// How long that is.
pub const FOLDER_BYTES: usize = 10;
/// Where the names of the variables start that were read. Zeros fill each up.
pub const VARIABLES: usize = FOLDER + FOLDER_BYTES.div_ceil(8);
/// How many words the name of a variable can take.
pub const VARIABLE_WORDS: usize = 8;
/// The most names of variables.
pub const MAX_VARIABLES: usize = 128;
/// Where the entered functions start. Function `n` is bit `n` modulo the number of bits.
pub const ENTERED: usize = VARIABLES + MAX_VARIABLES * VARIABLE_WORDS;
/// How many words they take.
pub const ENTERED_WORDS: usize = 16;
/// The most orders in a batch.
pub const MAX_ORDERS: usize = 1024;
/// Where the flags start.
pub const FLAGS: usize = order(MAX_ORDERS);

/// Where an order starts.
pub const fn order(number: usize) -> usize {
    ENTERED + ENTERED_WORDS + number * (Order::Entered as usize + ENTERED_WORDS)
}

/// Where a slot's record starts. For `slot == slots`, that is where the program starts.
pub const fn record(slot: usize, slots: usize, cap: usize) -> usize {
    FLAGS + slots + slot * (Record::Hashes as usize + cap)
}
