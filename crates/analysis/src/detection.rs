//! Whether suites of one size that cover more also detect more.

use lab_model::{Criterion, Fault, Faults, KillMatrix, Metric, Suite};
use lab_statistics::{Detection, detection_curve};
use serde::Serialize;

use crate::Bounds;

/// A detection curve: how often the suites at or above each level of coverage detect a mutant.
#[derive(Serialize)]
pub struct Curve {
    /// The name of the criterion whose levels the curve follows.
    pub metric: String,
    /// The id of the mutant whose detection the curve shows, or `None` for the mean over all.
    pub mutant: Option<String>,
    /// The points of the detection curve by rising coverage. The first stands for all suites.
    pub points: Vec<CurvePoint>,
}

/// A point of a detection curve: the suites that reach one level of coverage.
#[derive(Serialize)]
pub struct CurvePoint {
    /// The coverage threshold of this point of a detection curve: the least among its suites.
    pub level: f64,
    /// The number of suites whose coverage is at or above this point's threshold.
    pub suites: usize,
    /// The share that detects the mutant, of the suites at or above this point's coverage.
    pub detected: f64,
    /// The 95% interval of the detected share, by Wilson's method.
    #[serde(flatten)]
    pub bounds: Bounds,
}

/// Computes curves of detection against coverage. Each criterion gets one over all the mutants, and
/// one each for `singles` mutants spread evenly over the source. Without mutants there is none.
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
        (Some(id), faults.filter(|fault| fault.mutant == mutant))
    };
    let mut curves = Vec::new();
    let together = std::iter::once((None, faults.clone()));
    for (mutant, faults) in together.chain((0..singles).map(single)) {
        let killed = faults.killed();
        let share = |suite: &&Suite| killed.score(&suite.tests).value();
        let detected: Vec<_> = suites.iter().map(share).collect();
        for (index, metric) in metrics.iter().enumerate() {
            let levels = suites
                .iter()
                .map(|suite| suite.scores.metrics[index].value());
            let pairs = levels.zip(&detected);
            let pairs = pairs.filter_map(|(level, share)| level.zip(*share));
            let points = detection_curve(pairs.collect());
            curves.push(Curve {
                metric: metric.name.clone(),
                mutant: mutant.clone(),
                points: points.into_iter().map(point).collect(),
            });
        }
    }
    curves.retain(|curve| !curve.points.is_empty());
    curves
}

fn point(detection: Detection) -> CurvePoint {
    CurvePoint {
        level: detection.level,
        suites: detection.suites,
        detected: detection.share,
        bounds: Some(detection.interval).into(),
    }
}
