//! Checks on a comparison: could ties, the placebo's likeness or the seed explain what it shows?

use lab_model::{Column, Coverage, States, SuiteTable, kind};
use lab_statistics::{break_ties, kendall, wilson};
use serde::Serialize;

use crate::{Bounds, Comparison, Figure, REPEAT_COUNT, Repeat, SubjectCorrelations};

/// The scores of Table III.
const SCORES: [&str; 2] = ["ms_normalized", "ms_raw"];

/// What a study finds with `controls = true`.
#[derive(Serialize)]
pub struct Controls {
    /// The contrast's two criteria and the size, with the ties in each broken at random.
    pub ties_broken: Comparison,
    /// How often each subject's states tell more than its hit counts.
    pub states: Vec<StatesAndHits>,
    /// The mean over the subjects of the share of cells in which states and hits differ.
    pub states_differ: Figure,
    /// The gap of PSC over LC in small studies, for each subject and score of Table III.
    pub gaps: Vec<RepeatedGap>,
    /// How often PSC leads LC on all subjects at once, for each score of Table III.
    pub leads: Vec<Lead>,
}

/// In how many pairs of a test and a line that it runs the states are fewer than the runs.
#[derive(Serialize)]
pub struct StatesAndHits {
    /// The name of the subject.
    pub subject: String,
    /// The number of pairs of a test and a line that it runs.
    pub cells: usize,
    /// In how many the number of distinct states is not that of the runs, both up to the cap.
    pub differing: usize,
}

/// τ of PSC minus τ of LC on one subject, in studies of ten suites a size.
#[derive(Serialize)]
pub struct RepeatedGap {
    /// The name of the subject.
    pub subject: String,
    /// How the gap varies over the repeats.
    #[serde(flatten)]
    pub repeat: Repeat,
    /// The gap in the first ten suites of each size, which the seed gives with a count of ten.
    pub of_seed: Option<f64>,
    /// The gap in an earlier study, if the experiment gives its values.
    pub published: Option<f64>,
}

/// The share of the repeats in which τ of PSC is above that of LC on every subject.
#[derive(Serialize)]
pub struct Lead {
    /// The name of the mutation score.
    pub score: &'static str,
    /// The number of repeats in which all these τ are defined.
    pub studies: usize,
    /// The share of those in which PSC leads everywhere.
    pub share: f64,
    /// The 95% interval of the share, by Wilson's method.
    #[serde(flatten)]
    pub bounds: Bounds,
}

impl Controls {
    /// Computes the controls of a comparison of these tables. `published` gives a subject's values
    /// of Table III in an earlier study, and `seed` breaks the ties.
    pub fn of(
        comparison: &Comparison,
        tables: &[SuiteTable],
        states: Vec<StatesAndHits>,
        published: impl Fn(&str) -> Option<[f64; 4]>,
        seed: u64,
    ) -> Self {
        let untied = Vec::from_iter(tables.iter().map(|table| untied(table, comparison, seed)));
        let mut gaps = Vec::new();
        for (index, score) in SCORES.into_iter().enumerate() {
            for (row, table) in comparison.subjects.iter().zip(tables) {
                let tau = |metric| first_study(table, metric, score);
                gaps.extend(gap_of(row, score).map(|repeat| RepeatedGap {
                    subject: row.subject.clone(),
                    repeat: repeat.clone(),
                    of_seed: tau("psc").zip(tau("lc")).map(|(psc, lc)| psc - lc),
                    published: published(&row.subject).map(|taus| taus[2 + index] - taus[index]),
                }));
            }
        }
        let pooled = states
            .iter()
            .filter(|own| comparison.overall.includes(&own.subject));
        let leads = SCORES
            .into_iter()
            .filter_map(|score| Lead::of(comparison, score));
        Self {
            ties_broken: Comparison::of(
                &untied,
                &comparison.contrast,
                comparison.resamples,
                |_| (),
            ),
            states_differ: Figure::of(pooled.map(StatesAndHits::share)),
            leads: leads.collect(),
            states,
            gaps,
        }
    }
}

impl StatesAndHits {
    /// Compares a subject's states with its hit counts, both up to `cap`. `None` if either is missing.
    pub fn of(subject: &str, coverage: &Coverage, cap: u32) -> Option<Self> {
        let hits = coverage.observed.get(kind::HITS)?;
        let (mut cells, mut differing) = (0, 0);
        for (test, hits) in coverage.tests.iter().zip(&hits.tests) {
            for (line, states) in &test.lines {
                let states = match states {
                    States::Few(hashes) => cap.min(hashes.len() as u32),
                    States::Full => cap,
                };
                let found = hits.binary_search_by_key(&line.0, |hit| hit.site);
                let runs = found.map_or(0, |index| hits[index].value.min(cap.into()));
                cells += 1;
                differing += usize::from(runs != u64::from(states));
            }
        }
        (cells > 0 && !coverage.reads.is_unavailable).then(|| Self {
            subject: subject.into(),
            cells,
            differing,
        })
    }

    /// The share of the cells that differ.
    pub fn share(&self) -> f64 {
        self.differing as f64 / self.cells as f64
    }
}

impl Lead {
    fn of(comparison: &Comparison, score: &'static str) -> Option<Self> {
        let rows = comparison.pooled().into_iter();
        let gaps: Vec<&Repeat> = rows.map(|row| gap_of(row, score)).collect::<Option<_>>()?;
        let count = gaps.iter().map(|gap| gap.values.len()).min()?;
        let least = |study: usize| {
            gaps.iter()
                .try_fold(f64::MAX, |least, gap| Some(least.min(gap.values[study]?)))
        };
        let least = Vec::from_iter((0..count).filter_map(least));
        let leading = least.iter().filter(|&&gap| gap > 0.0).count();
        let share = leading as f64 / least.len() as f64;
        (!least.is_empty()).then(|| Self {
            score,
            studies: least.len(),
            share,
            bounds: Some(wilson(share, least.len())).into(),
        })
    }
}

fn gap_of<'a>(row: &'a SubjectCorrelations, score: &str) -> Option<&'a Repeat> {
    let mut repeats = row.repeats.iter();
    repeats.find(|repeat| repeat.metric == "psc-lc" && repeat.score == score)
}

/// The columns of the contrast and the size, with no two suites tied in a criterion.
fn untied(table: &SuiteTable, comparison: &Comparison, seed: u64) -> SuiteTable {
    let contrast = &comparison.contrast;
    let mut untied = table.clone();
    untied.scores.retain(|column| column.name == contrast.score);
    untied
        .metrics
        .retain(|column| [&contrast.metric, &contrast.against, "size"].contains(&&*column.name));
    for (number, Column { values, .. }) in (0..).zip(&mut untied.metrics) {
        *values = break_ties(values, seed, number);
    }
    untied
}

/// Kendall's τ over the first ten suites of each size.
fn first_study(table: &SuiteTable, metric: &str, score: &str) -> Option<f64> {
    let (x, y, sizes) = (
        table.column(metric)?,
        table.column(score)?,
        table.sizes.as_ref()?,
    );
    let is_early = |&row: &usize| row < REPEAT_COUNT || sizes[row - REPEAT_COUNT] != sizes[row];
    let pairs = (0..table.suites)
        .filter(is_early)
        .filter_map(|row| x.values[row].zip(y.values[row]));
    Some(kendall(&Vec::from_iter(pairs))?.tau)
}

#[cfg(test)]
mod tests {
    use lab_model::{LineId, Observation, TestStates};

    use super::*;

    #[test]
    fn states_and_hits_are_compared_up_to_the_cap() {
        let few = |count| States::Few((0..count).collect());
        let cells = [
            (few(1), 1),
            (few(2), 5),
            (few(12), 25),
            (States::Full, 30),
            (few(9), 30),
        ];
        let mut coverage = Coverage::default();
        let (mut lines, mut hits) = (Vec::new(), Vec::new());
        for (site, (states, value)) in (0..).zip(cells) {
            lines.push((LineId(site), states));
            hits.push(Observation { site, value });
        }
        let name = String::new();
        coverage.tests.push(TestStates { name, lines });
        coverage
            .observed
            .entry(kind::HITS.into())
            .or_default()
            .add_test(hits);
        let found = StatesAndHits::of("a", &coverage, 10).unwrap();
        assert_eq!((found.differing, found.cells), (2, 5));
    }
}
