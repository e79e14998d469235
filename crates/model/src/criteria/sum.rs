//! The sum of a number that each test has.

use super::criterion::{Criterion, Gain, Tally};
use crate::{Ratio, TestId};

/// A criterion that scores a suite by the sum of one number for each of its tests.
pub struct Sum {
    /// The number that each test adds to a suite's score, in units of `1 / scale`.
    pub numbers: Vec<u64>,
    /// The fixed-point divisor of the tests' numbers, such as 100 for numbers with two decimals.
    pub scale: u64,
}

struct SumTally<'a> {
    sum: &'a Sum,
    total: u64,
}

impl Criterion for Sum {
    fn tally(&self) -> Box<dyn Tally + '_> {
        Box::new(SumTally {
            sum: self,
            total: 0,
        })
    }
}

impl Tally for SumTally<'_> {
    fn clear(&mut self) {
        self.total = 0;
    }

    fn add(&mut self, test: TestId) {
        self.total += self.gain(test).points;
    }

    fn score(&self) -> Ratio {
        Ratio {
            numerator: self.total,
            denominator: self.sum.scale,
        }
    }

    fn gain(&self, test: TestId) -> Gain {
        Gain {
            points: self.sum.numbers[test.0 as usize],
            prospects: 0,
        }
    }
}
