//! A set of tests, with its scores.

use crate::{Ratio, TestId};

/// A scored set of distinct tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// Which of the draws of this size it is, from 0. With the seed, this fixes its tests.
    pub draw: u32,
    /// Sorted.
    pub tests: Vec<TestId>,
    /// What those tests achieve together.
    pub scores: Scores,
}

/// The four scores of the paper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scores {
    /// Executed lines over executable lines.
    pub lc: Ratio,
    /// Points earned for distinct states, over full marks on every line.
    pub psc: Ratio,
    /// Killed mutants over the non-equivalent mutants that the suite covers.
    pub ms_normalized: Ratio,
    /// Killed mutants over all non-equivalent mutants.
    pub ms_raw: Ratio,
}
