//! A value with its bootstrap distribution.

use crate::Summary;

/// The largest share of resamples in which a statistic may be undefined and still get an interval.
const MAX_UNDEFINED: f64 = 0.1;

/// A statistic, with its value in each bootstrap resample.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// The statistic on the original data.
    pub value: f64,
    replicates: Vec<Option<f64>>,
}

/// A 95% interval, such as a confidence interval or the central range of a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
}

impl Estimate {
    pub(crate) fn new(value: f64, replicates: Vec<Option<f64>>) -> Self {
        Self { value, replicates }
    }

    /// Subtracts an estimate from the same resamples, both in its value and in each resample.
    #[must_use]
    pub fn minus(&self, other: &Self) -> Self {
        let pairs = self.replicates.iter().zip(&other.replicates);
        let gaps = pairs.map(|(&one, &other)| Some(one? - other?));
        Self::new(self.value - other.value, gaps.collect())
    }

    /// The 95% bootstrap interval, from the 2.5th to the 97.5th percentile of the resamples.
    pub fn interval(&self) -> Option<Interval> {
        self.spread()?.central_range()
    }

    pub(crate) fn spread(&self) -> Option<Summary> {
        let (defined, all) = (self.replicates.iter().flatten(), self.replicates.len());
        Summary::of(defined.copied())
            .filter(|spread| (all - spread.count()) as f64 <= all as f64 * MAX_UNDEFINED)
    }
}
