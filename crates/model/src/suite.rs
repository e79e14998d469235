//! A set of tests, with its scores.

use crate::{Metric, Ratio, TestId};

/// A scored set of distinct tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// Which of the draws of this size it is, from 0. With the seed, this fixes its tests.
    pub draw: u32,
    /// Sorted.
    pub tests: Vec<TestId>,
    /// What those tests achieve together.
    pub scores: Scores,
}

/// What a suite achieves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scores {
    /// By each of [`Scorer::metrics`](crate::Scorer::metrics).
    pub metrics: Vec<Ratio>,
    /// Killed mutants over the non-equivalent mutants that the suite covers.
    pub ms_normalized: Ratio,
    /// Killed mutants over all non-equivalent mutants.
    pub ms_raw: Ratio,
    /// Likewise, among the [subsuming](crate::Faults::subsuming) mutants.
    pub ms_subsuming: Ratio,
}

/// The suites of one subject, as columns of equal length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SuiteTable {
    /// Its name.
    pub subject: String,
    /// How many suites there are.
    pub suites: usize,
    /// How many tests each has, if that is known.
    pub sizes: Option<Vec<u32>>,
    /// The criteria.
    pub metrics: Vec<Column>,
    /// The mutation scores.
    pub scores: Vec<Column>,
}

/// A value for each suite, or none where it is undefined.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Unique in its table.
    pub name: String,
    /// None of them is NaN.
    pub values: Vec<Option<f64>>,
}

impl SuiteTable {
    /// The scores of suites that were scored by these metrics.
    pub fn of(subject: &str, metrics: &[Metric], suites: &[Suite]) -> Self {
        let column = |name: &str, score: &dyn Fn(&Scores) -> Ratio| Column {
            name: name.into(),
            values: suites.iter().map(|it| score(&it.scores).value()).collect(),
        };
        Self {
            subject: subject.into(),
            suites: suites.len(),
            sizes: Some(suites.iter().map(|it| it.tests.len() as u32).collect()),
            metrics: (metrics.iter().enumerate())
                .map(|(index, metric)| column(&metric.name, &|it| it.metrics[index]))
                .collect(),
            scores: (Scores::MUTATION.iter().enumerate())
                .map(|(index, name)| column(name, &|it| it.mutation()[index]))
                .collect(),
        }
    }

    /// The metric or the score with this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        (self.metrics.iter().chain(&self.scores)).find(|it| it.name == name)
    }
}

impl Scores {
    /// The names of the mutation scores.
    pub const MUTATION: [&str; 3] = ["ms_normalized", "ms_raw", "ms_subsuming"];

    /// In the order of their names.
    pub fn mutation(&self) -> [Ratio; 3] {
        [self.ms_normalized, self.ms_raw, self.ms_subsuming]
    }
}
