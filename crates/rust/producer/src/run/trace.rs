//! What a run leaves behind besides its outcome.

use lab_model::Outcome;
use serde::{Deserialize, Serialize};

use crate::session::Trace;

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
