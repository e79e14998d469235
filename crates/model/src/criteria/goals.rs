//! The share of goals that some test of the suite meets.

use std::collections::HashMap;
use std::hash::Hash;

use super::criterion::{Criterion, Gain, Tally};
use crate::{Observation, Observations, Ratio, TestId};

/// A criterion that scores a suite by the share of goals, such as lines, that its tests meet.
pub struct Goals {
    possible: u64,
    words: usize,
    /// Each test's goals as a sparse bit set: the position and the bits of each non-zero word.
    tests: Vec<Vec<(u32, u64)>>,
}

struct GoalsTally<'a> {
    goals: &'a Goals,
    words: Vec<u64>,
}

impl Goals {
    /// Makes the criterion from the goals that each test meets, out of `possible` goals in all.
    pub fn new<Goal: Eq + Hash>(
        possible: u64,
        tests: impl IntoIterator<Item = impl IntoIterator<Item = Goal>>,
    ) -> Self {
        let mut numbers: HashMap<Goal, u32> = HashMap::new();
        let mut sets = Vec::new();
        for goals in tests {
            let number = |goal| {
                let next = numbers.len() as u32;
                *numbers.entry(goal).or_insert(next)
            };
            let mut met: Vec<u32> = goals.into_iter().map(number).collect();
            met.sort_unstable();
            let word = |same: &[u32]| {
                let bits = same.iter().fold(0, |bits, goal| bits | 1 << (goal % 64));
                (same[0] / 64, bits)
            };
            sets.push(met.chunk_by(|a, b| a / 64 == b / 64).map(word).collect());
        }
        Self {
            possible,
            words: numbers.len().div_ceil(64),
            tests: sets,
        }
    }

    /// A criterion whose goals are the distinct values at each place, such as branch outcomes.
    pub fn of_values(observations: &Observations) -> Self {
        Self::new(observations.goals(), &observations.tests)
    }

    /// A criterion whose goals are places in the code, each met by any observation of a test there.
    pub fn of_sites(observations: &Observations) -> Self {
        let site = |observation: &Observation| observation.site;
        let tests = observations.tests.iter().map(|test| test.iter().map(site));
        Self::new(observations.sites.len() as u64, tests)
    }
}

impl Criterion for Goals {
    fn tally(&self) -> Box<dyn Tally + '_> {
        Box::new(GoalsTally {
            goals: self,
            words: vec![0; self.words],
        })
    }
}

impl Tally for GoalsTally<'_> {
    fn clear(&mut self) {
        self.words.fill(0);
    }

    fn add(&mut self, test: TestId) {
        for &(at, bits) in &self.goals.tests[test.0 as usize] {
            self.words[at as usize] |= bits;
        }
    }

    fn score(&self) -> Ratio {
        let met = self.words.iter().map(|word| u64::from(word.count_ones()));
        Ratio {
            numerator: met.sum(),
            denominator: self.goals.possible,
        }
    }

    fn gain(&self, test: TestId) -> Gain {
        let new = |&(at, bits): &(u32, u64)| (bits & !self.words[at as usize]).count_ones();
        let words = self.goals.tests[test.0 as usize].iter();
        Gain {
            points: words.map(new).map(u64::from).sum(),
            prospects: 0,
        }
    }
}
