//! When a run is stopped: its budget of steps, its time and its memory.

use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::Sandbox;

/// The pause between two checks of a running test's time and memory.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A run on a mutant may take this many times the steps and the time of the unchanged run, plus
/// [`SPARE_STEPS`] and [`SPARE_TIME`].
const SLACK: u32 = 10;
const SPARE_STEPS: u64 = 1_000_000;
const SPARE_TIME: Duration = Duration::from_millis(500);
/// The extra wall-clock time for a test that sleeps or blocks on a mutant. Waiting costs no
/// processor time, and a retry or a time limit of some seconds is common.
const SPARE_TIME_TO_WAIT: Duration = Duration::from_secs(5);
/// The time that instrumentation adds to each call or loop iteration. It was measured at 9 to 13.
const NANOSECONDS_PER_STEP: u64 = 13;
/// Instrumented code takes at most about this many times as long as plain code.
const MOST_SLOWDOWN: u32 = 5;

/// The memory that all runs together may use: half of what was free when the first began.
static MEMORY_BYTES: LazyLock<u64> = LazyLock::new(|| lab_process::available_memory() / 2);

/// The limits of wall-clock and processor time for one run of a test.
#[derive(Clone, Copy)]
pub struct TimeLimit {
    /// The run is stopped after this wall-clock time.
    wall: Duration,
    /// The run is stopped sooner once it has used this much processor time, less the instrumentation's.
    busy: Option<Duration>,
}

/// Checks one running sandbox against its limits of time and memory.
pub struct Monitor {
    limit: TimeLimit,
    memory_bytes: u64,
    started: Instant,
    stops_at_refusal: bool,
    /// The processor time that the sandbox had used at the first check.
    time_before: Option<Duration>,
}

/// The number of steps (calls and loop iterations) after which a run on a mutant is suspected of
/// being endless, given the steps of the same test on the unchanged code.
pub fn step_budget(unchanged_steps: u64) -> u64 {
    unchanged_steps * u64::from(SLACK) + SPARE_STEPS
}

impl TimeLimit {
    /// A limit that stops a test after this wall-clock time, whatever processor time it uses.
    pub fn fixed(wall: Duration) -> Self {
        Self { wall, busy: None }
    }

    /// The limit for a first run on a mutant, given the test's time on the unchanged code. A run that
    /// exceeds it is only suspected of being endless.
    pub fn brief(unchanged: Duration) -> Self {
        Self::fixed(unchanged * SLACK + SPARE_TIME)
    }

    /// The limit for the run that decides whether a mutant is endless, or only slow.
    pub fn deciding(unchanged: Duration) -> Self {
        Self {
            busy: Some(unchanged * SLACK + SPARE_TIME),
            ..Self::patient(unchanged)
        }
    }

    /// The generous limit for a run on a mutant that is expected to end.
    pub fn patient(unchanged: Duration) -> Self {
        Self::fixed(unchanged * SLACK + SPARE_TIME_TO_WAIT)
    }
}

impl Monitor {
    /// Starts timing a test. `runs` is how many runs share the machine's memory, this one included.
    pub fn new(limit: TimeLimit, runs: usize) -> Self {
        Self {
            memory_bytes: *MEMORY_BYTES / runs as u64,
            started: Instant::now(),
            stops_at_refusal: true,
            time_before: None,
            limit,
        }
    }

    /// Starts timing a tool such as cargo, which is not stopped when the sandbox refuses it something.
    pub fn for_tool(limit: Duration) -> Self {
        Self {
            stops_at_refusal: false,
            ..Self::new(TimeLimit::fixed(limit), 1)
        }
    }

    /// Starts the clock again, for the next run in the same sandbox.
    pub fn restart(&mut self) {
        (self.started, self.time_before) = (Instant::now(), None);
    }

    /// Checks the time and memory of a running test, which has made `steps` calls and loop
    /// iterations. Returns its outcome if it must be stopped now.
    pub fn check(&mut self, sandbox: &mut Sandbox, steps: u64) -> io::Result<Option<Outcome>> {
        let (usage, elapsed) = (sandbox.usage()?, self.started.elapsed());
        let computed = usage
            .time
            .saturating_sub(*self.time_before.get_or_insert(usage.time));
        let has_computed_enough = self.limit.busy.is_some_and(|busy| {
            let added = Duration::from_nanos(steps.saturating_mul(NANOSECONDS_PER_STEP));
            computed.min(elapsed) >= busy + added.min(SPARE_TIME * (MOST_SLOWDOWN - 1))
        });
        Ok(if usage.memory > self.memory_bytes {
            Some(Outcome::Memory)
        } else if has_computed_enough || elapsed >= self.limit.wall {
            Some(Outcome::Timeout)
        } else {
            // After a refusal the run says nothing, and may wait for ever for what it was denied.
            (usage.is_refused && self.stops_at_refusal).then_some(Outcome::Unmeasured)
        })
    }

    /// Waits for the program in a sandbox. The inner error is the outcome of one that was stopped.
    pub fn wait(
        mut self,
        sandbox: &mut Sandbox,
    ) -> io::Result<Result<std::process::ExitStatus, Outcome>> {
        loop {
            if let Some(status) = sandbox.wait_at_most(POLL_INTERVAL)? {
                return Ok(Ok(status));
            } else if let Some(outcome) = self.check(sandbox, 0)? {
                return Ok(Err(outcome));
            }
        }
    }
}
