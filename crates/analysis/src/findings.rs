//! What a study finds beside its comparison.

use serde::Serialize;

use crate::{Comparison, Curve, Figure, Guidance};

/// How well the suites of one subject detect its hard mutants.
#[derive(Serialize)]
pub struct FaultFindings {
    /// Its name.
    pub subject: String,
    /// How many hard mutants there are.
    pub faults: usize,
    /// Of the suites on the curves.
    pub size: u32,
    /// Of suites that are drawn at random.
    pub curves: Vec<Curve>,
    /// Of suites that a criterion picks.
    pub guided: Vec<Guidance>,
}

/// What other settings make of the same suites.
#[derive(Serialize)]
pub struct Variation {
    /// The settings that differ.
    pub variant: String,
    /// In the τ of the contrast's metric, with the sizes pooled.
    pub change: Figure,
    /// Likewise, over pairs of equal size.
    pub change_within_size: Figure,
    /// With those settings.
    #[serde(flatten)]
    pub comparison: Comparison,
}
