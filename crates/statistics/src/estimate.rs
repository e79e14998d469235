//! A value with its bootstrap distribution.

use crate::Summary;

/// Past this share of undefined resamples, the others are no fair picture.
const MAX_UNDEFINED: f64 = 0.1;

/// A statistic, and its value in each resample.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// On the data as they are.
    pub value: f64,
    replicates: Vec<Option<f64>>,
}

/// A 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// Its lower end.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
}

impl Estimate {
    pub(crate) fn new(value: f64, replicates: Vec<Option<f64>>) -> Self {
        Self { value, replicates }
    }

    /// The gap to an estimate from the same resamples.
    #[must_use]
    pub fn minus(&self, other: &Self) -> Self {
        let pairs = self.replicates.iter().zip(&other.replicates);
        let gaps = pairs.map(|(&one, &other)| Some(one? - other?));
        Self::new(self.value - other.value, gaps.collect())
    }

    /// From the 2.5th to the 97.5th percentile of the resamples.
    pub fn interval(&self) -> Option<Interval> {
        self.spread()?.central_range()
    }

    pub(crate) fn spread(&self) -> Option<Summary> {
        let (defined, all) = (self.replicates.iter().flatten(), self.replicates.len());
        Summary::of(defined.copied())
            .filter(|it| (all - it.count()) as f64 <= all as f64 * MAX_UNDEFINED)
    }
}
