//! The mean and spread of independent values, such as one for each subject.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::Interval;

/// A sample of one or more independent values, with its mean, spread and intervals.
#[derive(Clone, Debug)]
pub struct Summary {
    sorted: Vec<f64>,
}

impl Summary {
    /// Summarizes the values, or gives `None` if there is none.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut sorted = Vec::from_iter(values);
        sorted.sort_unstable_by(f64::total_cmp);
        (!sorted.is_empty()).then_some(Self { sorted })
    }

    /// The number of values in the sample.
    pub fn count(&self) -> usize {
        self.sorted.len()
    }

    /// The arithmetic mean of the values.
    pub fn mean(&self) -> f64 {
        self.sorted.iter().sum::<f64>() / self.count() as f64
    }

    /// The sample standard deviation of the values, or `None` if there is only one.
    pub fn deviation(&self) -> Option<f64> {
        let mean = self.mean();
        let squares: f64 = self.sorted.iter().map(|value| (value - mean).powi(2)).sum();
        (self.count() > 1).then(|| (squares / (self.count() - 1) as f64).sqrt())
    }

    /// Where the middle 95% of the population lie. The k-th of n values stands for the quantile
    /// k / (n + 1).
    pub fn central_range(&self) -> Option<Interval> {
        let quantile = |share: f64| {
            let last = self.count() - 1;
            let place = (share * (self.count() + 1) as f64 - 1.0).clamp(0.0, last as f64);
            let [below, above] =
                [place.floor(), place.ceil()].map(|index| self.sorted[index as usize]);
            below + (above - below) * place.fract()
        };
        (self.count() > 1).then(|| Interval {
            low: quantile(0.025),
            high: quantile(0.975),
        })
    }

    /// The 95% interval of the mean by Student's t, or `None` if there is only one value.
    pub fn interval(&self) -> Option<Interval> {
        let (error, student) = self.error()?;
        let reach = error * student.inverse_cdf(0.975);
        Some(Interval {
            low: self.mean() - reach,
            high: self.mean() + reach,
        })
    }

    /// The two-sided p-value of Student's test that the mean is 0.
    pub(crate) fn p(&self) -> Option<f64> {
        let (error, student) = self.error()?;
        Some(match self.mean().abs() {
            0.0 => 1.0,
            _ if error == 0.0 => 0.0,
            distance => 2.0 * student.sf(distance / error),
        })
    }

    fn error(&self) -> Option<(f64, StudentsT)> {
        let count = self.count() as f64;
        let student = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
        Some((self.deviation()? / count.sqrt(), student))
    }
}
