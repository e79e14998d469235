//! Whether a criterion, used as a stopping rule, picks better tests than chance does.

use lab_model::{Faults, Metric};
use lab_sampler::{Guided, guided};
use serde::Serialize;

use crate::Figure;

/// How the suites whose tests one criterion picked compare with random suites of their size.
#[derive(Serialize)]
pub struct Guidance {
    /// The name of the criterion that picked the tests.
    pub metric: String,
    /// The mean number of tests in a suite whose tests the criterion picked.
    pub size: Figure,
    /// The mean share of the mutants that a suite picked by the criterion detects.
    pub detected: Figure,
    /// The mean share of the mutants detected by random suites as large as the guided ones.
    pub by_chance: Figure,
    /// The share of mutants that a coverage-guided suite detects, minus a random one's of its size.
    pub advantage: Figure,
}

/// For each criterion, builds one adequate suite from each of `orders` random orders of the tests,
/// and compares the mutants that those suites detect with what random suites of their size do.
pub fn guidance(metrics: &[Metric], faults: &Faults, orders: u32, seed: u64) -> Vec<Guidance> {
    let of_metric = |metric: &Metric| {
        let suites = guided(&*metric.criterion, faults, orders, seed);
        let mean = |part: fn(&Guided) -> f64| Figure::of(suites.iter().map(part));
        Guidance {
            metric: metric.name.clone(),
            size: mean(|suite| suite.tests.len() as f64),
            detected: mean(|suite| suite.detected),
            by_chance: mean(|suite| suite.by_chance),
            advantage: mean(|suite| suite.detected - suite.by_chance),
        }
    };
    metrics.iter().map(of_metric).collect()
}
