//! Runs one test again and again, each time in a fresh fork, and judges how it ends.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::{Child, Sandbox, SharedMemory};
use lab_runtime::layout::{self, Header, Record};

use crate::Error;
use crate::pool::Test;

const MEMORY_BYTES: u64 = 768 << 20;
const FILE_BYTES: u64 = 128 << 20;
/// A test that needs more than the caps on the unchanged code gets this many times as much.
const ROOMY: u64 = 8;
/// How a test reports a thread that cannot start, or memory that it cannot have.
const OUT_OF_ROOM: [&str; 3] = ["temporarily unavailable", "Cannot allocate", "AllocError"];
/// Eight times the default, as instrumented frames are larger.
const STACK_BYTES: u64 = 16 << 20;
/// The verdict stands in this many bytes at the end of the output.
const TAIL_BYTES: u64 = 4096;

pub(crate) struct Runner<'a> {
    test: &'a Test,
    memory: SharedMemory,
    slots: usize,
    cap: usize,
    /// Whether the caps are raised.
    pub is_roomy: bool,
    server: Option<Server>,
}

pub(crate) struct Run {
    pub outcome: Outcome,
    pub steps: u64,
    pub time: Duration,
    may_have_hit_cap: bool,
}

/// What a probe recorded.
#[derive(PartialEq, Eq)]
pub(crate) struct Recorded {
    pub reads: u64,
    pub opaque: u64,
    pub partial: u64,
    pub hashes: Vec<u64>,
}

struct Server {
    child: Child,
    control: UnixStream,
    output: File,
}

impl<'a> Runner<'a> {
    /// `cap` is the number of hashes that each slot can hold.
    pub fn new(test: &'a Test, slots: u32, cap: u32) -> Result<Self, Error> {
        let (slots, cap) = (slots as usize, cap as usize);
        let words = layout::record(slots, slots, cap);
        let runner = Self {
            memory: SharedMemory::new(words).map_err(Error::file("run", &test.binary.path))?,
            test,
            slots,
            cap,
            is_roomy: false,
            server: None,
        };
        runner.set(Header::Signature, layout::SIGNATURE);
        runner.set(Header::Words, words as u64);
        runner.set(Header::Slots, slots as u64);
        runner.set(Header::Cap, cap as u64);
        runner.set(Header::Budget, u64::MAX);
        Ok(runner)
    }

    pub fn set(&self, word: Header, value: u64) {
        self.memory.words()[word as usize].store(value, Relaxed);
    }

    /// Runs the unchanged code in a new process, so that even its addresses are new.
    pub fn run_unchanged(&mut self) -> Result<Run, Error> {
        loop {
            for slot in self.flagged() {
                let flag = &self.memory.words()[layout::FLAGS + slot as usize];
                (self.record(slot).iter().chain([flag])).for_each(|it| it.store(0, Relaxed));
            }
            self.server = None;
            let run = self.run(self.test.clock)?;
            if self.is_roomy || !run.may_have_hit_cap {
                return Ok(run);
            }
            self.is_roomy = true;
        }
    }

    pub fn run(&mut self, clock: Duration) -> Result<Run, Error> {
        self.try_run(clock)
            .map_err(Error::file("run", &self.test.binary.path))
    }

    /// The slots that ran, sorted.
    pub fn flagged(&self) -> Vec<u32> {
        let flags = &self.memory.words()[layout::FLAGS..][..self.slots];
        (0..self.slots as u32)
            .filter(|&slot| flags[slot as usize].load(Relaxed) != 0)
            .collect()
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

    fn record(&self, slot: u32) -> &[std::sync::atomic::AtomicU64] {
        let start = |slot: u32| layout::record(slot as usize, self.slots, self.cap);
        &self.memory.words()[start(slot)..start(slot + 1)]
    }

    fn get(&self, word: Header) -> u64 {
        self.memory.words()[word as usize].load(Relaxed)
    }

    fn try_run(&mut self, clock: Duration) -> io::Result<Run> {
        let mut server = self.server.take().map_or_else(|| self.start(), Ok)?;
        server.output.set_len(0)?;
        server.output.rewind()?;
        server.control.set_read_timeout(Some(clock))?;
        self.set(Header::Steps, 0);
        let started = Instant::now();
        let mut answer = [0; 5];
        let exchange =
            (server.control.write_all(&[1])).and_then(|()| server.control.read_exact(&mut answer));
        let (time, steps) = (started.elapsed(), self.get(Header::Steps));
        let [status @ .., left_strays] = answer;
        let tail = server.tail()?;
        let outcome = match &exchange {
            _ if steps > self.get(Header::Budget) => Outcome::Timeout,
            Ok(()) => self.judge(ExitStatus::from_raw(i32::from_ne_bytes(status)), &tail),
            Err(it) if matches!(it.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Outcome::Timeout
            }
            Err(_) if self.get(Header::ServerWanted) != 0 => {
                return Err(io::Error::other(
                    "the test binary ended before lab's runtime started",
                ));
            }
            Err(_) => Outcome::Crashed,
        };
        if exchange.is_ok() && left_strays == 0 {
            self.server = Some(server);
        } else {
            server.child.end_descendants();
        }
        let may_have_hit_cap = match outcome {
            Outcome::Memory | Outcome::Crashed => true,
            Outcome::Failed => OUT_OF_ROOM.iter().any(|it| tail.contains(it)),
            Outcome::Passed | Outcome::Timeout => false,
        };
        Ok(Run {
            outcome,
            steps,
            time,
            may_have_hit_cap,
        })
    }

    fn start(&self) -> io::Result<Server> {
        let (control, theirs) = UnixStream::pair()?;
        let output = lab_process::anonymous_file()?;
        let mut command = self.test.binary.command();
        if self.test.binary.has_harness {
            command.args(["--test-threads=1", "--color=never", "--exact", "--"]);
            command.args(&self.test.cases);
        }
        if std::env::var_os("RUST_MIN_STACK").is_none() {
            command.env("RUST_MIN_STACK", STACK_BYTES.to_string());
        }
        // A backtrace costs more than most tests, and a mutant must not rewrite a snapshot.
        command
            .env("RUST_BACKTRACE", "0")
            .env("INSTA_UPDATE", "no")
            .env_remove("UPDATE_EXPECT");
        command
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        self.set(Header::ServerWanted, 1);
        let scale = if self.is_roomy { ROOMY } else { 1 };
        let sandbox = Sandbox {
            memory: MEMORY_BYTES * scale,
            file_size: FILE_BYTES * scale,
            descriptors: [
                (self.memory.as_fd(), layout::MEMORY_FD),
                (theirs.as_fd(), layout::CONTROL_FD),
            ],
        };
        Ok(Server {
            child: sandbox.spawn(command)?,
            control,
            output,
        })
    }

    /// An exit code alone is no verdict, as the code under test may call `exit` itself.
    fn judge(&self, status: ExitStatus, tail: &str) -> Outcome {
        let says = |text| !self.test.binary.has_harness || tail.contains(text);
        match status.code() {
            Some(0) if says("test result: ok.") => Outcome::Passed,
            Some(1..) if says("test result: FAILED.") => Outcome::Failed,
            None if tail.contains("memory allocation of") => Outcome::Memory,
            _ => Outcome::Crashed,
        }
    }
}

impl Server {
    fn tail(&self) -> io::Result<String> {
        let length = self.output.metadata()?.len();
        let mut tail = vec![0; length.min(TAIL_BYTES) as usize];
        let read = self
            .output
            .read_at(&mut tail, length.saturating_sub(TAIL_BYTES))?;
        Ok(String::from_utf8_lossy(&tail[..read]).into())
    }
}
