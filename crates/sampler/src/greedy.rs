//! Picks and orders tests by what each adds to a criterion.
//!
//! Of tests that add the same, the first in the pool is taken. So the result depends on no clock.

use std::cmp::Reverse;

use lab_model::{Criterion, Faults, TestId};

/// The average percentage of faults detected (Rothermel et al. 2001), from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Apfd {
    /// The average percentage of faults detected (APFD) by the given order of tests, from 0 to 1.
    pub ordered: f64,
    /// The exact mean APFD of all possible orders of the tests.
    pub random: f64,
}

/// Picks a small, sorted set of tests that has the score of the whole pool. None of them can be
/// spared, though there may be a smaller such set.
pub fn minimize(criterion: &dyn Criterion, pool: usize) -> Vec<TestId> {
    let mut kept = adequate(criterion, &mut (0..pool as u32).map(TestId).collect());
    let mut tally = criterion.tally();
    let full = tally.restart(&kept).numerator;
    for at in (0..kept.len()).rev() {
        let test = kept.remove(at);
        if tally.restart(&kept).numerator < full {
            kept.insert(at, test);
        }
    }
    kept.sort();
    kept
}

/// Orders all tests so that each adds the most to those before it. When none adds anything, the
/// rest are ordered in the same way from an empty suite.
pub fn prioritize(criterion: &dyn Criterion, pool: usize) -> Vec<TestId> {
    let mut rest: Vec<TestId> = (0..pool as u32).map(TestId).collect();
    let mut order = Vec::new();
    loop {
        match adequate(criterion, &mut rest) {
            round if round.is_empty() => return [order, rest].concat(),
            round => order.extend(round),
        }
    }
}

/// How early an order of all tests detects the killed mutants, or `None` if none is killed.
pub fn apfd(order: &[TestId], faults: &Faults) -> Option<Apfd> {
    let (mut count, mut places, mut random_places) = (0.0, 0.0, 0.0);
    let tests = order.len() as f64;
    for killers in faults.list().iter().map(|fault| &fault.killers) {
        if let Some(first) = order.iter().position(|test| killers[test.0 as usize]) {
            count += 1.0;
            places += first as f64 + 1.0;
            // k killers cut a random order into k + 1 stretches of equal mean length.
            random_places += (tests + 1.0) / (killers.count_ones(..) as f64 + 1.0);
        }
    }
    let apfd = |places: f64| 1.0 - (places / count - 0.5) / tests;
    (count > 0.0).then(|| Apfd {
        ordered: apfd(places),
        random: apfd(random_places),
    })
}

/// Greedily moves tests from `rest` into a suite, until none adds to the suite's coverage.
fn adequate(criterion: &dyn Criterion, rest: &mut Vec<TestId>) -> Vec<TestId> {
    let (mut tally, mut taken) = (criterion.tally(), Vec::new());
    let mut candidates = rest.clone();
    loop {
        let gains = candidates
            .iter()
            .map(|&test| (tally.gain(test), Reverse(test)));
        let gains: Vec<_> = gains.filter(|(gain, _)| gain.is_some()).collect();
        let Some(&(_, Reverse(best))) = gains.iter().max() else {
            return taken;
        };
        // A test that adds nothing now adds nothing later.
        candidates = gains.iter().map(|&(_, Reverse(test))| test).collect();
        candidates.retain(|&test| test != best);
        rest.retain(|&test| test != best);
        tally.add(best);
        taken.push(best);
    }
}
