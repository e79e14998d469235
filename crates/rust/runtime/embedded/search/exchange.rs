//! The words through which `lab` has a worker call a function, and how each side waits.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The first words. Each side writes to a cache line of its own.
#[derive(Clone, Copy)]
pub enum Word {
    /// Counts the calls that were asked for.
    Request,
    /// Not zero while `lab` waits on the socket.
    LabSleeps,
    /// The position of the call in the driver's list.
    Call,
    /// Not zero if the calendar is to be set forward.
    IsLater,
    /// Not zero if no call may be made without the filter of system calls.
    NeedsFilter,
    /// Not zero if the request is for the driver to execute itself anew.
    Renews,
    /// Counts the calls that have ended.
    Reply = 8,
    /// Not zero while the worker waits on the socket.
    WorkerSleeps,
    /// An [`Ending`].
    Ending,
    /// The wait status of a worker that died.
    Status,
    /// The length of the output.
    OutputBytes,
    /// How many turns the trail has.
    Edges,
    /// Not zero if a worker has ended between two calls, by its own choice.
    HasRetired,
}

/// How a call ended.
#[derive(Clone, Copy)]
pub enum Ending {
    /// With the process.
    Died,
    /// The output is the `Debug` text of each value that was shown.
    Returned,
    /// The output is the file, the line and the message.
    Panicked,
    /// It panicked while its arguments were built.
    Refused,
    /// Its output does not fit.
    TooLong,
    /// It came to a function that must not run.
    Excluded,
    /// It was not made, as the filter of system calls could not be installed.
    Unfiltered,
}

/// How two operands are compared.
#[derive(Clone, Copy)]
pub enum Relation {
    /// All their parts count.
    Equal,
    /// The first parts that differ count.
    Order,
    /// The left one is to start with the right one.
    Prefix,
    /// It is to end with it.
    Suffix,
    /// It is to hold it.
    Part,
}

/// Where the input starts.
pub const INPUT: usize = 16;
/// Its most words.
pub const INPUT_WORDS: usize = 1 << 14;
/// Where the output starts.
pub const OUTPUT: usize = INPUT + INPUT_WORDS;
/// Its most bytes.
pub const OUTPUT_BYTES: usize = 1024;
/// Ends each text of the output. No text holds this byte.
pub const END_OF_TEXT: u8 = 0xff;
/// The text of a value that has no `Debug`.
pub const UNPRINTABLE: u8 = 0xfe;
/// Where the trail starts.
pub const EDGES: usize = OUTPUT + OUTPUT_BYTES / 8;
/// A turn is two slots in one word, how often it was taken, and two words of its least gap.
pub const EDGE_WORDS: usize = 4;
/// The most turns of a trail.
pub const MAX_EDGES: usize = 1 << 14;
/// The size of it all.
pub const WORDS: usize = EDGES + MAX_EDGES * EDGE_WORDS;
/// No slot. The turn into a routine comes from here.
pub const NOWHERE: u32 = u32::MAX;
/// Stands for the first slot of a turn whose gap is that of the pattern before the second.
pub const PATTERN: u32 = u32::MAX - 1;
/// Likewise, for the gap between the operands of a switch.
pub const OPERANDS: u32 = u32::MAX - 2;

/// A driver sends this byte once it is in its `main`. A ring is a zero.
const STARTED: u8 = 1;
/// Waking a process takes longer than most calls, so each side first spins for this long.
const SPIN: Duration = Duration::from_micros(80);
const MAX_CREDIT: u32 = 8;
/// After so many waits, spinning gets another chance.
const PROBATION: u32 = 512;

/// One end of the socket that wakes a side.
pub struct Wakeup {
    socket: UnixStream,
    /// Spinning stops where it does not pay, as when both sides share a core.
    credit: u32,
    waits: u32,
}

impl Wakeup {
    /// Takes one end of a pair of sockets.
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

    /// Waits for [`Self::announce_start`] on the other side.
    pub fn await_start(&mut self) -> io::Result<()> {
        let mut byte = [0];
        while byte != [STARTED] {
            self.socket.read_exact(&mut byte)?;
        }
        Ok(())
    }

    /// Sets the time limit of each wait.
    pub fn limit(&self, time: Duration) -> io::Result<()> {
        self.socket.set_read_timeout(Some(time))
    }

    /// `sleeps` is the word of this side.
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

    /// `sleeps` is the word of the other side.
    pub fn wake(&mut self, sleeps: &AtomicU64) -> io::Result<()> {
        match sleeps.load(SeqCst) != 0 && sleeps.swap(0, SeqCst) != 0 {
            true => self.socket.write_all(&[0]),
            false => Ok(()),
        }
    }
}
