//! How often suites detect a fault.

use crate::Interval;
use crate::normal::Z_95;

/// The percentiles of the suites' coverage at which a detection curve has its points.
const PERCENTILES: [usize; 11] = [0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95];

/// A point of a detection curve: how often the suites with at least some coverage detect a fault.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detection {
    /// The least coverage among the suites of this point.
    pub level: f64,
    /// The number of suites whose coverage is at or above this point's threshold.
    pub suites: usize,
    /// The share that detects the fault, of the suites at or above this point's coverage.
    pub share: f64,
    /// The 95% interval of the share of suites that detect the fault, by Wilson's method.
    pub interval: Interval,
}

/// How often the suites at or above each level of coverage detect a fault (Frankl and Iakounenko
/// 1998). Each suite is its coverage and the share of the faults that it detects: 1 or 0 for one
/// fault. For several faults, the intervals err on the wide side.
pub fn detection_curve(mut suites: Vec<(f64, f64)>) -> Vec<Detection> {
    suites.sort_by(|a, b| a.0.total_cmp(&b.0));
    let at = |percentile: usize| Some(suites.get(suites.len() * percentile / 100)?.0);
    let mut levels: Vec<f64> = PERCENTILES.into_iter().filter_map(at).collect();
    levels.dedup();
    let point = |level| {
        let above = &suites[suites.partition_point(|&(coverage, _)| coverage < level)..];
        let share = above.iter().map(|&(_, detected)| detected).sum::<f64>() / above.len() as f64;
        Detection {
            level,
            suites: above.len(),
            share,
            interval: wilson(share, above.len()),
        }
    };
    levels.into_iter().map(point).collect()
}

/// The chance that `size` random tests of a pool hold one of its `killers`:
/// 1 − C(pool − killers, size) / C(pool, size).
pub fn chance_of_detection(pool: usize, killers: usize, size: usize) -> f64 {
    // Each killer in turn lies among the tests that are not drawn.
    let outside = |placed| (pool - size).saturating_sub(placed) as f64 / (pool - placed) as f64;
    1.0 - (0..killers).map(outside).product::<f64>()
}

/// The 95% interval of a share of `count` independent trials, by Wilson's method.
pub fn wilson(share: f64, count: usize) -> Interval {
    let pull = Z_95 * Z_95 / count as f64;
    let reach = (pull * (share * (1.0 - share) + pull / 4.0)).sqrt();
    let end = |reach: f64| ((share + pull / 2.0 + reach) / (1.0 + pull)).clamp(0.0, 1.0);
    Interval {
        low: end(-reach),
        high: end(reach),
    }
}
