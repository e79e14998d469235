//! What a run leaves behind besides its outcome.

use lab_model::Outcome;
use lab_runtime::layout::ENTERED_WORDS;
use serde::{Deserialize, Serialize};

/// A finished run of a test.
#[derive(Clone, Copy)]
pub(crate) struct Ran {
    pub outcome: Outcome,
    pub trace: Trace,
    pub certainty: Certainty,
}

/// Whether an outcome is known to be that of the plain edit.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Certainty {
    Certain,
    /// A timeout by the budget of steps or by a brief clock. The run may only be slow.
    MayBeSlow,
    /// A pass with more stack than the plain edit has.
    MayOverflow,
}

impl Ran {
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

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Trace {
    pub steps: u64,
    pub entered: Entered,
}

/// A set of functions. In a large project several share a bit, so it may hold more than were added.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Entered(pub [u64; ENTERED_WORDS]);

impl Entered {
    pub fn insert(&mut self, function: usize) {
        self.0[function / 64 % ENTERED_WORDS] |= 1 << (function % 64);
    }

    pub fn meets(&self, other: &Self) -> bool {
        self.0
            .iter()
            .zip(other.0)
            .any(|(own, other)| own & other != 0)
    }
}
