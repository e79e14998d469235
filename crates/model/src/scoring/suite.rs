//! A set of tests, with its scores.

use crate::{Metric, Provenance, Ratio, TestId};

/// A scored set of distinct tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// The suite's number among those of its size, from 0. With the seed, this fixes its tests.
    pub draw: u32,
    /// The tests of the suite, sorted.
    pub tests: Vec<TestId>,
    /// The coverage and the mutation scores of the suite.
    pub scores: Scores,
}

/// The coverage of one suite by each criterion, and its mutation scores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scores {
    /// The suite's score by each of [`Scorer::metrics`](crate::Scorer::metrics), in that order.
    pub metrics: Vec<Ratio>,
    /// Killed mutants over the non-equivalent mutants that the suite covers.
    pub ms_normalized: Ratio,
    /// Killed mutants over all non-equivalent mutants.
    pub ms_raw: Ratio,
    /// Killed [subsuming](crate::Faults::subsuming) mutants over all subsuming mutants.
    pub ms_subsuming: Ratio,
    /// The real faults that the suite finds over those that the pool does, if any were looked for.
    pub real_faults: Option<Ratio>,
}

/// The coverage and the mutation scores of one subject's suites, as columns of equal length.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SuiteTable {
    /// The name of the subject.
    pub subject: String,
    /// What the suites were made from, as far as that is recorded.
    pub provenance: Provenance,
    /// The number of suites, which is the length of each column.
    pub suites: usize,
    /// The number of tests in each suite, if that is known.
    pub sizes: Option<Vec<u32>>,
    /// The coverage of the suites, in one column for each criterion.
    pub metrics: Vec<Column>,
    /// The mutation scores of the suites, in one column for each variant of the score.
    pub scores: Vec<Column>,
}

/// The values of one criterion or mutation score for all suites of a table.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// The column's name, which is unique in its table.
    pub name: String,
    /// One value for each suite. An undefined one is `None`, and never NaN.
    pub values: Vec<Option<f64>>,
}

impl SuiteTable {
    /// Lays out suites as columns. `metrics` must be the criteria that scored them.
    pub fn of(provenance: Provenance, metrics: &[Metric], suites: &[Suite]) -> Self {
        let column = |name: &str, score: &dyn Fn(&Scores) -> Ratio| Column {
            name: name.into(),
            values: Vec::from_iter(suites.iter().map(|suite| score(&suite.scores).value())),
        };
        let metric = |(index, metric): (usize, &Metric)| {
            column(&metric.name, &|scores| scores.metrics[index])
        };
        let score = |(index, name): (usize, &str)| column(name, &|scores| scores.mutation()[index]);
        let mut scores = Vec::from_iter((0..).zip(Scores::MUTATION).map(score));
        if Scores::have_real_faults(suites) {
            scores.push(column(Scores::REAL_FAULTS, &Scores::real));
        }
        let sizes = suites.iter().map(|suite| suite.tests.len() as u32);
        Self {
            subject: provenance.subject.clone(),
            provenance,
            suites: suites.len(),
            sizes: Some(sizes.collect()),
            metrics: metrics.iter().enumerate().map(metric).collect(),
            scores,
        }
    }

    /// The column of the criterion or the mutation score with this name.
    pub fn column(&self, name: &str) -> Option<&Column> {
        let mut columns = self.metrics.iter().chain(&self.scores);
        columns.find(|column| column.name == name)
    }
}

impl Scores {
    /// The column names of the three mutation scores.
    pub const MUTATION: [&str; 3] = ["ms_normalized", "ms_raw", "ms_subsuming"];

    /// The column name of the share of real faults that a suite finds.
    pub const REAL_FAULTS: &str = "real_faults";
    /// The column names of all scores that a criterion may predict.
    pub const PREDICTED: [&str; 4] = {
        let [normalized, raw, subsuming] = Self::MUTATION;
        [normalized, raw, subsuming, Self::REAL_FAULTS]
    };

    /// Whether these suites were scored on real faults.
    pub fn have_real_faults(suites: &[Suite]) -> bool {
        let first = suites.first();
        first.is_some_and(|suite| suite.scores.real_faults.is_some())
    }

    /// The share of the real faults that the suite finds, which is undefined if there is none.
    pub fn real(&self) -> Ratio {
        self.real_faults.unwrap_or(Ratio::of(0, 0))
    }

    /// The three mutation scores, in the order of [`Self::MUTATION`].
    pub fn mutation(&self) -> [Ratio; 3] {
        [self.ms_normalized, self.ms_raw, self.ms_subsuming]
    }
}
