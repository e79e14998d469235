//! Criteria: each turns the observations of a suite's tests into a score.

mod counts;
mod entries;
mod goals;
mod pairs;
mod registry;
mod sum;

pub use goals::Goals;
pub use registry::{CRITERIA, Definition, Evidence, Role};
pub use sum::Sum;

use crate::{Ratio, TestId};

/// A measure of suites, and a rule for when to stop adding tests.
pub trait Criterion: Send + Sync {
    /// An empty suite.
    fn tally(&self) -> Box<dyn Tally + '_>;

    /// The score of these tests together.
    fn score(&self, suite: &[TestId]) -> Ratio {
        self.tally().restart(suite)
    }
}

/// The combined observations of a growing suite.
pub trait Tally {
    /// Empties the suite.
    fn clear(&mut self);

    /// Adds a test that it does not hold yet.
    fn add(&mut self, test: TestId);

    /// Its numerator never falls when a test is added.
    fn score(&self) -> Ratio;

    /// What a test that it does not hold would add. A suite is adequate once no test adds anything.
    fn gain(&self, test: TestId) -> Gain;

    /// Starts again with these tests, and gives their score.
    fn restart(&mut self, suite: &[TestId]) -> Ratio {
        self.clear();
        suite.iter().for_each(|&test| self.add(test));
        self.score()
    }
}

/// What a test adds to a suite. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gain {
    /// To the numerator of the score.
    pub points: u64,
    /// Observations that earn nothing yet, but can with those of later tests.
    pub prospects: u64,
}

/// A criterion, and what its column is called.
pub struct Metric {
    /// Unique among those of a subject.
    pub name: String,
    /// How it scores.
    pub criterion: Box<dyn Criterion>,
}

impl Gain {
    /// Whether the test brings the suite closer to adequate.
    pub fn is_some(self) -> bool {
        self != Self::default()
    }
}
