//! Picks and orders tests by what each adds to a criterion.
//!
//! Of tests that add the same, the first in the pool is taken. So the result depends on no clock.

use std::cmp::Reverse;

use lab_model::{Criterion, Faults, TestId};

/// The average percentage of faults detected (Rothermel et al. 2001), from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Apfd {
    /// Of the order.
    pub ordered: f64,
    /// The exact mean over all orders.
    pub random: f64,
}

/// Few tests with the score of the whole pool, sorted. None of them can be spared, though there may
/// be a smaller such set.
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

/// All tests, each time the one that adds the most. When none adds anything, the count starts anew
/// for the rest.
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

/// Over the faults that some test detects. `None` if there is none. The order must hold every test.
pub fn apfd(order: &[TestId], faults: &Faults) -> Option<Apfd> {
    let (mut count, mut places, mut random_places) = (0.0, 0.0, 0.0);
    let tests = order.len() as f64;
    for killers in faults.list().iter().map(|it| &it.killers) {
        if let Some(first) = order.iter().position(|it| killers[it.0 as usize]) {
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

/// Takes tests out of `rest`, the best first, until none adds anything.
fn adequate(criterion: &dyn Criterion, rest: &mut Vec<TestId>) -> Vec<TestId> {
    let (mut tally, mut taken) = (criterion.tally(), Vec::new());
    let mut candidates = rest.clone();
    loop {
        let gains = candidates.iter().map(|&it| (tally.gain(it), Reverse(it)));
        let gains: Vec<_> = gains.filter(|it| it.0.is_some()).collect();
        let Some(&(_, Reverse(best))) = gains.iter().max() else {
            return taken;
        };
        // A test that adds nothing now adds nothing later.
        candidates = (gains.iter().map(|it| it.1.0).filter(|&it| it != best)).collect();
        rest.retain(|&it| it != best);
        tally.add(best);
        taken.push(best);
    }
}
