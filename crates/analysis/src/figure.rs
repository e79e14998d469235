//! A number with its 95% interval.

use lab_statistics::{Estimate, Interval, Summary};
use serde::Serialize;

/// The ends of a 95% confidence interval, or `None` for both if there is too little data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bounds {
    /// The lower end of the 95% interval.
    pub ci_low: Option<f64>,
    /// The upper end of the 95% interval.
    pub ci_high: Option<f64>,
}

/// A mean of independent values, such as one for each subject, with its 95% interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Figure {
    /// The mean, or `None` if there is no value.
    pub mean: Option<f64>,
    /// The 95% interval of the mean, by Student's t.
    #[serde(flatten)]
    pub bounds: Bounds,
}

impl From<Option<Interval>> for Bounds {
    fn from(interval: Option<Interval>) -> Self {
        Self {
            ci_low: interval.map(|interval| interval.low),
            ci_high: interval.map(|interval| interval.high),
        }
    }
}

impl Bounds {
    /// Clamps the interval to ±`limit`, as one over few subjects can reach past what is possible.
    pub(crate) fn within(self, limit: f64) -> Self {
        let [ci_low, ci_high] =
            [self.ci_low, self.ci_high].map(|end| Some(end?.clamp(-limit, limit)));
        Self { ci_low, ci_high }
    }
}

impl Figure {
    /// The mean of the values, with its 95% interval.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let summary = Summary::of(values);
        Self {
            mean: summary.as_ref().map(Summary::mean),
            bounds: summary.and_then(|summary| summary.interval()).into(),
        }
    }

    /// The mean of one estimate for each subject. A lone subject keeps its bootstrap interval.
    pub(crate) fn over_subjects(estimates: &[Option<Estimate>]) -> Self {
        match estimates {
            [Some(only)] => Self {
                mean: Some(only.value),
                bounds: only.interval().into(),
            },
            _ => Self::of(estimates.iter().flatten().map(|estimate| estimate.value)),
        }
    }
}
