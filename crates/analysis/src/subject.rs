//! The correlations within one subject.

use std::collections::BTreeMap;

use lab_model::{Column, Provenance, SuiteTable};
use lab_statistics::{Estimate, Ranks, Scope, Strata, Summary};
use rayon::prelude::*;
use serde::Serialize;

use crate::{Bounds, Contrast, Gap};

/// The coverage criterion and the mutation score that each column correlates in Table III of the
/// paper on program state coverage (Etemadi Someoliayi et al. 2019).
pub const TABLE_III: [(&str, &str); 4] = [
    ("lc", "ms_normalized"),
    ("lc", "ms_raw"),
    ("psc", "ms_normalized"),
    ("psc", "ms_raw"),
];
/// How many suites of each size the replicated study (Etemadi Someoliayi et al. 2019) draws.
pub const REPEAT_COUNT: usize = 10;
const MIN_REPEATS: usize = 10;
const MAX_REPEATS: usize = 1000;
/// The seed of the bootstrap. It is fixed, so that the same file always gets the same intervals.
const SEED: u64 = 2019;

/// The correlations between the criteria and the mutation scores on the suites of one subject.
#[derive(Serialize)]
pub struct SubjectCorrelations {
    /// The name of the subject.
    pub subject: String,
    /// What the subject's suites were made from.
    pub provenance: Provenance,
    /// The number of the subject's suites.
    pub suites: usize,
    /// How many suites there are of each size. It is empty if the sizes are unknown.
    #[serde(skip)]
    pub sizes: BTreeMap<u32, usize>,
    /// Kendall's τ of each criterion with each mutation score, over suites of any sizes. Those of
    /// [`TABLE_III`] come first.
    pub cells: Vec<Cell>,
    /// Kendall's τ of each criterion with each mutation score, among suites of equal size. It is
    /// empty if the sizes are unknown.
    pub within_size: Vec<Cell>,
    /// The differences in Kendall's τ between coverage criteria, each with its verdict.
    pub gaps: Vec<Gap>,
    /// How τ varies between small studies of ten suites a size. It is empty if suites are too few.
    pub repeats: Vec<Repeat>,
    /// The difference in τ for each pair of criteria, until it gets a verdict and moves to `gaps`.
    #[serde(skip)]
    pub(crate) differences: Vec<Option<Estimate>>,
}

/// Kendall's τ between one criterion and one mutation score, on the suites of one subject.
#[derive(Serialize)]
pub struct Cell {
    /// The name of the criterion, such as `psc`.
    pub metric: String,
    /// The name of the mutation score, such as `ms_raw`.
    pub score: String,
    /// The number of suites for which both the coverage and the mutation score are defined.
    pub suites: usize,
    /// Kendall's τ-b, or `None` if the coverage or the mutation score is the same for all suites.
    pub tau: Option<f64>,
    /// The two-sided p-value for the hypothesis that coverage and mutation score are independent.
    pub p: Option<f64>,
    /// The 95% interval of τ, from the bootstrap.
    #[serde(flatten)]
    pub bounds: Bounds,
    /// Spearman's ρ on the same suites.
    pub spearman: Option<f64>,
    /// Pearson's r on the same suites.
    pub pearson: Option<f64>,
    #[serde(skip)]
    estimate: Option<Estimate>,
}

/// How a Kendall's τ of coverage with mutation score varies between studies of ten suites a size.
#[derive(Clone, Serialize)]
pub struct Repeat {
    /// The criterion whose τ is summarized, `lc` or `psc`, or `psc-lc` for their difference.
    pub metric: &'static str,
    /// The name of the mutation score, such as `ms_raw`.
    pub score: &'static str,
    /// The number of repeated studies in which τ, or the difference in τ, is defined.
    pub studies: usize,
    /// The mean of τ, or of the difference in τ, over the repeated studies.
    pub mean: f64,
    /// The standard deviation of τ, or of the difference in τ, over the repeated studies.
    pub deviation: f64,
    /// The 2.5th percentile of τ, or of the difference in τ, over the repeated studies.
    pub low: f64,
    /// The 97.5th percentile of τ, or of the difference in τ, over the repeated studies.
    pub high: f64,
    /// The share of the repeated studies in which τ, or the difference in τ, is above 0.
    pub positive: f64,
    /// The lowest τ, or difference in τ, of all the repeated studies.
    pub least: f64,
    /// The highest τ, or difference in τ, of all the repeated studies.
    pub most: f64,
    /// The τ, or the difference in τ, of each study.
    #[serde(skip)]
    pub(crate) values: Vec<Option<f64>>,
}

impl SubjectCorrelations {
    /// Computes a subject's correlations, without `gaps`, which are judged over all subjects.
    pub(crate) fn of(table: &SuiteTable, contrasts: &[Contrast], resamples: usize) -> Self {
        let sizes = table.sizes.clone().unwrap_or_else(|| vec![0; table.suites]);
        let strata = Strata::new(sizes, resamples, SEED);
        let [metrics, scores] = [&table.metrics, &table.scores].map(|columns| {
            let ranked = columns
                .par_iter()
                .map(|column| (column, Ranks::of(&column.values)));
            ranked.collect::<Vec<_>>()
        });
        let mut pairs: Vec<_> = metrics
            .iter()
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
            provenance: table.provenance.clone(),
            suites: table.suites,
            sizes: BTreeMap::new(),
            cells: cells(Scope::Pooled),
            within_size: Vec::new(),
            gaps: Vec::new(),
            repeats: Vec::new(),
            differences: Vec::new(),
        };
        for &size in table.sizes.iter().flatten() {
            *row.sizes.entry(size).or_default() += 1;
        }
        if table.sizes.is_some() {
            row.within_size = cells(Scope::WithinSize);
            for score in ["ms_normalized", "ms_raw"] {
                let (lc, psc) = (taus(("lc", score)), taus(("psc", score)));
                let gaps = psc.iter().zip(&lc).map(|(&psc, &lc)| Some(psc? - lc?));
                let figures = [("lc", &lc), ("psc", &psc), ("psc-lc", &gaps.collect())];
                for (metric, taus) in figures {
                    row.repeats.extend(Repeat::of(metric, score, taus));
                }
            }
        }
        let difference = |contrast: &Contrast| {
            let ranks = |name: &str| {
                let mut columns = metrics.iter().chain(&scores);
                Some(&columns.find(|(column, _)| column.name == name)?.1)
            };
            let scope = if contrast.within_size {
                Scope::WithinSize
            } else {
                Scope::Pooled
            };
            // Both τ must be over the same suites.
            let tau = |own: &str, other: &str| {
                let whole = row.estimate(own, &contrast.score, contrast.within_size)?;
                match ranks(own)?.beside(ranks(other)?) {
                    Some(part) => {
                        Some(strata.correlate(&part, ranks(&contrast.score)?, scope)?.tau)
                    }
                    None => Some(whole),
                }
            };
            Some(
                tau(&contrast.metric, &contrast.against)?
                    .minus(&tau(&contrast.against, &contrast.metric)?),
            )
        };
        row.differences = contrasts.par_iter().map(difference).collect();
        row
    }

    /// The correlations over suites of equal size if `within_size`, and else over all suites.
    pub fn cells_in(&self, within_size: bool) -> &[Cell] {
        if within_size {
            &self.within_size
        } else {
            &self.cells
        }
    }

    /// The subject's correlation of the named coverage criterion with the named mutation score.
    pub fn cell(&self, metric: &str, score: &str, within_size: bool) -> Option<&Cell> {
        self.cells_in(within_size)
            .iter()
            .find(|cell| cell.metric == metric && cell.score == score)
    }

    pub(crate) fn estimate(&self, metric: &str, score: &str, within: bool) -> Option<Estimate> {
        self.cell(metric, score, within)?.estimate.clone()
    }
}

impl Cell {
    fn of(strata: &Strata, x: &(&Column, Ranks), y: &(&Column, Ranks), scope: Scope) -> Self {
        let found = strata.correlate(&x.1, &y.1, scope);
        let others = strata.coefficients((&x.0.values, &x.1), (&y.0.values, &y.1), scope);
        let pairs = x.0.values.iter().zip(&y.0.values);
        Self {
            metric: x.0.name.clone(),
            score: y.0.name.clone(),
            suites: pairs.filter(|(x, y)| x.is_some() && y.is_some()).count(),
            tau: found.as_ref().map(|found| found.tau.value),
            p: found.as_ref().map(|found| found.p),
            bounds: found.as_ref().and_then(|found| found.tau.interval()).into(),
            spearman: others.spearman,
            pearson: others.pearson,
            estimate: found.map(|found| found.tau),
        }
    }
}

impl Repeat {
    fn of(metric: &'static str, score: &'static str, values: &[Option<f64>]) -> Option<Self> {
        let defined = values.iter().flatten().copied();
        let summary =
            Summary::of(defined.clone()).filter(|summary| summary.count() >= MIN_REPEATS)?;
        let range = summary.central_range()?;
        Some(Self {
            metric,
            score,
            studies: summary.count(),
            mean: summary.mean(),
            deviation: summary.deviation()?,
            low: range.low,
            high: range.high,
            least: defined.clone().fold(f64::MAX, f64::min),
            most: defined.clone().fold(f64::MIN, f64::max),
            values: values.into(),
            positive: defined.filter(|&value| value > 0.0).count() as f64 / summary.count() as f64,
        })
    }
}
