//! The memory that `lab` shares with a test process, as 64-bit words.
//!
//! A header comes first, then the test, the entered functions, a batch of orders, one flag for each
//! slot, and one record for each slot. A slot is a probe or a switch, and its flag says that it ran.
//! Only probes have records.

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
    /// The size of the memory, in words.
    Words,
    /// Not zero until a process has become the fork server.
    ServerWanted,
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
    /// How many levels of a value are hashed.
    Depth,
    /// How many distinct hashes a record holds.
    Cap,
    /// A [`Reading`].
    Reading,
    /// Not zero if no slot may be put to sleep.
    Wakeful,
    /// Not zero if a fork takes its test from [`CASE`] and [`FOLDER`].
    IsCast,
    /// How many orders there are. With 0, libtest runs the test as always.
    Orders,
    /// How many of them have a verdict.
    Done,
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
    /// It was about to wait, with no time limit and no other thread to wake it.
    Deadlocked,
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

/// How much of the variables a probe looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// All that it can.
    Everything,
    /// No `Debug` impl runs, so none of the subject's code does.
    WithoutDebug,
    /// Every variable is opaque.
    Nothing,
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
    /// The first of the distinct hashes. Zero marks a free place.
    Hashes,
}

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
/// Where the entered functions start. Function `n` is bit `n` modulo the number of bits.
pub const ENTERED: usize = FOLDER + FOLDER_BYTES.div_ceil(8);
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

/// Where a slot's record starts. For `slot == slots`, that is the size of the memory.
pub const fn record(slot: usize, slots: usize, cap: usize) -> usize {
    FLAGS + slots + slot * (Record::Hashes as usize + cap)
}
