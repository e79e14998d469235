//! What a finished run of a test showed.

use std::time::Duration;

use lab_model::Outcome;
use lab_process::{Activity, Refusal};
use lab_producer::isolation::{Isolation, Pace};
use serde::{Deserialize, Serialize};

use crate::build::Test;
use crate::run::setup::WidenedCaps;
use crate::session::Trace;

/// A finished run of a test in a process of its own.
pub(crate) struct TestRun {
    pub outcome: Outcome,
    pub time: Duration,
    pub pace: Pace,
    pub activity: Activity,
    /// The end of what the test printed.
    pub output: String,
    /// The limits on stack, file size and memory that were raised for this run, or that it has hit.
    pub caps: WidenedCaps,
}

/// The result of one test on one mutant that is switched on in the instrumented build.
#[derive(Clone, Copy)]
pub(crate) struct PairResult {
    pub outcome: Outcome,
    pub trace: Trace,
    pub certainty: Certainty,
}

/// Whether the test would have the same outcome if the mutant were simply edited into the source.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Certainty {
    Certain,
    /// The run was stopped by a short limit on time or on calls and iterations, and may
    /// only be slow.
    MayBeSlow,
    /// The test passed with more stack than it has without instrumentation.
    MayOverflow,
    /// The test passed, but used a temporary path or wrote to a place that it does not on the
    /// unchanged code. There it may meet another test of its binary.
    MayMeetOthers,
}

impl TestRun {
    /// Stands for a run whose outcome is known without starting the test.
    pub fn not_started(outcome: Outcome) -> Self {
        Self {
            outcome,
            time: Duration::ZERO,
            pace: Pace::default(),
            activity: Activity::default(),
            output: String::new(),
            caps: WidenedCaps::default(),
        }
    }

    /// Why the run is unmeasured, and how to have it measured. `None` if it was measured.
    pub fn why_unmeasured(&self, isolation: &Isolation) -> Option<String> {
        (self.outcome == Outcome::Unmeasured).then(|| match self.activity.refusals.first() {
            Some(refusal) => isolation.explain(refusal),
            None => "a system call cannot be confined here; --unconfined allows it".into(),
        })
    }

    /// A sentence that names the path which the test was not allowed to write, if there is one.
    pub fn denied_write(&self, test: &Test) -> Option<String> {
        let Refusal::Write(path) = self.activity.refusals.first()? else {
            return None;
        };
        let path = path.display();
        Some(format!("{} was denied a write to {path}", test.name))
    }
}

impl PairResult {
    pub fn new(outcome: Outcome, trace: Trace) -> Self {
        let certainty = match outcome {
            Outcome::Timeout => Certainty::MayBeSlow,
            _ => Certainty::Certain,
        };
        Self {
            outcome,
            trace,
            certainty,
        }
    }
}

/// Whether the outcome is a kill other than a timeout, so that no other test could improve on it.
pub(crate) fn is_failure(outcome: Outcome) -> bool {
    outcome.is_kill() && outcome != Outcome::Timeout
}
