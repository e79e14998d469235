//! Starts the process of a test, and judges how it ended.

use std::cell::Cell;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Seek};
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::time::Instant;

use lab_model::Outcome;
use lab_process::{Activity, Policy, Program, Refusal, Sandbox};
use lab_producer::isolation::{Code, IsNeedless, Isolation, Monitor, Pace, TimeLimit};
use lab_producer::{Error, files};
use lab_runtime::layout::CASE_BYTES;
use tracing::debug;

use crate::build::{Harness, Test};
use crate::run::result::TestRun;
use crate::run::setup::{Neighbours, Setup};
use crate::run::temporary::FolderName;
use crate::run::{library_path, libtest};

/// The size of the largest file that a test may write, until that cap is widened.
const FILE_BYTES: u64 = 128 << 20;
/// The stack that Rust gives a thread, unless `RUST_MIN_STACK` is set.
const STACK_BYTES: u64 = 2 << 20;
/// A run that hits the cap on stack or file size is repeated with this many times as much.
const WIDENING: u64 = 8;
/// How much of the end of a test's output is searched for the verdict.
const TAIL_BYTES: u64 = 256 << 10;
const SIGXFSZ: i32 = 25;
const NO_SPACE: [&str; 2] = ["No space left on device", "Disk quota exceeded"];
/// Environment variables that tests do not get, as one that updates its snapshot
/// accepts any mutant.
const UPDATING_SNAPSHOTS: [&str; 5] = [
    "INSTA_FORCE_PASS",
    "UPDATE_EXPECT",
    "UPDATE_GOLDENFILES",
    "SNAPSHOTS",
    "TRYCMD",
];
/// Environment variables that every test gets. A backtrace costs more than most tests, and with
/// optional locks `git status` would write.
const FIXED_VARIABLES: [(&str, &str); 3] = [
    ("RUST_BACKTRACE", "0"),
    ("INSTA_UPDATE", "no"),
    ("GIT_OPTIONAL_LOCKS", "0"),
];

/// Starts the processes of one test, and owns their output file and their temporary folder.
pub(crate) struct TestProcess<'a> {
    pub test: &'a Test,
    pub setup: Setup,
    /// Whether the process reads the name of its test from shared memory, not from its arguments.
    pub is_retargetable: bool,
    pub isolation: &'a Isolation,
    /// Lets a run be stopped, as unmeasured, once its result is no longer wanted.
    pub is_needless: Option<IsNeedless>,
    /// Whether the binary is instrumented. If not, a test gets only the stack that it
    /// has under cargo.
    is_instrumented: bool,
    output: File,
    /// The name of the temporary folder of the present or last run.
    folder_name: String,
    last_pace: Cell<Pace>,
}

/// The exit status of a test process, or the outcome if lab stopped it.
pub(crate) type Ending = Result<ExitStatus, Outcome>;

impl<'a> TestProcess<'a> {
    pub fn new(test: &'a Test, setup: Setup, isolation: &'a Isolation) -> Result<Self, Error> {
        Ok(Self {
            output: lab_process::anonymous_file().map_err(Error::file("run", &test.binary.path))?,
            folder_name: FolderName::first(test),
            last_pace: Cell::default(),
            is_needless: None,
            is_retargetable: false,
            is_instrumented: true,
            test,
            setup,
            isolation,
        })
    }

    /// Makes later runs execute another test of the same binary.
    pub fn retarget(&mut self, test: &'a Test, setup: Setup) {
        self.folder_name = FolderName::first(test);
        self.last_pace.take();
        self.is_needless = None;
        (self.test, self.setup) = (test, setup);
    }

    /// Runs the test in a new process that shares no memory with lab.
    pub fn run_plain(&mut self, code: Code, limit: TimeLimit) -> Result<TestRun, Error> {
        self.is_instrumented = false;
        self.run_new(code, limit, &[])
    }

    /// Runs the test in a new process that inherits these descriptors.
    pub fn run_new(
        &mut self,
        code: Code,
        limit: TimeLimit,
        descriptors: &[(BorrowedFd, RawFd)],
    ) -> Result<TestRun, Error> {
        self.run(code, |process, policy| {
            let mut sandbox = process.spawn(&policy, descriptors)?;
            let mut monitor = process.monitor(limit);
            let ending = monitor.wait(&mut sandbox)?;
            process.note_pace(monitor, &mut sandbox);
            Ok((ending, sandbox.finish()?))
        })
    }

    /// Calls `attempt`, which runs the test once, until neither the sandbox nor a limit
    /// on stack, file size or memory can have decided the outcome. Limits raised for
    /// the unchanged code stay raised.
    pub fn run(
        &mut self,
        code: Code,
        mut attempt: impl FnMut(&Self, Policy) -> io::Result<(Ending, Activity)>,
    ) -> Result<TestRun, Error> {
        if !self.test.runs() {
            return Ok(TestRun::not_started(Outcome::Passed));
        }
        let is_confined = self.isolation.sees_runs() || self.isolation.can_allow_writes();
        if code == Code::Mutated && !is_confined {
            return Ok(TestRun::not_started(Outcome::Unmeasured));
        }
        let before = self.setup.clone();
        let run = loop {
            let run = self.run_once(code, &mut attempt)?;
            if self.setup.skips_library_path && library_path::is_needed(self.test, &run.activity) {
                debug!(
                    test = self.test.name,
                    "a run needs its library path, and is repeated"
                );
                self.setup.skips_library_path = false;
                continue;
            }
            if run.outcome.is_kill() {
                let found_no_space = NO_SPACE.iter().any(|text| run.output.contains(text));
                if run.activity.wrote || found_no_space {
                    self.isolation.check_free_space()?;
                }
                if code == Code::Unchanged && found_no_space {
                    // On a disk with much room, the message is the test's own.
                    self.isolation.check_space_for(FILE_BYTES * WIDENING)?;
                }
            }
            if run.caps == self.setup.caps {
                break run;
            }
            debug!(test = self.test.name, ?code, widened = ?run.caps, "a run hit a cap, and is repeated");
            self.setup.caps = run.caps;
            self.setup.permissions.is_alone |= run.caps.memory;
        };
        if code == Code::Mutated {
            self.setup = before;
        } else if run.outcome == Outcome::Passed {
            self.setup.pace = Some(run.pace);
        }
        Ok(run)
    }

    /// Starts timing a run of the test, which gets its share of the machine's memory.
    pub fn monitor(&self, limit: TimeLimit) -> Monitor {
        let threads = rayon::current_num_threads();
        let mut monitor = Monitor::new(limit, if self.setup.caps.memory { 1 } else { threads });
        monitor.finds_deadlocks = self.isolation.finds_deadlocks;
        monitor.expected = self.setup.pace;
        monitor.is_needless = self.is_needless.clone();
        monitor
    }

    /// Keeps how the run that has just ended in this sandbox spent its time.
    pub fn note_pace(&self, monitor: Monitor, sandbox: &mut Sandbox) {
        self.last_pace.set(monitor.pace(sandbox));
    }

    pub fn last_pace(&self) -> Pace {
        self.last_pace.get()
    }

    pub fn folder_name(&self) -> &str {
        &self.folder_name
    }

    /// The temporary folder of the present or last run.
    pub fn temporary(&self) -> PathBuf {
        self.isolation.temporary.join(&self.folder_name)
    }

    pub fn spawn(
        &self,
        policy: &Policy,
        descriptors: &[(BorrowedFd, RawFd)],
    ) -> io::Result<Sandbox> {
        let Test { binary, cases, .. } = self.test;
        let mut command = binary.command();
        if binary.harness == Harness::Libtest {
            let filtered = ["--test-threads=1", "--color=never", "--exact", "--"];
            match &self.setup.neighbours {
                Neighbours::None if self.is_retargetable => {
                    command.args(filtered).arg("_".repeat(CASE_BYTES))
                }
                Neighbours::None => command.args(filtered).args(cases),
                Neighbours::Earlier(earlier) => command.args(filtered).args(earlier).args(cases),
                Neighbours::All => command.env("RUST_TEST_THREADS", "1"),
            };
        }
        let mut policy = policy.clone();
        policy.file_bytes = FILE_BYTES;
        if self.setup.caps.file_size {
            policy.file_bytes *= WIDENING;
        }
        if self.setup.caps.stack {
            let asked = binary.launch.get("RUST_MIN_STACK");
            let usual = asked.and_then(|bytes| bytes.to_str()?.parse().ok());
            let wide = usual.unwrap_or(STACK_BYTES).saturating_mul(WIDENING);
            command.env("RUST_MIN_STACK", wide.to_string());
            policy.stack_factor = WIDENING;
        }
        command
            .envs(FIXED_VARIABLES)
            .env("TMPDIR", self.temporary());
        for name in UPDATING_SNAPSHOTS {
            command.env_remove(name);
        }
        if self.setup.skips_library_path {
            command.env_remove(library_path::VARIABLE);
        }
        let program = Program::isolated(&command);
        Sandbox::spawn(program, &policy, [&self.output; 2], descriptors)
    }

    /// Runs the test under its present resource limits. The result names those that were too low.
    fn run_once(
        &mut self,
        code: Code,
        attempt: &mut impl FnMut(&Self, Policy) -> io::Result<(Ending, Activity)>,
    ) -> Result<TestRun, Error> {
        let folder = FolderName::reserve(self.test);
        self.folder_name = folder.to_string();
        let mut permissions = self.setup.permissions.clone();
        let result = self.isolation.run(&mut permissions, code, |policy| {
            self.clear()?;
            let started = Instant::now();
            let (ending, mut activity) = attempt(self, policy)?;
            if activity.may_be_denied && !ending.is_ok_and(|status| status.success()) {
                activity.refusals.insert(Refusal::Unseen);
            }
            Ok(((ending, started.elapsed()), activity))
        });
        if code == Code::Unchanged && permissions != self.setup.permissions {
            debug!(test = self.test.name, "widened the permissions");
        }
        self.setup.permissions = permissions;
        let failed = || Error::file("run", &self.test.binary.path);
        let explain = |cause: io::Error| cause.downcast().unwrap_or_else(failed());
        let ((ending, time), activity) = result.map_err(explain)?;
        if activity.wrote {
            files::remove(&self.temporary())?;
        }
        let output = self.tail().map_err(failed())?;
        let signal = ending.ok().and_then(|status| status.signal());
        let has_neighbours = self.setup.neighbours != Neighbours::None;
        let own_cases = has_neighbours.then_some(&self.test.cases[..]);
        let mut outcome = judge(ending, &output, self.test.binary.harness, own_cases);
        let mut caps = self.setup.caps;
        if !activity.refusals.is_empty() {
            outcome = Outcome::Unmeasured;
        } else if outcome.is_kill() {
            caps.stack |= self.is_instrumented && output.contains("has overflowed its stack");
            caps.file_size |= signal == Some(SIGXFSZ) || output.contains("SIGXFSZ");
            caps.memory |= ending == Err(Outcome::Memory);
        }
        Ok(TestRun {
            outcome,
            time,
            pace: self.last_pace(),
            activity,
            output,
            caps,
        })
    }

    /// Empties the temporary folder and the output file.
    fn clear(&self) -> io::Result<()> {
        let temporary = self.temporary();
        if !fs::read_dir(&temporary).is_ok_and(|mut entries| entries.next().is_none()) {
            files::remove(&temporary).map_err(io::Error::other)?;
            fs::create_dir_all(&temporary)?;
        }
        self.output.set_len(0)?;
        (&self.output).rewind()
    }

    /// The end of what the last run printed.
    pub fn tail(&self) -> io::Result<String> {
        let length = self.output.metadata()?.len();
        let start = length.saturating_sub(TAIL_BYTES);
        let mut tail = vec![0; (length - start) as usize];
        let read = self.output.read_at(&mut tail, start)?;
        Ok(String::from_utf8_lossy(&tail[..read]).into())
    }
}

/// The outcome of a test, from how its process ended and what it printed. If other tests ran in the
/// same process, `own_cases` names the cases whose failure counts.
fn judge(ending: Ending, output: &str, harness: Harness, own_cases: Option<&[String]>) -> Outcome {
    match (ending.map(|status| status.code()), harness) {
        (Err(outcome), _) => outcome,
        (Ok(None), _) if output.contains("memory allocation of") => Outcome::Memory,
        // An exit code alone is no verdict, as the code under test may call `exit` itself.
        (Ok(Some(0)), Harness::Libtest) if output.contains("test result: ok.") => Outcome::Passed,
        (Ok(Some(1..)), Harness::Libtest) if output.contains("test result: FAILED.") => {
            let failed = libtest::failures(output);
            let has_failed = |case: &String| failed.contains(&case.as_str());
            if failed.is_empty() || own_cases.is_none_or(|own| own.iter().any(has_failed)) {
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

/// Whether lab or cargo decides this environment variable for a test, whatever the user has set.
pub(crate) fn is_set_for_test(name: &OsStr) -> bool {
    let name = &*name.to_string_lossy();
    let prefixes = [
        "CARGO_PKG_",
        "CARGO_MANIFEST_",
        "CARGO_BIN_EXE_",
        "RUSTDOC_DOCTEST_",
    ];
    ["TMPDIR", "PWD", "OUT_DIR", "CARGO", "LD_LIBRARY_PATH"].contains(&name)
        || UPDATING_SNAPSHOTS.contains(&name)
        || FIXED_VARIABLES.iter().any(|(fixed, _)| *fixed == name)
        || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    const B_FAILED: &str = "\nfailures:\n    b\n\ntest result: FAILED. 1 passed; 1 failed";
    /// Wait statuses: an exit code lies in the second byte, and a signal in the first.
    const EXIT_101: i32 = 101 << 8;
    const ABORT: i32 = 6;

    fn check(status: i32, output: &str, harness: Harness, own_case: Option<&str>) -> Outcome {
        let own = own_case.map(|case| [case.to_owned()]);
        let own = own.as_ref().map(|cases| &cases[..]);
        judge(Ok(ExitStatus::from_raw(status)), output, harness, own)
    }

    #[test]
    fn libtest_must_print_its_verdict() {
        let check = |status, output| check(status, output, Harness::Libtest, None);
        assert_eq!(check(0, "test result: ok."), Outcome::Passed);
        assert_eq!(check(0, "test a ... "), Outcome::Crashed);
        assert_eq!(check(EXIT_101, B_FAILED), Outcome::Failed);
        assert_eq!(check(ABORT, "memory allocation of 9"), Outcome::Memory);
    }

    #[test]
    fn the_failure_of_a_neighbour_does_not_count() {
        let check = |own| check(EXIT_101, B_FAILED, Harness::Libtest, Some(own));
        assert_eq!([check("a"), check("b")], [Outcome::Passed, Outcome::Failed]);
    }

    #[test]
    fn a_doctest_that_should_fail_passes_by_any_failure() {
        let check =
            |status, should_fail| check(status, "", Harness::ExitCode { should_fail }, None);
        assert_eq!(check(EXIT_101, true), Outcome::Passed);
        assert_eq!(check(ABORT, true), Outcome::Passed);
        assert_eq!(check(0, true), Outcome::Failed);
        assert_eq!(check(ABORT, false), Outcome::Crashed);
    }
}
