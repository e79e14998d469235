//! The gaps between criteria, on each subject and over all.

use lab_model::{LAB_VERSION, Provenance, SuiteTable};
use lab_statistics::{Estimate, Judged, Summary, judge};
use serde::Serialize;

use crate::{Bounds, Cell, Contrast, Figure, Gap, SubjectCorrelations};

/// How well each criterion correlates with each mutation score, on each subject and over all.
#[derive(Serialize)]
pub struct Comparison {
    /// The correlations of each subject, in the order of the input.
    pub subjects: Vec<SubjectCorrelations>,
    /// The means over the subjects.
    pub overall: Overall,
    /// The pair of criteria named in advance. The first is also compared with all other criteria.
    pub contrast: Contrast,
    /// The number of bootstrap resamples behind each subject's intervals.
    pub resamples: usize,
    /// The version of `lab` that computed the correlations.
    pub lab_version: &'static str,
}

/// The mean correlations of coverage with mutation score over all subjects. With one subject, the
/// intervals are that subject's.
#[derive(Default, Serialize)]
pub struct Overall {
    /// The mean Kendall's τ of each criterion with each mutation score, over suites of any sizes.
    pub cells: Vec<OverallCell>,
    /// The mean Kendall's τ of each criterion with each mutation score, among suites of equal size.
    pub within_size: Vec<OverallCell>,
    /// The mean differences in Kendall's τ between coverage criteria, each with its verdict.
    pub gaps: Vec<Gap>,
    /// The purpose-built subjects, if there are others too. No mean includes them.
    pub left_out: Vec<String>,
}

/// The mean, over the subjects, of Kendall's τ between one criterion and one mutation score.
#[derive(Serialize)]
pub struct OverallCell {
    /// The name of the criterion, such as `psc`.
    pub metric: String,
    /// The name of the mutation score, such as `ms_raw`.
    pub score: String,
    /// The number of subjects on which τ is defined.
    pub subjects: usize,
    /// The mean τ of the subjects on which it is defined.
    pub tau: Option<f64>,
    /// The 95% interval of the mean τ, by Student's t.
    #[serde(flatten)]
    pub bounds: Bounds,
    /// The mean of Spearman's ρ over the subjects on which it is defined.
    pub spearman: Option<f64>,
    /// The mean of Pearson's r over the subjects on which it is defined.
    pub pearson: Option<f64>,
}

impl Comparison {
    /// Correlates each criterion with each mutation score, and compares the
    /// criteria. `on_subject` is called as a subject begins, and its result, such
    /// as a progress bar, is dropped as it ends.
    pub fn of<Guard>(
        tables: &[SuiteTable],
        contrast: &Contrast,
        resamples: usize,
        on_subject: impl Fn(&SuiteTable) -> Guard,
    ) -> Self {
        let contrasts = contrasts(tables, contrast);
        let row = |table| {
            let _guard = on_subject(table);
            SubjectCorrelations::of(table, &contrasts, resamples)
        };
        let mut this = Self {
            subjects: tables.iter().map(row).collect(),
            overall: Overall {
                left_out: left_out(tables),
                ..Overall::default()
            },
            contrast: contrast.clone(),
            resamples,
            lab_version: LAB_VERSION,
        };
        this.overall.cells = this.means(false);
        this.overall.within_size = this.means(true);
        for (number, contrast) in contrasts.into_iter().enumerate() {
            this.add_gap(number, contrast);
        }
        this
    }

    /// The subjects over which the means are taken.
    pub fn pooled(&self) -> Vec<&SubjectCorrelations> {
        let rows = self.subjects.iter();
        Vec::from_iter(rows.filter(|row| self.overall.includes(&row.subject)))
    }

    /// What the suites of each subject were made from.
    pub fn provenance(&self) -> Vec<Provenance> {
        Vec::from_iter(self.subjects.iter().map(|row| row.provenance.clone()))
    }

    /// How far a criterion's τ with a mutation score exceeds that in `other`, on the same suites.
    pub fn change_from(&self, other: &Self, metric: &str, score: &str, within: bool) -> Figure {
        let [new, old] =
            [self, other].map(|comparison| comparison.estimates(metric, score, within));
        let pairs = new.into_iter().zip(old);
        let changes = pairs.map(|(new, old)| Some(new?.minus(&old?)));
        Figure::over_subjects(&Vec::from_iter(changes))
    }

    fn means(&self, within_size: bool) -> Vec<OverallCell> {
        let mut means: Vec<OverallCell> = Vec::new();
        let pooled = self.pooled();
        for cell in pooled.iter().flat_map(|row| row.cells_in(within_size)) {
            if !(means.iter()).any(|mean| mean.metric == cell.metric && mean.score == cell.score) {
                let estimates = self.estimates(&cell.metric, &cell.score, within_size);
                let figure = Figure::over_subjects(&estimates);
                let mean = |coefficient: fn(&Cell) -> Option<f64>| {
                    let rows = pooled.iter();
                    let cells =
                        rows.filter_map(|row| row.cell(&cell.metric, &cell.score, within_size));
                    Figure::of(cells.filter_map(coefficient)).mean
                };
                means.push(OverallCell {
                    spearman: mean(|cell| cell.spearman),
                    pearson: mean(|cell| cell.pearson),
                    metric: cell.metric.clone(),
                    score: cell.score.clone(),
                    subjects: estimates.iter().flatten().count(),
                    tau: figure.mean,
                    bounds: figure.bounds.within(1.0),
                });
            }
        }
        means
    }

    fn add_gap(&mut self, number: usize, contrast: Contrast) {
        let rows = self.subjects.iter_mut();
        let (pooled, left_out) = rows.partition(|row| self.overall.includes(&row.subject));
        // Holm's correction spans one group, so that neither changes the verdicts of the other.
        judge_group(left_out, number, &contrast);
        let overall = judge_group(pooled, number, &contrast);
        self.overall.gaps.push(Gap::new(contrast, overall));
    }

    fn estimates(&self, metric: &str, score: &str, within_size: bool) -> Vec<Option<Estimate>> {
        let rows = self.pooled().into_iter();
        rows.map(|row| row.estimate(metric, score, within_size))
            .collect()
    }
}

impl Overall {
    /// Whether the means include the subject with this name.
    pub fn includes(&self, subject: &str) -> bool {
        !self.left_out.iter().any(|name| name == subject)
    }

    /// The mean correlations over suites of equal size if `within_size`, and else over all suites.
    pub fn cells_in(&self, within_size: bool) -> &[OverallCell] {
        if within_size {
            &self.within_size
        } else {
            &self.cells
        }
    }

    /// The mean correlation, over the subjects, of the named criterion with a mutation score.
    pub fn cell(&self, metric: &str, score: &str, within_size: bool) -> Option<&OverallCell> {
        self.cells_in(within_size)
            .iter()
            .find(|cell| cell.metric == metric && cell.score == score)
    }
}

/// Names the purpose-built subjects, unless all are such, and so have only each other to be pooled with.
fn left_out(tables: &[SuiteTable]) -> Vec<String> {
    let is_purpose_built = |table: &&SuiteTable| table.provenance.is_purpose_built();
    let purpose_built = tables.iter().filter(is_purpose_built);
    let names = Vec::from_iter(purpose_built.map(|table| table.subject.clone()));
    if names.len() == tables.len() {
        return Vec::new();
    }
    names
}

/// Gives each subject of a group its verdict on one contrast, and returns that on their mean.
fn judge_group(
    mut rows: Vec<&mut SubjectCorrelations>,
    number: usize,
    contrast: &Contrast,
) -> Option<Judged> {
    let gaps = Vec::from_iter(rows.iter_mut().map(|row| row.differences[number].take()));
    let judged = judge(&gaps, contrast.margin);
    for (row, judged) in rows.into_iter().zip(&judged) {
        row.gaps.push(Gap::new(contrast.clone(), *judged));
    }
    match judged[..] {
        [only] => only,
        _ => Summary::of(gaps.iter().flatten().map(|gap| gap.value))
            .map(|summary| Judged::over(&summary, contrast.margin)),
    }
}

/// Lists the pairs of criteria to compare: the named one with each other, and PSC with LC.
fn contrasts(tables: &[SuiteTable], named: &Contrast) -> Vec<Contrast> {
    let (paper, mut contrasts) = (Contrast::default(), Vec::new());
    for table in tables {
        let metrics = table.metrics.iter();
        let rivals = metrics.filter(|rival| rival.name != named.metric);
        let pairs = rivals.map(|rival| (&named.metric, &rival.name));
        let is_there = |(one, other): &(&String, &String)| {
            table.column(one).and(table.column(other)).is_some()
        };
        for (metric, against) in pairs
            .chain([(&paper.metric, &paper.against)])
            .filter(is_there)
        {
            let scopes = [false, table.sizes.is_some()];
            let with_scopes = |score| scopes.map(|within_size| (score, within_size));
            for (score, within_size) in table.scores.iter().flat_map(with_scopes) {
                let contrast = Contrast {
                    metric: metric.clone(),
                    against: against.clone(),
                    score: score.name.clone(),
                    within_size,
                    margin: named.margin,
                };
                if !contrasts.contains(&contrast) {
                    contrasts.push(contrast);
                }
            }
        }
    }
    contrasts
}
