//! What a test process gets, and the verdict on how it ends.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::{Activity, Policy, Program, Refusal, Sandbox};
use lab_producer::isolation::{Code, Isolation, Monitor, Permissions, TimeLimit};
use lab_runtime::layout::{CASE_BYTES, FOLDER_BYTES};
use serde::{Deserialize, Serialize};

use crate::build::{Harness, Test};
use crate::run::company::Company;
use crate::run::libtest;
use lab_producer::{Error, files};

const FILE_BYTES: u64 = 128 << 20;
/// What Rust gives a thread, unless `RUST_MIN_STACK` is set.
const STACK_BYTES: u64 = 2 << 20;
/// A run that meets a cap is repeated with so many times the room.
const WIDENING: u64 = 8;
/// The verdict stands in this many bytes at the end of the output.
const TAIL_BYTES: u64 = 256 << 10;
const FILE_TOO_LARGE: i32 = 25;
const NO_SPACE: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
/// A test that updates its snapshot accepts any mutant.
const UPDATING_SNAPSHOTS: [&str; 5] = [
    "INSTA_FORCE_PASS",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYCMD",
];
/// A backtrace costs more than most tests. With optional locks, `git status` would write.
const FIXED_VARIABLES: [(&str, &str); 3] = [
    ("RUST_BACKTRACE", "0"),
    ("INSTA_UPDATE", "no"),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

/// The output and the temporary folder of one test.
pub(crate) struct Enclosure<'a> {
    pub test: &'a Test,
    pub setup: Setup,
    /// Whether its process learns the test from the session.
    pub is_cast: bool,
    /// Whether it runs without instrumentation, and so with just the stack that it has under cargo.
    pub is_plain: bool,
    pub isolation: &'a Isolation,
    output: File,
    temporary: PathBuf,
}

/// How a test must be run to end as it does under `cargo test`.
#[derive(Clone, Default)]
pub(crate) struct Setup {
    pub company: Company,
    pub needs: Permissions,
    pub room: Room,
}

/// The caps that are widened.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Room {
    /// Instrumented frames are larger. With more stack, a pass does not prove that the plain code
    /// passes too.
    pub more_stack: bool,
    larger_files: bool,
    all_memory: bool,
}

/// The exit status of a test process, or the outcome if it was stopped.
pub(crate) type Ending = Result<ExitStatus, Outcome>;

pub(crate) struct Run {
    pub outcome: Outcome,
    pub time: Duration,
    pub activity: Activity,
    /// The end of what it printed.
    pub output: String,
    pub room: Room,
}

impl<'a> Enclosure<'a> {
    pub fn new(test: &'a Test, setup: Setup, isolation: &'a Isolation) -> Result<Self, Error> {
        Ok(Self {
            output: lab_process::anonymous_file().map_err(Error::file("run", &test.binary.path))?,
            temporary: isolation.temporary.join(folder_name(test)),
            is_cast: false,
            is_plain: false,
            test,
            setup,
            isolation,
        })
    }

    /// Turns to another test of the same binary.
    pub fn recast(&mut self, test: &'a Test, setup: Setup) {
        self.temporary.set_file_name(folder_name(test));
        (self.test, self.setup) = (test, setup);
    }

    /// Calls `attempt` until neither a refusal nor a cap of ours can have decided the outcome. What
    /// the unchanged code needs for that stays in the setup.
    pub fn run(
        &mut self,
        code: Code,
        mut attempt: impl FnMut(&Self, Policy) -> io::Result<(Ending, Activity)>,
    ) -> Result<Run, Error> {
        let is_confined = self.isolation.sees_runs() || self.isolation.can_allow_writes();
        if code == Code::Mutated && !is_confined {
            return Ok(Run::not_started(Outcome::Unmeasured));
        }
        let before = self.setup.clone();
        let run = loop {
            let run = self.run_once(code, &mut attempt)?;
            if run.outcome.is_kill() && (run.activity.wrote || run.found_no_space()) {
                self.isolation.check_free_space()?;
            }
            if code == Code::Unchanged && run.outcome.is_kill() && run.found_no_space() {
                // On a disk with much room, the message is the test's own.
                self.isolation.check_space_for(FILE_BYTES * WIDENING)?;
            }
            if run.room == self.setup.room {
                break run;
            }
            self.setup.room = run.room;
            self.setup.needs.is_alone |= run.room.all_memory;
        };
        if code == Code::Mutated {
            self.setup = before;
        }
        Ok(run)
    }

    /// Starts the clock of a run.
    pub fn watch(&self, clock: TimeLimit) -> Monitor {
        let is_alone = self.setup.room.all_memory;
        Monitor::new(
            clock,
            if is_alone {
                1
            } else {
                rayon::current_num_threads()
            },
        )
    }

    pub fn spawn(
        &self,
        policy: &Policy,
        descriptors: &[(BorrowedFd, RawFd)],
    ) -> io::Result<Sandbox> {
        let mut command = self.test.binary.command();
        if self.test.binary.harness == Harness::Libtest {
            let filtered = ["--test-threads=1", "--color=never", "--exact", "--"];
            match &self.setup.company {
                Company::None if self.is_cast => command.args(filtered).arg("_".repeat(CASE_BYTES)),
                Company::None => command.args(filtered).args(&self.test.cases),
                Company::After(earlier) => {
                    command.args(filtered).args(earlier).args(&self.test.cases)
                }
                Company::All => command.env("RUST_TEST_THREADS", "1"),
            };
        }
        let mut policy = Policy {
            file_bytes: FILE_BYTES,
            ..policy.clone()
        };
        if self.setup.room.larger_files {
            policy.file_bytes *= WIDENING;
        }
        if self.setup.room.more_stack {
            let asked = self.test.binary.launch.get("RUST_MIN_STACK");
            let usual = asked.and_then(|bytes| bytes.to_str()?.parse().ok());
            let wide = usual.unwrap_or(STACK_BYTES).saturating_mul(WIDENING);
            command.env("RUST_MIN_STACK", wide.to_string());
            policy.stack_factor = WIDENING;
        }
        command.envs(FIXED_VARIABLES).env("TMPDIR", &self.temporary);
        for name in UPDATING_SNAPSHOTS {
            command.env_remove(name);
        }
        Sandbox::spawn(
            Program::isolated(&command),
            &policy,
            [&self.output; 2],
            descriptors,
        )
    }

    /// The room of the result is that which the run should have had.
    fn run_once(
        &mut self,
        code: Code,
        attempt: &mut impl FnMut(&Self, Policy) -> io::Result<(Ending, Activity)>,
    ) -> Result<Run, Error> {
        let mut needs = self.setup.needs.clone();
        let ran = self.isolation.run(&mut needs, code, |policy| {
            self.clear()?;
            let started = Instant::now();
            let (ending, activity) = attempt(self, policy)?;
            Ok(((ending, started.elapsed()), activity))
        });
        self.setup.needs = needs;
        let failed = || Error::file("run", &self.test.binary.path);
        let explain = |cause: io::Error| cause.downcast().unwrap_or_else(failed());
        let ((ending, time), activity) = ran.map_err(explain)?;
        if activity.wrote {
            files::remove(&self.temporary)?;
        }
        let output = self.tail().map_err(failed())?;
        let signal = ending.ok().and_then(|status| status.signal());
        let (mut outcome, mut room) = (self.outcome(ending, &output), self.setup.room);
        if !activity.refusals.is_empty() {
            outcome = Outcome::Unmeasured;
        } else if outcome.is_kill() {
            room.more_stack |= !self.is_plain && output.contains("has overflowed its stack");
            room.larger_files |= signal == Some(FILE_TOO_LARGE) || output.contains("SIGXFSZ");
            room.all_memory |= ending == Err(Outcome::Memory);
        }
        Ok(Run {
            outcome,
            time,
            activity,
            output,
            room,
        })
    }

    /// Clears what the last run left.
    fn clear(&self) -> io::Result<()> {
        if !fs::read_dir(&self.temporary).is_ok_and(|mut entries| entries.next().is_none()) {
            files::remove(&self.temporary).map_err(io::Error::other)?;
            fs::create_dir_all(&self.temporary)?;
        }
        self.output.set_len(0)?;
        (&self.output).rewind()
    }

    /// The end of what the last run printed.
    pub fn tail(&self) -> io::Result<String> {
        let length = self.output.metadata()?.len();
        let mut tail = vec![0; length.min(TAIL_BYTES) as usize];
        let read = self
            .output
            .read_at(&mut tail, length.saturating_sub(TAIL_BYTES))?;
        Ok(String::from_utf8_lossy(&tail[..read]).into())
    }

    fn outcome(&self, ending: Ending, output: &str) -> Outcome {
        match (ending.map(|status| status.code()), self.test.binary.harness) {
            (Err(outcome), _) => outcome,
            (Ok(None), _) if output.contains("memory allocation of") => Outcome::Memory,
            // An exit code alone is no verdict, as the code under test may call `exit` itself.
            (Ok(Some(0)), Harness::Libtest) if output.contains("test result: ok.") => {
                Outcome::Passed
            }
            (Ok(Some(1..)), Harness::Libtest) if output.contains("test result: FAILED.") => {
                let failed = libtest::failures(output);
                let is_own = |name: &&str| self.test.cases.iter().any(|case| case == name);
                let is_alone = self.setup.company == Company::None;
                if is_alone || failed.is_empty() || failed.iter().any(is_own) {
                    Outcome::Failed
                } else {
                    Outcome::Passed
                }
            }
            (Ok(Some(code)), Harness::ExitCode { should_fail }) if (code != 0) == should_fail => {
                Outcome::Passed
            }
            (Ok(None), Harness::ExitCode { should_fail: true }) => Outcome::Passed,
            (Ok(Some(_)), Harness::ExitCode { .. }) => Outcome::Failed,
            _ => Outcome::Crashed,
        }
    }
}

impl Run {
    /// Why it is unmeasured, and how to have it measured. `None` if it was measured.
    pub fn obstacle(&self, isolation: &Isolation) -> Option<String> {
        (self.outcome == Outcome::Unmeasured).then(|| match self.activity.refusals.first() {
            Some(refusal) => isolation.explain(refusal),
            None => "a system call cannot be confined here; --unconfined allows it".into(),
        })
    }

    /// Names the path that it was not allowed to write, if there is one.
    pub fn denial(&self, test: &Test) -> Option<String> {
        match self.activity.refusals.first()? {
            Refusal::Write(path) => Some(format!(
                "{} was denied a write to {}",
                test.name,
                path.display()
            )),
            _ => None,
        }
    }

    pub fn not_started(outcome: Outcome) -> Self {
        Self {
            outcome,
            time: Duration::ZERO,
            activity: Activity::default(),
            output: String::new(),
            room: Room::default(),
        }
    }

    fn found_no_space(&self) -> bool {
        NO_SPACE.iter().any(|text| self.output.contains(text))
    }
}

/// Whether a test gets this variable from us or from cargo, whatever the user has set.
pub(crate) fn is_set_for_test(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    let fixed = FIXED_VARIABLES.map(|(name, _)| name);
    let others = ["TMPDIR", "PWD", "OUT_DIR", "CARGO", "LD_LIBRARY_PATH"];
    let families = [
        "CARGO_PKG_",
        "CARGO_MANIFEST_",
        "CARGO_BIN_EXE_",
        "RUSTDOC_DOCTEST_",
    ];
    [&fixed[..], &UPDATING_SNAPSHOTS, &others]
        .concat()
        .contains(&&*name)
        || families.iter().any(|start| name.starts_with(start))
}

/// Short, as the path of a socket in it must be.
pub(crate) fn folder_name(test: &Test) -> String {
    blake3::hash(test.name.as_bytes()).to_hex()[..FOLDER_BYTES].into()
}
