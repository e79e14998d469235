//! Suites that a criterion guides, against random suites of the same size (Chen et al. 2020).

use std::collections::BTreeMap;

use lab_model::{Criterion, Faults, TestId};
use lab_statistics::{Stream, chance_of_detection};
use rayon::prelude::*;

/// An adequate suite, made by taking tests in random order and keeping those that add coverage.
#[derive(Clone, Debug, PartialEq)]
pub struct Guided {
    /// The tests of the suite, in the order in which they were kept.
    pub tests: Vec<TestId>,
    /// The share of the mutants that the suite detects.
    pub detected: f64,
    /// The expected share of the mutants that a random suite of the same size detects.
    pub by_chance: f64,
}

/// Builds one adequate suite from each of `count` random orders of the tests, which are the same
/// for every criterion. The list is empty if there is no mutant.
pub fn guided(criterion: &dyn Criterion, faults: &Faults, count: u32, seed: u64) -> Vec<Guided> {
    let (pool, killed) = (faults.pool_size(), faults.killed());
    let mut by_killers: BTreeMap<usize, f64> = BTreeMap::new();
    for fault in faults.list() {
        *by_killers.entry(fault.killers.count_ones(..)).or_default() += 1.0;
    }
    let suite = |number: u32| {
        let mut tests: Vec<TestId> = (0..pool as u32).map(TestId).collect();
        Stream::new(seed, "guided", number.into()).shuffle(&mut tests);
        let mut tally = criterion.tally();
        tests.retain(|&test| {
            let adds = tally.gain(test).is_some();
            if adds {
                tally.add(test);
            }
            adds
        });
        let chances = by_killers
            .iter()
            .map(|(&killers, faults)| faults * chance_of_detection(pool, killers, tests.len()));
        Some(Guided {
            detected: killed.score(&tests).value()?,
            by_chance: chances.sum::<f64>() / faults.list().len() as f64,
            tests,
        })
    };
    (0..count).into_par_iter().filter_map(suite).collect()
}
