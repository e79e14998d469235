//! The traits that every criterion implements.

use crate::{Ratio, TestId};

/// A test adequacy criterion: it scores any suite, and tells what a further test would add.
pub trait Criterion: Send + Sync {
    /// Starts an empty suite, to which tests can be added one by one.
    fn tally(&self) -> Box<dyn Tally + '_>;

    /// The score of the suite that holds these tests.
    fn score(&self, suite: &[TestId]) -> Ratio {
        self.tally().restart(suite)
    }
}

/// A suite that grows test by test, with its running score by one criterion.
pub trait Tally {
    /// Empties the suite.
    fn clear(&mut self);

    /// Adds a test that the suite does not hold yet.
    fn add(&mut self, test: TestId);

    /// The score of the suite so far. Its numerator never falls when a test is added.
    fn score(&self) -> Ratio;

    /// What a further test would add to the suite. A suite is adequate once no test adds anything.
    fn gain(&self, test: TestId) -> Gain;

    /// Replaces the suite by these tests, and returns their score.
    fn restart(&mut self, suite: &[TestId]) -> Ratio {
        self.clear();
        for &test in suite {
            self.add(test);
        }
        self.score()
    }
}

/// What a further test adds to a suite's coverage by one criterion. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gain {
    /// How much the test adds to the numerator of the suite's coverage, such as new lines.
    pub points: u64,
    /// How many goals the test advances without earning points, as with half of an MC/DC pair.
    pub prospects: u64,
}

/// A test adequacy criterion, with the name under which its scores are stored and reported.
pub struct Metric {
    /// The name of the metric's column, which is unique within a subject.
    pub name: String,
    /// The adequacy criterion that computes this metric for a suite.
    pub criterion: Box<dyn Criterion>,
}

impl Gain {
    /// Whether the test brings the suite closer to adequate.
    pub fn is_some(self) -> bool {
        self != Self::default()
    }
}
