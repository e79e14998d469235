//! What the real faults of many subjects say about mutants and criteria.
//!
//! Releases of one package share code and tests. So each figure is first averaged within a package,
//! and its interval takes the packages as the units.

use std::collections::BTreeMap;

use lab_model::{Definition, Role, Scores};
use serde::Serialize;

use crate::{Comparison, Coupling, Figure, Guidance, Link, SubjectCorrelations};

/// The least and the greatest value that a kind of figure can have.
type Range = (f64, f64);
const SHARE: Range = (0.0, 1.0);
const SIGNED: Range = (-1.0, 1.0);
const GAP: Range = (-2.0, 2.0);
const COUNT: Range = (0.0, f64::MAX);

/// The real faults of all subjects, how they are coupled to mutants, and what predicts finding them.
#[derive(Serialize)]
pub struct Benchmark {
    /// The findings on each subject that has a real fault.
    pub subjects: Vec<SubjectFaults>,
    /// The number of packages of which those subjects are versions.
    pub packages: usize,
    /// The number of faults.
    pub faults: usize,
    /// The faults that are coupled to any mutant.
    pub coupled: CoupledShare,
    /// The faults that are coupled to a mutant in the code that their fix changed.
    pub coupled_in_fix: CoupledShare,
    /// How well each criterion predicts the share of the faults that a suite of any size finds.
    pub pooled: Vec<Predictor>,
    /// How well each criterion predicts that share among suites of equal size.
    pub within_size: Vec<Predictor>,
    /// How many of the faults the suites find whose tests a criterion picks.
    pub guided: Vec<Guidance>,
}

/// The real faults of one subject.
#[derive(Serialize)]
pub struct SubjectFaults {
    /// The name of the subject. What stands before an `@` in it names its package.
    pub subject: String,
    /// The old versions that the faults are from.
    pub from: Vec<String>,
    /// The number of tests in the pool.
    pub tests: usize,
    /// Each fault with its coupling.
    pub faults: Vec<Coupling>,
    /// How many of the faults the suites find whose tests a criterion picks.
    pub guided: Vec<Guidance>,
}

/// How many faults are coupled to a mutant.
#[derive(Serialize)]
pub struct CoupledShare {
    /// The number of coupled faults.
    pub faults: usize,
    /// The mean share of a package's faults that are coupled.
    pub share: Figure,
    /// The mean share of coupled faults if random tests stand in for the triggers of each.
    pub by_chance: Figure,
    /// How far the share of coupled faults lies above the share by chance.
    pub advantage: Figure,
}

/// Kendall's τ of one criterion with the share of the real faults that a suite finds.
#[derive(Serialize)]
pub struct Predictor {
    /// The name of the criterion or the mutation score.
    pub metric: String,
    /// The number of packages on which τ is defined.
    pub packages: usize,
    /// The mean τ.
    pub tau: Figure,
    /// The mean of τ minus that of each placebo, and of the criterion that the experiment is about.
    pub minus: BTreeMap<String, Figure>,
}

impl Benchmark {
    /// Sums up the faults of the subjects, and the correlations with them in the `comparison`.
    pub fn of(mut subjects: Vec<SubjectFaults>, comparison: &Comparison) -> Self {
        subjects.retain(|own| comparison.overall.includes(&own.subject));
        let names = subjects.iter().map(|own| (own.subject.as_str(), 0.0));
        let mut metrics: Vec<&str> = Vec::new();
        for guidance in subjects.iter().flat_map(|own| &own.guided) {
            if !metrics.contains(&guidance.metric.as_str()) {
                metrics.push(&guidance.metric);
            }
        }
        Self {
            packages: package_means(names).len(),
            faults: subjects.iter().map(|own| own.faults.len()).sum(),
            coupled: CoupledShare::of(&subjects, |fault| &fault.anywhere),
            coupled_in_fix: CoupledShare::of(&subjects, |fault| &fault.in_fix),
            pooled: predictors(comparison, false),
            within_size: predictors(comparison, true),
            guided: Vec::from_iter(metrics.iter().map(|metric| guidance(&subjects, metric))),
            subjects,
        }
    }
}

impl CoupledShare {
    fn of(subjects: &[SubjectFaults], link: fn(&Coupling) -> &Link) -> Self {
        let mut links = Vec::new();
        for own in subjects {
            links.extend(own.faults.iter().map(|fault| (&*own.subject, link(fault))));
        }
        let mean = |range, value: fn(&Link) -> Option<f64>| {
            let values = links
                .iter()
                .filter_map(|&(name, link)| Some((name, value(link)?)));
            mean_within(range, package_means(values))
        };
        Self {
            faults: links.iter().filter(|(_, link)| link.coupled).count(),
            share: mean(SHARE, |link| Some(link.coupled.into())),
            by_chance: mean(SHARE, |link| link.by_chance),
            advantage: mean(SIGNED, |link| {
                Some(f64::from(link.coupled) - link.by_chance?)
            }),
        }
    }
}

fn predictors(comparison: &Comparison, within_size: bool) -> Vec<Predictor> {
    let tau = |row: &SubjectCorrelations, metric: &str| {
        row.cell(metric, Scores::REAL_FAULTS, within_size)?.tau
    };
    let means = |value: &dyn Fn(&SubjectCorrelations) -> Option<f64>| {
        let rows = comparison.pooled().into_iter();
        package_means(rows.filter_map(|row| Some((&*row.subject, value(row)?))))
    };
    let cells = comparison.overall.cells_in(within_size).iter();
    let defined = cells.filter(|cell| cell.score == Scores::REAL_FAULTS && cell.tau.is_some());
    let metrics = Vec::from_iter(defined.map(|cell| cell.metric.as_str()));
    let is_rival = |name: &&&str| {
        **name == comparison.contrast.metric
            || Definition::named(name).is_some_and(|criterion| criterion.role == Role::Placebo)
    };
    let predictor = |&metric: &&str| {
        let gap = |&rival: &&str| {
            let gaps = means(&|row| Some(tau(row, metric)? - tau(row, rival)?));
            (rival.to_owned(), mean_within(GAP, gaps))
        };
        let taus = means(&|row| tau(row, metric));
        Predictor {
            metric: metric.into(),
            packages: taus.len(),
            tau: mean_within(SIGNED, taus),
            minus: metrics.iter().filter(is_rival).map(gap).collect(),
        }
    };
    metrics.iter().map(predictor).collect()
}

fn guidance(subjects: &[SubjectFaults], metric: &str) -> Guidance {
    let mean = |range, part: fn(&Guidance) -> Figure| {
        let values = subjects.iter().filter_map(|own| {
            let guidance = own
                .guided
                .iter()
                .find(|guidance| guidance.metric == metric)?;
            Some((&*own.subject, part(guidance).mean?))
        });
        mean_within(range, package_means(values))
    };
    Guidance {
        metric: metric.into(),
        size: mean(COUNT, |guidance| guidance.size),
        detected: mean(SHARE, |guidance| guidance.detected),
        by_chance: mean(SHARE, |guidance| guidance.by_chance),
        advantage: mean(SIGNED, |guidance| guidance.advantage),
    }
}

/// The mean of the values. An interval over few of them is cut to what is possible.
fn mean_within((least, most): Range, values: Vec<f64>) -> Figure {
    let mut figure = Figure::of(values);
    for end in [&mut figure.bounds.ci_low, &mut figure.bounds.ci_high] {
        *end = end.map(|end| end.clamp(least, most));
    }
    figure
}

/// The mean of each package's values. Each value comes with the name of its subject.
fn package_means<'a>(values: impl Iterator<Item = (&'a str, f64)>) -> Vec<f64> {
    let mut packages: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for (subject, value) in values {
        let package = subject.split('@').next().unwrap_or(subject);
        packages.entry(package).or_default().push(value);
    }
    let mean = |values: &Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    packages.values().map(mean).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_releases_of_a_package_are_one_unit() {
        let values = [("a@1.0.0", 1.0), ("b", 0.25), ("a@2.0.0", 0.0)];
        assert_eq!(package_means(values.into_iter()), [0.5, 0.25]);
    }
}
