//! τ of two columns over suites that were drawn size by size.

use std::collections::BTreeMap;

use crate::bootstrap::{MAX_ROWS, Resamples};
use crate::kendall::Group;
use crate::linear::{midranks, pearson};
use crate::{Estimate, Kendall, Ranks, Stream};

/// The fewest rows that are resampled as a group. Fewer say too little about their own spread.
const MIN_RESAMPLED: usize = 5;

/// Which pairs of suites Kendall's τ is computed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// All pairs of suites are compared, whatever their numbers of tests.
    Pooled,
    /// Only pairs of suites with the same number of tests are compared.
    WithinSize,
}

/// The suites of a table grouped by size, with the stratified bootstrap resamples drawn from them.
pub struct Strata {
    sizes: Vec<u32>,
    /// The rows of each size, in random order, so that any part of a group is a fair sample.
    groups: Vec<Vec<u32>>,
    resamples: Resamples,
}

/// Kendall's τ of two columns, with its bootstrap distribution and its p-value.
#[derive(Clone, Debug)]
pub struct Correlation {
    /// Kendall's τ-b on the data and on each resample.
    pub tau: Estimate,
    /// The two-sided p-value under independence.
    pub p: f64,
}

/// Two more coefficients of correlation. Each is `None` if a column is constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coefficients {
    /// Spearman's ρ, with tied values at their mean rank.
    pub spearman: Option<f64>,
    /// Pearson's r.
    pub pearson: Option<f64>,
}

impl Strata {
    /// Prepares the bootstrap for suites of these sizes, one for each row. Rows are resampled
    /// within their size, or across the sizes if one has fewer than five.
    pub fn new(sizes: Vec<u32>, resamples: usize, seed: u64) -> Self {
        let mut by_size: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for (row, &size) in (0..).zip(&sizes) {
            by_size.entry(size).or_default().push(row);
        }
        let shuffled = |(size, mut rows): (u32, Vec<u32>)| {
            Stream::new(seed, "rows", size.into()).shuffle(&mut rows);
            rows
        };
        let groups: Vec<Vec<u32>> = by_size.into_iter().map(shuffled).collect();
        let share = |group: &[u32]| group.len() * MAX_ROWS / sizes.len().max(MAX_ROWS);
        let resamples = if groups.iter().all(|group| share(group) >= MIN_RESAMPLED) {
            let parts: Vec<&[u32]> = groups.iter().map(|group| &group[..share(group)]).collect();
            Resamples::new(&parts, resamples, seed)
        } else if sizes.len() < MIN_RESAMPLED {
            Resamples::new(&[], 0, seed)
        } else {
            let all = shuffled((0, groups.concat()));
            Resamples::new(&[&all[..share(&all)]], resamples, seed)
        };
        Self {
            sizes,
            groups,
            resamples,
        }
    }

    /// Kendall's τ-b of two columns. `None` if either column ties in every pair that is compared.
    pub fn correlate(&self, x: &Ranks, y: &Ranks, scope: Scope) -> Option<Correlation> {
        let Kendall { tau, p } = self.kendall(x, y, scope, 0..self.sizes.len() as u32)?;
        let mut replicates = self.resamples.taus(x, y, |row| self.label(row, scope));
        let part = self.resamples.rows();
        if part.len() < self.sizes.len() {
            // The spread of τ falls with the root of the number of rows.
            let shrinking = (part.len() as f64 / self.sizes.len() as f64).sqrt();
            let centre = self.kendall(x, y, scope, part.iter().copied());
            for replicate in &mut replicates {
                let moved =
                    |(value, centre): (f64, Kendall)| tau + (value - centre.tau) * shrinking;
                *replicate = replicate
                    .zip(centre)
                    .map(|pair| moved(pair).clamp(-1.0, 1.0));
            }
        }
        let tau = Estimate::new(tau, replicates);
        Some(Correlation { tau, p })
    }

    /// Spearman's ρ and Pearson's r of two columns, each given with its ranks. Within size, each
    /// suite is ranked among those of its size, and each value is taken from their mean.
    pub fn coefficients(
        &self,
        (x, x_ranks): (&[Option<f64>], &Ranks),
        (y, y_ranks): (&[Option<f64>], &Ranks),
        scope: Scope,
    ) -> Coefficients {
        let mut groups: BTreeMap<u32, (Vec<u32>, Vec<[f64; 2]>)> = BTreeMap::new();
        for (row, pair) in (0..).zip(x.iter().zip(y)) {
            if let (Some(x), Some(y)) = pair {
                let (rows, values) = groups.entry(self.label(row, scope)).or_default();
                rows.push(row);
                values.push([*x, *y]);
            }
        }
        let (rows, values): (Vec<_>, Vec<_>) = groups.into_values().unzip();
        let ranks = rows.iter().map(|rows| midranks(x_ranks, y_ranks, rows));
        Coefficients {
            spearman: pearson(&Vec::from_iter(ranks)),
            pearson: pearson(&values),
        }
    }

    /// Splits the suites into up to `most` disjoint studies with `count` suites of each size, and
    /// gives Kendall's τ of `x` and `y` in each study.
    pub fn repeats(&self, x: &Ranks, y: &Ranks, count: usize, most: usize) -> Vec<Option<f64>> {
        let studies = self.groups.iter().map(|group| group.len() / count).min();
        let tau = |study: usize| {
            let groups = self.groups.iter();
            let rows = groups.flat_map(|group| &group[study * count..][..count]);
            Some(self.kendall(x, y, Scope::Pooled, rows.copied())?.tau)
        };
        (0..studies.unwrap_or(0).min(most)).map(tau).collect()
    }

    fn kendall(
        &self,
        x: &Ranks,
        y: &Ranks,
        scope: Scope,
        rows: impl Iterator<Item = u32>,
    ) -> Option<Kendall> {
        let mut by_label: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
        for row in rows {
            let label = self.label(row, scope);
            by_label.entry(label).or_default().push(row);
        }
        let groups = by_label
            .into_values()
            .map(|rows| Group::of(x, y, rows.into_iter()));
        Kendall::over(&Vec::from_iter(groups))
    }

    /// A row's group. Two rows are compared only if they are in the same group.
    fn label(&self, row: u32, scope: Scope) -> u32 {
        match scope {
            Scope::Pooled => 0,
            Scope::WithinSize => self.sizes[row as usize],
        }
    }
}
