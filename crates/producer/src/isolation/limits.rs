//! When a run is stopped: its budget of steps, its time and its memory.

use std::io;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::Sandbox;

/// How often a run is looked at.
pub const GLANCE: Duration = Duration::from_millis(50);
/// A run on a mutant may take this many times the steps and the time of the unchanged one, and
/// then the spare ones below.
const SLACK: u32 = 10;
const SPARE_STEPS: u64 = 1_000_000;
const SPARE_TIME: Duration = Duration::from_millis(500);
/// Waiting costs no processor time, and a retry or a time limit of some seconds is common.
const SPARE_TIME_TO_WAIT: Duration = Duration::from_secs(5);
/// What counting a step, and the switches around it, add to its time. We measured 9 to 13.
const NANOSECONDS_PER_STEP: u64 = 13;
/// Instrumented code takes at most about this many times as long as plain code.
const MOST_SLOWDOWN: u32 = 5;

/// Half of what was free when the first run began.
static MEMORY_BYTES: LazyLock<u64> = LazyLock::new(|| lab_process::available_memory() / 2);

/// How long a run may take.
#[derive(Clone, Copy)]
pub struct Clock {
    /// It is stopped after this time, whatever it does.
    wall: Duration,
    /// It is stopped sooner once it has computed for this long, not counting what we add.
    busy: Option<Duration>,
}

/// Looks at one run.
pub struct Watch {
    clock: Clock,
    memory_bytes: u64,
    started: Instant,
    stops_at_refusal: bool,
    /// The processor time of its sandbox at the first look.
    time_before: Option<Duration>,
}

/// The steps after which a run on a mutant is suspected of being endless.
pub fn step_budget(unchanged_steps: u64) -> u64 {
    unchanged_steps * u64::from(SLACK) + SPARE_STEPS
}

impl Clock {
    /// Stops a run after this time.
    pub fn fixed(wall: Duration) -> Self {
        Self { wall, busy: None }
    }

    /// For a first run on a mutant. One that it stops is only suspected of being endless.
    pub fn brief(unchanged: Duration) -> Self {
        Self::fixed(unchanged * SLACK + SPARE_TIME)
    }

    /// For the run that decides whether a mutant is endless, or only slow.
    pub fn deciding(unchanged: Duration) -> Self {
        Self {
            busy: Some(unchanged * SLACK + SPARE_TIME),
            ..Self::patient(unchanged)
        }
    }

    /// For a run on a mutant that is expected to end.
    pub fn patient(unchanged: Duration) -> Self {
        Self::fixed(unchanged * SLACK + SPARE_TIME_TO_WAIT)
    }
}

impl Watch {
    /// Starts the clock of a run that shares the memory with so many runs, itself among them.
    pub fn new(clock: Clock, runs: usize) -> Self {
        Self {
            memory_bytes: *MEMORY_BYTES / runs as u64,
            started: Instant::now(),
            stops_at_refusal: true,
            time_before: None,
            clock,
        }
    }

    /// Starts the clock of a program that does many things, and goes on when one is refused.
    pub fn of_tool(limit: Duration) -> Self {
        Self {
            stops_at_refusal: false,
            ..Self::new(Clock::fixed(limit), 1)
        }
    }

    /// Starts the clock again, for the next run in the same sandbox.
    pub fn restart(&mut self) {
        (self.started, self.time_before) = (Instant::now(), None);
    }

    /// The outcome of the run if it must be stopped now, after so many steps.
    pub fn look(&mut self, sandbox: &mut Sandbox, steps: u64) -> io::Result<Option<Outcome>> {
        let (usage, elapsed) = (sandbox.usage()?, self.started.elapsed());
        let computed = usage
            .time
            .saturating_sub(*self.time_before.get_or_insert(usage.time));
        let has_computed_enough = self.clock.busy.is_some_and(|limit| {
            let added = Duration::from_nanos(steps.saturating_mul(NANOSECONDS_PER_STEP));
            computed.min(elapsed) >= limit + added.min(SPARE_TIME * (MOST_SLOWDOWN - 1))
        });
        Ok(if usage.memory > self.memory_bytes {
            Some(Outcome::Memory)
        } else if has_computed_enough || elapsed >= self.clock.wall {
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
            if let Some(status) = sandbox.wait_at_most(GLANCE)? {
                return Ok(Ok(status));
            } else if let Some(outcome) = self.look(sandbox, 0)? {
                return Ok(Err(outcome));
            }
        }
    }
}
