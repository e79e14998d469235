//! Whether suites of one size that cover more also detect more.

use lab_model::{Criterion, Fault, Faults, KillMatrix, Metric, Suite};
use lab_statistics::{Detection, detection_curve};
use serde::Serialize;

use crate::Bounds;

/// The detection of a fault by the suites at or above each level of a metric.
#[derive(Serialize)]
pub struct Curve {
    /// A column's name.
    pub metric: String,
    /// The id of the fault. With none, the shares are means over all faults.
    pub mutant: Option<String>,
    /// By rising level. The first holds every suite.
    pub points: Vec<CurvePoint>,
}

/// A point of a curve.
#[derive(Serialize)]
pub struct CurvePoint {
    /// A value of the metric.
    pub level: f64,
    /// How many are at or above it.
    pub suites: usize,
    /// The share of those that detects the fault.
    pub detected: f64,
    /// Wilson's interval.
    #[serde(flatten)]
    pub bounds: Bounds,
}

/// For each metric, one curve over all the faults, and one each for `singles` of them, which are
/// spread evenly over the source. There is none without a fault.
pub fn curves(
    metrics: &[Metric],
    suites: &[&Suite],
    (faults, matrix): (&Faults, &KillMatrix),
    singles: usize,
) -> Vec<Curve> {
    let (all, singles) = (faults.list(), singles.min(faults.list().len()));
    let single = |number: usize| {
        let Fault { mutant, .. } = all[(2 * number + 1) * all.len() / (2 * singles)];
        let id = matrix.mutants[mutant.0 as usize].id.clone();
        (Some(id), faults.filter(|it| it.mutant == mutant))
    };
    let mut curves = Vec::new();
    for (mutant, faults) in [(None, faults.clone())]
        .into_iter()
        .chain((0..singles).map(single))
    {
        let killed = faults.killed();
        let detected: Vec<_> = suites
            .iter()
            .map(|it| killed.score(&it.tests).value())
            .collect();
        for (index, metric) in metrics.iter().enumerate() {
            let levels = suites.iter().map(|it| it.scores.metrics[index].value());
            let pairs = levels
                .zip(&detected)
                .filter_map(|(level, it)| level.zip(*it));
            curves.push(Curve {
                metric: metric.name.clone(),
                mutant: mutant.clone(),
                points: (detection_curve(pairs.collect()).into_iter().map(point)).collect(),
            });
        }
    }
    curves.retain(|it| !it.points.is_empty());
    curves
}

fn point(it: Detection) -> CurvePoint {
    CurvePoint {
        level: it.level,
        suites: it.suites,
        detected: it.share,
        bounds: Some(it.interval).into(),
    }
}
