//! The words through which `lab` has a worker call a function, and how each side waits.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The header of the memory that `lab` shares with a worker process of test generation. Each side
/// writes to a cache line of its own.
#[derive(Clone, Copy)]
pub enum Word {
    /// Counts the calls of functions under test that `lab` has asked the worker process for.
    Request,
    /// Not zero while `lab` waits on the socket.
    LabSleeps,
    /// The index of the function under test that the worker process is to call.
    Call,
    /// Not zero if the function under test is to see the wall clock set forward.
    IsLater,
    /// Not zero if no function under test may be called without a seccomp filter.
    NeedsFilter,
    /// Not zero if the program that calls the functions under test is to execute itself anew.
    Renews,
    /// Counts the calls of functions under test that the worker process has finished.
    Reply = 8,
    /// Not zero while the worker waits on the socket.
    WorkerSleeps,
    /// How the latest call ended, as an [`Ending`].
    Ending,
    /// The wait status of a worker that died.
    Status,
    /// The length of the call's output, in bytes.
    OutputBytes,
    /// How many distinct control-flow edges the call of the function under test took.
    Edges,
    /// Not zero if a worker has ended between two calls, by its own choice.
    HasRetired,
}

/// How a call of a function under test ended, during test generation.
#[derive(Clone, Copy)]
pub enum Ending {
    /// The worker's process ended during the call.
    Died,
    /// The call returned. The output is the `Debug` text of each value that was shown.
    Returned,
    /// The call panicked. The output is the file, the line and the message.
    Panicked,
    /// Building the arguments for the function under test panicked.
    Refused,
    /// The output of the call does not fit into [`OUTPUT_BYTES`].
    TooLong,
    /// The call reached a function that is excluded from test generation and must not run.
    Excluded,
    /// The call was not made, as the filter of system calls could not be installed.
    Unfiltered,
}

/// The kind of a comparison, which decides how its branch distance is measured.
#[derive(Clone, Copy)]
pub enum Relation {
    /// A test for equality, in which all parts of the operands count.
    Equal,
    /// A test of order, in which only the first parts that differ count.
    Order,
    /// A test of whether the left operand starts with the right one.
    Prefix,
    /// A test of whether the left operand ends with the right one.
    Suffix,
    /// A test of whether the left operand contains the right one.
    Part,
}

/// The word index in shared memory of the encoded arguments for the function under test.
pub const INPUT: usize = 16;
/// The most 64-bit words that the encoded arguments for a function under test can take.
pub const INPUT_WORDS: usize = 1 << 14;
/// The word index in shared memory of the printed results of the function under test.
pub const OUTPUT: usize = INPUT + INPUT_WORDS;
/// The most bytes that the printed results of a function under test can take.
pub const OUTPUT_BYTES: usize = 1024;
/// The byte that ends each text in the output of a call. UTF-8 never holds it.
pub const END_OF_TEXT: u8 = 0xff;
/// The byte that stands in the output for a value that has no `Debug`.
pub const UNPRINTABLE: u8 = 0xfe;
/// The word index in shared memory of the control-flow edges that the function under test took.
pub const EDGES: usize = OUTPUT + OUTPUT_BYTES / 8;
/// The size of a control-flow edge in shared memory: one word for its two ends, one for how often
/// it was taken, and two for its least branch distance.
pub const EDGE_WORDS: usize = 4;
/// The most distinct control-flow edges that are recorded for one call of a function under test.
pub const MAX_EDGES: usize = 1 << 14;
/// How many words `lab` and a search worker share.
pub const WORDS: usize = EDGES + MAX_EDGES * EDGE_WORDS;
/// Stands for no instrumentation point, as at the start of a function's first control-flow edge.
pub const NOWHERE: u32 = u32::MAX;
/// As the start of a control-flow edge, says that the branch distance is to the `match` pattern
/// that leads to the edge's end.
pub const PATTERN: u32 = u32::MAX - 1;
/// As the start of a control-flow edge, says that the distance is between the operands of the
/// mutation site at the edge's end.
pub const OPERANDS: u32 = u32::MAX - 2;

/// The byte that a driver sends once it is in its `main`. A wake-up is a zero.
const STARTED: u8 = 1;
/// Waking a process takes longer than most calls, so each side first spins for this long.
const SPIN: Duration = Duration::from_micros(80);
const MAX_CREDIT: u32 = 8;
/// After so many waits, a side that has given up spinning tries it again.
const PROBATION: u32 = 512;

/// One end of the socket by which `lab` and a search worker wake each other.
pub struct Wakeup {
    socket: UnixStream,
    /// How many more spins may fail. Spinning stops where it does not pay, as when both sides share
    /// a core.
    credit: u32,
    waits: u32,
}

impl Wakeup {
    /// Wraps one end of the socket pair by which `lab` and a worker process wake each other.
    pub fn new(socket: UnixStream) -> Self {
        Self {
            socket,
            credit: MAX_CREDIT,
            waits: 0,
        }
    }

    /// Tells `lab` that the code before `main` has run.
    pub fn announce_start(&mut self) -> io::Result<()> {
        self.socket.write_all(&[STARTED])
    }

    /// Waits until the process at the socket's other end has reached its `main`.
    pub fn await_start(&mut self) -> io::Result<()> {
        let mut byte = [0];
        while byte != [STARTED] {
            self.socket.read_exact(&mut byte)?;
        }
        Ok(())
    }

    /// Sets how long a wait for the process at the socket's other end may block.
    pub fn limit(&self, time: Duration) -> io::Result<()> {
        self.socket.set_read_timeout(Some(time))
    }

    /// Spins and then blocks until `is_ready` holds. `sleeps` is the shared word that tells the
    /// other side that this one is blocked.
    pub fn wait(&mut self, sleeps: &AtomicU64, is_ready: impl Fn() -> bool) -> io::Result<()> {
        self.waits = (self.waits + 1) % PROBATION;
        if self.waits == 0 {
            self.credit = self.credit.max(MAX_CREDIT / 2);
        }
        let start = Instant::now();
        while self.credit > 0 && start.elapsed() < SPIN {
            if (0..32).any(|_| is_ready()) {
                self.credit = MAX_CREDIT.min(self.credit + 1);
                return Ok(());
            }
        }
        self.credit = self.credit.saturating_sub(1);
        loop {
            sleeps.store(1, SeqCst);
            if is_ready() {
                sleeps.store(0, SeqCst);
                return Ok(());
            }
            self.socket.read_exact(&mut [0])?;
        }
    }

    /// Wakes the other side, if its shared word `sleeps` says that it is blocked.
    pub fn wake(&mut self, sleeps: &AtomicU64) -> io::Result<()> {
        if sleeps.load(SeqCst) != 0 && sleeps.swap(0, SeqCst) != 0 {
            self.socket.write_all(&[0])?;
        }
        Ok(())
    }
}
