//! The correlations within one subject.

use lab_model::{Column, SuiteTable};
use lab_statistics::{Estimate, Ranks, Scope, Strata, Summary};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Bounds, Contrast, Gap};

/// The metric and the score of each column of the paper's Table III.
pub const TABLE_III: [(&str, &str); 4] = [
    ("lc", "ms_normalized"),
    ("lc", "ms_raw"),
    ("psc", "ms_normalized"),
    ("psc", "ms_raw"),
];
/// How many suites of each size the paper draws.
pub const REPEAT_COUNT: usize = 10;
const MIN_REPEATS: usize = 10;
const MAX_REPEATS: usize = 1000;
/// The same file always gets the same intervals.
const SEED: u64 = 2019;

/// All that is found about one subject.
#[derive(Serialize)]
pub struct SubjectCorrelations {
    /// Its name.
    pub subject: String,
    /// How many it has.
    pub suites: usize,
    /// With the sizes pooled. Those of [`TABLE_III`] come first.
    pub cells: Vec<Cell>,
    /// Over pairs of equal size. There is none if the sizes are unknown.
    pub within_size: Vec<Cell>,
    /// Between metrics.
    pub gaps: Vec<Gap>,
    /// There is none if there are too few suites.
    pub repeats: Vec<Repeat>,
    /// For each contrast.
    #[serde(skip)]
    pub(crate) differences: Vec<Option<Estimate>>,
}

/// τ of one metric and one score.
#[derive(Serialize)]
pub struct Cell {
    /// A column's name.
    pub metric: String,
    /// A column's name.
    pub score: String,
    /// How many have both values.
    pub suites: usize,
    /// `None` if a column is constant.
    pub tau: Option<f64>,
    /// The two-sided p-value under independence.
    pub p: Option<f64>,
    /// From the bootstrap.
    #[serde(flatten)]
    pub bounds: Bounds,
    #[serde(skip)]
    estimate: Option<Estimate>,
}

/// How a figure of Table III moves from one study of the paper's size to the next.
#[derive(Serialize)]
pub struct Repeat {
    /// `lc`, `psc`, or `psc-lc` for their gap.
    pub metric: &'static str,
    /// A column's name.
    pub score: &'static str,
    /// The studies in which the figure is defined.
    pub studies: usize,
    /// Over those.
    pub mean: f64,
    /// The standard deviation.
    pub deviation: f64,
    /// The 2.5th percentile.
    pub low: f64,
    /// The 97.5th.
    pub high: f64,
    /// The share of studies in which it is above 0.
    pub positive: f64,
}

impl SubjectCorrelations {
    /// Its gaps are not judged yet.
    pub(crate) fn of(table: &SuiteTable, contrasts: &[Contrast], resamples: usize) -> Self {
        let sizes = table.sizes.clone().unwrap_or_else(|| vec![0; table.suites]);
        let strata = Strata::new(sizes, resamples, SEED);
        let [metrics, scores] = [&table.metrics, &table.scores].map(|columns| {
            let ranked = columns.par_iter().map(|it| (it, Ranks::of(&it.values)));
            ranked.collect::<Vec<_>>()
        });
        let mut pairs: Vec<_> = (metrics.iter())
            .flat_map(|metric| scores.iter().map(move |score| (metric, score)))
            .collect();
        pairs.sort_by_key(|(x, y)| !TABLE_III.contains(&(&x.0.name, &y.0.name)));
        let cells = |scope| {
            let pairs = pairs.par_iter().with_max_len(1);
            pairs.map(|(x, y)| Cell::of(&strata, x, y, scope)).collect()
        };
        let taus = |names: (&str, &str)| {
            let found = pairs.iter().find(|(x, y)| names == (&x.0.name, &y.0.name));
            let repeats = found.map(|(x, y)| strata.repeats(&x.1, &y.1, REPEAT_COUNT, MAX_REPEATS));
            repeats.unwrap_or_default()
        };
        let mut row = Self {
            subject: table.subject.clone(),
            suites: table.suites,
            cells: cells(Scope::Pooled),
            within_size: Vec::new(),
            gaps: Vec::new(),
            repeats: Vec::new(),
            differences: Vec::new(),
        };
        if table.sizes.is_some() {
            row.within_size = cells(Scope::WithinSize);
            for score in ["ms_normalized", "ms_raw"] {
                let (lc, psc) = (taus(("lc", score)), taus(("psc", score)));
                let gaps = psc.iter().zip(&lc).map(|(&psc, &lc)| Some(psc? - lc?));
                let figures = [("lc", &lc), ("psc", &psc), ("psc-lc", &gaps.collect())];
                (row.repeats).extend(
                    figures
                        .iter()
                        .filter_map(|it| Repeat::of(it.0, score, it.1)),
                );
            }
        }
        let difference = |it: &Contrast| {
            let ranks = |name: &str| {
                Some(
                    &metrics
                        .iter()
                        .chain(&scores)
                        .find(|it| it.0.name == name)?
                        .1,
                )
            };
            let scope = if it.within_size {
                Scope::WithinSize
            } else {
                Scope::Pooled
            };
            // Both τ must be over the same suites.
            let tau = |own: &str, other: &str| {
                let whole = row.estimate(own, &it.score, it.within_size)?;
                match ranks(own)?.beside(ranks(other)?) {
                    Some(part) => Some(strata.correlate(&part, ranks(&it.score)?, scope)?.tau),
                    None => Some(whole),
                }
            };
            Some(tau(&it.metric, &it.against)?.minus(&tau(&it.against, &it.metric)?))
        };
        row.differences = contrasts.par_iter().map(difference).collect();
        row
    }

    /// Those that are pooled, or those within size.
    pub fn cells_in(&self, within_size: bool) -> &[Cell] {
        match within_size {
            true => &self.within_size,
            false => &self.cells,
        }
    }

    /// The one of this metric and this score.
    pub fn cell(&self, metric: &str, score: &str, within_size: bool) -> Option<&Cell> {
        (self.cells_in(within_size).iter()).find(|it| it.metric == metric && it.score == score)
    }

    pub(crate) fn estimate(&self, metric: &str, score: &str, within: bool) -> Option<Estimate> {
        self.cell(metric, score, within)?.estimate.clone()
    }
}

impl Cell {
    fn of(strata: &Strata, x: &(&Column, Ranks), y: &(&Column, Ranks), scope: Scope) -> Self {
        let found = strata.correlate(&x.1, &y.1, scope);
        let pairs = x.0.values.iter().zip(&y.0.values);
        Self {
            metric: x.0.name.clone(),
            score: y.0.name.clone(),
            suites: pairs.filter(|(x, y)| x.is_some() && y.is_some()).count(),
            tau: found.as_ref().map(|it| it.tau.value),
            p: found.as_ref().map(|it| it.p),
            bounds: found.as_ref().and_then(|it| it.tau.interval()).into(),
            estimate: found.map(|it| it.tau),
        }
    }
}

impl Repeat {
    fn of(metric: &'static str, score: &'static str, values: &[Option<f64>]) -> Option<Self> {
        let defined = values.iter().flatten().copied();
        let summary = Summary::of(defined.clone()).filter(|it| it.count() >= MIN_REPEATS)?;
        let range = summary.central_range()?;
        Some(Self {
            metric,
            score,
            studies: summary.count(),
            mean: summary.mean(),
            deviation: summary.deviation()?,
            low: range.low,
            high: range.high,
            positive: defined.filter(|&it| it > 0.0).count() as f64 / summary.count() as f64,
        })
    }
}
