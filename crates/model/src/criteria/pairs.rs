//! Modified condition/decision coverage, in its unique-cause form with short circuits.
//!
//! A condition is covered by two evaluations, of one test or of two, in which it and the outcome
//! differ, while every other condition is the same or is skipped in one of them.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;

use super::criterion::{Criterion, Gain, Tally};
use crate::{Evaluation, Observation, Observations, Ratio, TestId};

/// MC/DC: a criterion whose goals, the conditions, are each met by a pair of evaluations.
pub(super) struct Pairs {
    possible: u64,
    /// For each evaluation: each evaluation that pairs with it, and the condition that they cover.
    partners: Vec<Vec<(usize, usize)>>,
    conditions: usize,
    tests: Vec<Vec<usize>>,
}

#[derive(Clone)]
struct PairsTally<'a> {
    pairs: &'a Pairs,
    seen: FixedBitSet,
    covered: FixedBitSet,
}

impl Pairs {
    pub fn new(observations: &Observations) -> Self {
        let mut distinct: Vec<Observation> = observations.tests.concat();
        distinct.sort_unstable();
        distinct.dedup();
        let (mut partners, mut conditions) = (Vec::new(), BTreeMap::new());
        for at_site in distinct.chunk_by(|a, b| a.site == b.site) {
            let first = partners.len();
            for one in at_site {
                let partner = |(other, number): (&Observation, usize)| {
                    let (condition, next) = (sole_cause(one.value, other.value)?, conditions.len());
                    let goal = conditions.entry((one.site, condition)).or_insert(next);
                    Some((number, *goal))
                };
                partners.push(at_site.iter().zip(first..).filter_map(partner).collect());
            }
        }
        let numbers = |test: &Vec<Observation>| {
            let found = test
                .iter()
                .filter_map(|shown| distinct.binary_search(shown).ok());
            found.collect()
        };
        Self {
            possible: observations.goals(),
            tests: observations.tests.iter().map(numbers).collect(),
            conditions: conditions.len(),
            partners,
        }
    }
}

/// The bit of the only condition that differs between two evaluations with different outcomes.
fn sole_cause(one: u64, other: u64) -> Option<u32> {
    let [one, other] = [one, other].map(Evaluation::from_value);
    let differing = one.evaluated & other.evaluated & (one.held ^ other.held);
    (one.outcome != other.outcome && differing.is_power_of_two()).then_some(differing)
}

impl Criterion for Pairs {
    fn tally(&self) -> Box<dyn Tally + '_> {
        Box::new(PairsTally {
            pairs: self,
            seen: FixedBitSet::with_capacity(self.partners.len()),
            covered: FixedBitSet::with_capacity(self.conditions),
        })
    }
}

impl Tally for PairsTally<'_> {
    fn clear(&mut self) {
        self.seen.clear();
        self.covered.clear();
    }

    fn add(&mut self, test: TestId) {
        for &evaluation in &self.pairs.tests[test.0 as usize] {
            if !self.seen.put(evaluation) {
                for &(other, condition) in &self.pairs.partners[evaluation] {
                    if self.seen[other] {
                        self.covered.insert(condition);
                    }
                }
            }
        }
    }

    fn score(&self) -> Ratio {
        Ratio {
            numerator: self.covered.count_ones(..) as u64,
            denominator: self.pairs.possible,
        }
    }

    fn gain(&self, test: TestId) -> Gain {
        let mut with = self.clone();
        with.add(test);
        let is_half = |evaluation: &usize| {
            let mut partners = self.pairs.partners[*evaluation].iter();
            partners.any(|&(_, condition)| !with.covered[condition])
        };
        Gain {
            points: with.covered.difference_count(&self.covered) as u64,
            prospects: with.seen.difference(&self.seen).filter(is_half).count() as u64,
        }
    }
}
