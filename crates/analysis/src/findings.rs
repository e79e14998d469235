//! What a study finds beside its comparison.

use serde::Serialize;

use crate::{Comparison, Curve, Figure, Guidance};

/// How well the suites of one subject detect its hard mutants, which only a few tests kill.
#[derive(Serialize)]
pub struct FaultFindings {
    /// The name of the subject.
    pub subject: String,
    /// The number of hard mutants, which only a few tests kill.
    pub faults: usize,
    /// The number of tests in each of the random suites behind the detection curves.
    pub size: u32,
    /// The detection curves of random suites, for each criterion.
    pub curves: Vec<Curve>,
    /// How well suites detect the hard mutants when a criterion picks their tests.
    pub guided: Vec<Guidance>,
}

/// The result of scoring the same suites with other settings, as one step of a sweep.
#[derive(Serialize)]
pub struct Variation {
    /// A description of the settings that differ from the experiment's own.
    pub variant: String,
    /// How the varied settings change the studied criterion's τ with the mutation score, over
    /// suites of any sizes.
    pub change: Figure,
    /// How the varied settings change the studied criterion's τ with the mutation score, among
    /// suites of equal size.
    pub change_within_size: Figure,
    /// All correlations under the varied settings.
    #[serde(flatten)]
    pub comparison: Comparison,
}
