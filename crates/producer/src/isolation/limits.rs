//! When a run is stopped: its budget of steps and its time.

use std::time::Duration;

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

/// The limits of wall-clock and processor time for one run of a test.
#[derive(Clone, Copy)]
pub struct TimeLimit {
    /// The run is stopped after this wall-clock time.
    pub(super) wall: Duration,
    /// The run is stopped sooner once it has used this much processor time, less the instrumentation's.
    busy: Option<Duration>,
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

    /// Whether a run that lasted this long had all the wall-clock time that the limit allows.
    pub fn is_used_up_by(self, time: Duration) -> bool {
        time >= self.wall
    }

    /// Whether a run that has lasted and computed for so long, and made so many steps, must stop.
    pub(super) fn is_spent(self, elapsed: Duration, computed: Duration, steps: u64) -> bool {
        let has_computed_enough = self.busy.is_some_and(|busy| {
            let added = Duration::from_nanos(steps.saturating_mul(NANOSECONDS_PER_STEP));
            computed.min(elapsed) >= busy + added.min(SPARE_TIME * (MOST_SLOWDOWN - 1))
        });
        has_computed_enough || elapsed >= self.wall
    }
}
