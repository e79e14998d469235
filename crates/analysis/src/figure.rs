//! A number with its 95% interval.

use lab_statistics::{Estimate, Interval, Summary};
use serde::Serialize;

/// The ends of an interval, if there is one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Bounds {
    /// The lower.
    pub ci_low: Option<f64>,
    /// The upper.
    pub ci_high: Option<f64>,
}

/// A mean over independent units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Figure {
    /// `None` if there is no unit.
    pub mean: Option<f64>,
    /// Student's interval.
    #[serde(flatten)]
    pub bounds: Bounds,
}

impl From<Option<Interval>> for Bounds {
    fn from(interval: Option<Interval>) -> Self {
        Self {
            ci_low: interval.map(|it| it.low),
            ci_high: interval.map(|it| it.high),
        }
    }
}

impl Bounds {
    /// Student's interval over a few subjects can reach past what is possible.
    pub(crate) fn within(self, limit: f64) -> Self {
        let [ci_low, ci_high] =
            [self.ci_low, self.ci_high].map(|it| Some(it?.clamp(-limit, limit)));
        Self { ci_low, ci_high }
    }
}

impl Figure {
    /// The mean of the values.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let summary = Summary::of(values);
        Self {
            mean: summary.as_ref().map(Summary::mean),
            bounds: summary.and_then(|it| it.interval()).into(),
        }
    }

    /// With the subjects as the units. A lone subject keeps its own interval.
    pub(crate) fn over_subjects(estimates: &[Option<Estimate>]) -> Self {
        match estimates {
            [Some(only)] => Self {
                mean: Some(only.value),
                bounds: only.interval().into(),
            },
            _ => Self::of(estimates.iter().flatten().map(|it| it.value)),
        }
    }
}
