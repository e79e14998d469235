//! Watches a running test: whether it waits, and whether it must be stopped.

use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::{Sandbox, Usage};

use super::cores::{self, MEMORY_BYTES};
use super::limits::TimeLimit;

/// The pause between two checks of a test that computes.
pub const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// The pause before the first check of a test that may wait. Later ones grow with the run's age.
const SHORTEST_PAUSE: Duration = Duration::from_millis(3);
/// The longest pause between two checks of a test that waits.
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

/// Tells whether the result of a run is no longer wanted.
pub type IsNeedless = Arc<dyn Fn() -> bool + Send + Sync>;

/// How a run spent its time. Both parts are zero for a run that was never seen to wait.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pace {
    /// The processor time of all the run's processes.
    pub computed: Duration,
    /// The wall-clock time in which all the run's threads slept or were blocked.
    pub waited: Duration,
}

/// Checks one running sandbox against its limits of time and memory, and lends its core out while
/// it waits.
pub struct Monitor {
    /// Whether a deadlock is a timeout at once. Nothing of lab's may be able to wake the program.
    pub finds_deadlocks: bool,
    /// The pace of the same test on the unchanged code, if that is known.
    pub expected: Option<Pace>,
    /// Lets the run be stopped, as unmeasured, once its result is no longer wanted.
    pub is_needless: Option<IsNeedless>,
    limit: TimeLimit,
    memory_bytes: u64,
    stops_at_refusal: bool,
    seen: Checks,
}

/// What the checks of one run have shown so far.
struct Checks {
    last_time: Instant,
    last: Option<Usage>,
    /// The processor time at the first check, which in a fork server is mostly that of earlier runs.
    time_before: Option<Duration>,
    /// The run's age, less the time that it lost to others which woke up while it computed.
    elapsed: Duration,
    pace: Pace,
}

impl Pace {
    /// Whether the run waited long enough for another to use its core.
    pub fn waits(self) -> bool {
        self.waited >= SHORTEST_PAUSE
    }
}

impl Monitor {
    /// Starts timing a test. `runs` is how many runs share the machine's memory, this one included.
    pub fn new(limit: TimeLimit, runs: usize) -> Self {
        Self {
            finds_deadlocks: false,
            expected: Some(Pace::default()),
            is_needless: None,
            memory_bytes: *MEMORY_BYTES / runs as u64,
            stops_at_refusal: true,
            seen: Checks::new(),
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
        self.seen = Checks::new();
    }

    /// How long to wait for the run's end before the next call of [`Self::check`].
    pub fn pause(&self) -> Duration {
        let elapsed = self.seen.elapsed;
        let pause = match self.seen.last {
            Some(last) if last.standstill.is_some() && self.finds_deadlocks => Duration::ZERO,
            Some(last) if last.is_waiting && elapsed < self.turn() => self.turn() - elapsed,
            Some(last) if last.is_waiting => elapsed.clamp(POLL_INTERVAL, LONGEST_PAUSE),
            _ if self.expected.is_none_or(Pace::waits) => POLL_INTERVAL.min(elapsed / 2),
            _ => POLL_INTERVAL,
        };
        let left = self.limit.wall.saturating_sub(elapsed);
        pause.min(left).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
    }

    /// Checks the time and memory of a running test, which has made `steps` calls and loop
    /// iterations. Returns its outcome if it must be stopped now.
    pub fn check(&mut self, sandbox: &mut Sandbox, steps: u64) -> io::Result<Option<Outcome>> {
        let usage = sandbox.usage()?;
        let standstill_before = self.seen.last.and_then(|last| last.standstill);
        let is_waiting = self.seen.add(usage);
        let (elapsed, computed) = (self.seen.elapsed, self.seen.pace.computed);
        cores::set_waiting(is_waiting && elapsed >= self.turn());
        let is_deadlocked = usage.standstill.is_some() && usage.standstill == standstill_before;
        if cores::exceeds_memory(usage.memory) || usage.memory > self.memory_bytes {
            return Ok(Some(Outcome::Memory));
        }
        if is_deadlocked && self.finds_deadlocks || self.limit.is_spent(elapsed, computed, steps) {
            return Ok(Some(Outcome::Timeout));
        }
        // Stopping a run costs a new sandbox, so a short one is left to end. So is one that runs alone,
        // as it may have to tidy up what it shares.
        let is_needless = elapsed > 2 * POLL_INTERVAL
            && !cores::runs_alone()
            && self.is_needless.as_ref().is_some_and(|tell| tell());
        // After a refusal the run says nothing, and may wait for ever for what it was denied.
        let is_void = usage.is_refused && self.stops_at_refusal;
        Ok((is_needless || is_void).then_some(Outcome::Unmeasured))
    }

    /// Waits for the program in a sandbox. The inner error is the outcome of one that was stopped.
    pub fn wait(&mut self, sandbox: &mut Sandbox) -> io::Result<Result<ExitStatus, Outcome>> {
        loop {
            if let Some(status) = sandbox.wait_at_most(self.pause())? {
                return Ok(Ok(status));
            } else if let Some(outcome) = self.check(sandbox, 0)? {
                return Ok(Err(outcome));
            }
        }
    }

    /// How the run spent its time. It must have just ended, and its sandbox must still be there.
    pub fn pace(mut self, sandbox: &mut Sandbox) -> Pace {
        let has_waited =
            self.seen.pace.waits() || self.seen.last.is_some_and(|usage| usage.is_waiting);
        if !has_waited {
            return Pace::default();
        }
        if let Ok(usage) = sandbox.usage() {
            self.seen.add(usage);
        }
        self.seen.pace
    }

    /// How long the run keeps its core even if it waits. Paying beforehand for the work that comes
    /// after a wait spreads the starts out, so that the runs of a test do not all wake up at once.
    fn turn(&self) -> Duration {
        self.expected.unwrap_or_default().computed * 3 / 2
    }
}

impl Checks {
    fn new() -> Self {
        Self {
            last_time: Instant::now(),
            last: None,
            time_before: None,
            elapsed: Duration::ZERO,
            pace: Pace::default(),
        }
    }

    /// Takes in one more check. Returns whether the run waits, and has hardly computed since the last.
    fn add(&mut self, usage: Usage) -> bool {
        let pause = std::mem::replace(&mut self.last_time, Instant::now()).elapsed();
        let last = self.last.replace(usage);
        let in_all = usage
            .time
            .saturating_sub(*self.time_before.get_or_insert(usage.time));
        let computed = in_all.saturating_sub(std::mem::replace(&mut self.pace.computed, in_all));
        if last.is_some_and(|last| last.is_waiting) {
            self.pace.waited += pause.saturating_sub(computed);
        }
        let is_waiting = usage.is_waiting && computed * 4 < pause;
        self.elapsed += if is_waiting {
            pause
        } else {
            pause.mul_f64(cores::share_of_core())
        };
        is_waiting
    }
}
