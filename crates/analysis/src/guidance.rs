//! Whether a criterion, used as a stopping rule, picks better tests than chance does.

use lab_model::{Faults, Metric};
use lab_sampler::{Guided, guided};
use serde::Serialize;

use crate::Figure;

/// Means over the suites that one metric guided.
#[derive(Serialize)]
pub struct Guidance {
    /// A column's name.
    pub metric: String,
    /// The number of tests.
    pub size: Figure,
    /// The share of the faults that is detected.
    pub detected: Figure,
    /// The share that as many random tests detect.
    pub by_chance: Figure,
    /// The one minus the other.
    pub advantage: Figure,
}

/// For each metric, over so many random orders of the tests.
pub fn guidance(metrics: &[Metric], faults: &Faults, orders: u32, seed: u64) -> Vec<Guidance> {
    let of_metric = |metric: &Metric| {
        let suites = guided(&*metric.criterion, faults, orders, seed);
        let mean = |part: fn(&Guided) -> f64| Figure::of(suites.iter().map(part));
        Guidance {
            metric: metric.name.clone(),
            size: mean(|it| it.tests.len() as f64),
            detected: mean(|it| it.detected),
            by_chance: mean(|it| it.by_chance),
            advantage: mean(|it| it.detected - it.by_chance),
        }
    };
    metrics.iter().map(of_metric).collect()
}
