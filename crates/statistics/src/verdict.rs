//! Whether one metric is better than another, on each subject and over all.

use crate::normal::two_sided_p;
use crate::{Estimate, Interval, Summary};

const LEVEL: f64 = 0.05;

/// Whether one criterion's Kendall's τ beats another's, given the smallest difference that matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// The first criterion's τ is significantly higher, and by at least the margin that matters.
    Better,
    /// The first criterion's τ is significantly lower, and by at least the margin that matters.
    Worse,
    /// The two criteria's τ differ by significantly less than the margin that matters.
    Equivalent,
    /// The data show neither a difference in τ that matters nor that there is none.
    Undecided,
}

/// A difference in Kendall's τ between two criteria, with its uncertainty and its verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Judged {
    /// The estimated difference between the Kendall's τ of two criteria.
    pub gap: f64,
    /// The 95% interval of the difference in τ, not corrected for the number of subjects.
    pub interval: Option<Interval>,
    /// The two-sided p-value for equal τ. On a single subject, it has Holm's correction.
    pub p: Option<f64>,
    /// Whether the first criterion's τ is better than the second's, worse, or equivalent.
    pub verdict: Verdict,
}

impl Verdict {
    /// The name of the verdict in reports and JSON.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Tests a difference in τ on each subject, with Holm's correction over them all. The p-values come
/// from the bootstrap's standard error, as its percentiles are too coarse in the tails.
pub fn judge(gaps: &[Option<Estimate>], margin: f64) -> Vec<Option<Judged>> {
    let corrected = |distance: &dyn Fn(f64) -> f64| {
        let p = |gap: &Estimate| {
            let (error, distance) = (gap.spread()?.deviation()?, distance(gap.value.abs()));
            Some(if distance > 0.0 {
                two_sided_p(distance / error)
            } else {
                1.0
            })
        };
        holm(&Vec::from_iter(gaps.iter().map(|gap| p(gap.as_ref()?))))
    };
    let (of_zero, of_margin) = (corrected(&|size| size), corrected(&|size| margin - size));
    let judged = |(index, gap): (usize, &Option<Estimate>)| {
        let gap = gap.as_ref()?;
        let is_sure = [of_zero[index], of_margin[index]].map(|p| p.is_some_and(|p| p < LEVEL));
        Some(Judged {
            gap: gap.value,
            interval: gap.interval(),
            p: of_zero[index],
            verdict: verdict(gap.value, gap.interval(), margin, is_sure),
        })
    };
    gaps.iter().enumerate().map(judged).collect()
}

/// Adjusts p-values for multiple tests by Holm's method (1979). A `None` does not count as a test.
pub fn holm(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let numbered = p_values.iter().enumerate();
    let mut sorted: Vec<(usize, f64)> = numbered.filter_map(|(at, &p)| Some((at, p?))).collect();
    sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
    let (mut adjusted, mut highest) = (vec![None; p_values.len()], 0_f64);
    for (&(at, p), left) in sorted.iter().zip((1..=sorted.len()).rev()) {
        highest = highest.max(p * left as f64).min(1.0);
        adjusted[at] = Some(highest);
    }
    adjusted
}

impl Judged {
    /// Tests the mean of several subjects' differences in τ by Student's t, and gives a verdict.
    pub fn over(gaps: &Summary, margin: f64) -> Self {
        Self {
            gap: gaps.mean(),
            interval: gaps.interval(),
            p: gaps.p(),
            verdict: verdict(gaps.mean(), gaps.interval(), margin, [true; 2]),
        }
    }
}

fn verdict(gap: f64, interval: Option<Interval>, margin: f64, is_sure: [bool; 2]) -> Verdict {
    let [is_not_zero, is_within] = is_sure;
    match interval {
        Some(range) if is_within && -margin < range.low && range.high < margin => {
            Verdict::Equivalent
        }
        Some(range) if is_not_zero && range.low > 0.0 && gap >= margin => Verdict::Better,
        Some(range) if is_not_zero && range.high < 0.0 && gap <= -margin => Verdict::Worse,
        _ => Verdict::Undecided,
    }
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;

    fn gap(value: f64, error: f64) -> Option<Estimate> {
        let normal = Normal::standard();
        let replicate = |step| Some(value + error * normal.inverse_cdf(f64::from(step) / 1000.0));
        Some(Estimate::new(value, (1..1000).map(replicate).collect()))
    }

    fn verdicts(gaps: &[Option<Estimate>]) -> Vec<&'static str> {
        let judged = judge(gaps, 0.05).into_iter().flatten();
        judged.map(|judged| judged.verdict.name()).collect()
    }

    #[test]
    fn a_gap_must_be_sure_and_must_matter() {
        for (value, error, expected) in [
            (0.2, 0.02, "better"),
            (-0.2, 0.02, "worse"),
            (0.2, 0.15, "undecided"),
            (0.0, 0.1, "undecided"),
            (0.02, 0.005, "equivalent"),
            (0.045, 0.01, "undecided"),
            (0.0, 0.0, "equivalent"),
        ] {
            assert_eq!(verdicts(&[gap(value, error)]), [expected], "{value}");
        }
    }

    #[test]
    fn what_is_barely_sure_alone_is_not_among_many() {
        for (barely, alone) in [(gap(0.21, 0.1), "better"), (gap(0.0, 0.024), "equivalent")] {
            assert_eq!(verdicts(&[barely.clone(), None]), [alone]);
            assert_eq!(verdicts(&[barely, gap(0.0, 0.1)])[0], "undecided");
        }
    }
}
