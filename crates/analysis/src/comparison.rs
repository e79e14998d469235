//! The gaps between criteria, on each subject and over all.

use lab_model::SuiteTable;
use lab_statistics::{Estimate, Judged, Summary, Verdict, judge};
use serde::{Serialize, Serializer};

use crate::{Bounds, Contrast, Figure, SubjectCorrelations};

/// Every criterion against every score.
#[derive(Serialize)]
pub struct Comparison {
    /// In the order of their tables.
    pub subjects: Vec<SubjectCorrelations>,
    /// With the subjects as the units.
    pub overall: Overall,
    /// Its metric is compared with every other.
    pub contrast: Contrast,
    /// How many stand behind each subject's intervals.
    pub resamples: usize,
}

/// Means over the subjects. With one subject, the intervals are that subject's.
#[derive(Default, Serialize)]
pub struct Overall {
    /// With the sizes pooled.
    pub cells: Vec<OverallCell>,
    /// Over pairs of equal size.
    pub within_size: Vec<OverallCell>,
    /// Between metrics.
    pub gaps: Vec<Gap>,
}

/// The mean τ of one metric and one score.
#[derive(Serialize)]
pub struct OverallCell {
    /// A column's name.
    pub metric: String,
    /// A column's name.
    pub score: String,
    /// Those on which τ is defined.
    pub subjects: usize,
    /// Over those.
    pub tau: Option<f64>,
    /// Student's interval.
    #[serde(flatten)]
    pub bounds: Bounds,
}

/// τ of one metric minus that of another.
#[derive(Serialize)]
pub struct Gap {
    /// What is compared.
    #[serde(flatten)]
    pub contrast: Contrast,
    /// `None` if either τ is undefined.
    pub gap: Option<f64>,
    /// Not corrected for the number of subjects.
    #[serde(flatten)]
    pub bounds: Bounds,
    /// For a gap of 0. That of a subject is corrected.
    pub p: Option<f64>,
    /// On the metric.
    #[serde(serialize_with = "by_name")]
    pub verdict: Verdict,
}

impl Comparison {
    /// `on_subject` is called as the work on each begins, and its result is dropped at the end.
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
            overall: Overall::default(),
            contrast: contrast.clone(),
            resamples,
        };
        this.overall.cells = this.means(false);
        this.overall.within_size = this.means(true);
        for (number, contrast) in contrasts.into_iter().enumerate() {
            this.add_gap(number, contrast);
        }
        this
    }

    /// How far the τ of a metric lies above that in another comparison of the same suites.
    pub fn change_from(&self, other: &Self, metric: &str, score: &str, within: bool) -> Figure {
        let [new, old] = [self, other].map(|it| it.estimates(metric, score, within));
        let changes = new
            .into_iter()
            .zip(old)
            .map(|(new, old)| Some(new?.minus(&old?)));
        Figure::over_subjects(&Vec::from_iter(changes))
    }

    fn means(&self, within_size: bool) -> Vec<OverallCell> {
        let mut means: Vec<OverallCell> = Vec::new();
        for cell in self.subjects.iter().flat_map(|it| it.cells_in(within_size)) {
            if !(means.iter()).any(|it| it.metric == cell.metric && it.score == cell.score) {
                let estimates = self.estimates(&cell.metric, &cell.score, within_size);
                let figure = Figure::over_subjects(&estimates);
                means.push(OverallCell {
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
        let gaps = Vec::from_iter(
            self.subjects
                .iter_mut()
                .map(|it| it.differences[number].take()),
        );
        let judged = judge(&gaps, contrast.margin);
        let overall = match judged[..] {
            [only] => only,
            _ => Summary::of(gaps.iter().flatten().map(|it| it.value))
                .map(|it| Judged::over(&it, contrast.margin)),
        };
        for (row, judged) in self.subjects.iter_mut().zip(judged) {
            row.gaps.push(Gap::new(contrast.clone(), judged));
        }
        self.overall.gaps.push(Gap::new(contrast, overall));
    }

    fn estimates(&self, metric: &str, score: &str, within_size: bool) -> Vec<Option<Estimate>> {
        let rows = self.subjects.iter();
        rows.map(|it| it.estimate(metric, score, within_size))
            .collect()
    }
}

impl Overall {
    /// Those that are pooled, or those within size.
    pub fn cells_in(&self, within_size: bool) -> &[OverallCell] {
        match within_size {
            true => &self.within_size,
            false => &self.cells,
        }
    }

    /// The one of this metric and this score.
    pub fn cell(&self, metric: &str, score: &str, within_size: bool) -> Option<&OverallCell> {
        (self.cells_in(within_size).iter()).find(|it| it.metric == metric && it.score == score)
    }
}

impl Gap {
    /// The one for this contrast.
    pub fn among<'a>(gaps: &'a [Self], contrast: &Contrast) -> Option<&'a Self> {
        gaps.iter().find(|it| it.contrast == *contrast)
    }

    fn new(contrast: Contrast, judged: Option<Judged>) -> Self {
        Self {
            contrast,
            gap: judged.map(|it| it.gap),
            bounds: Bounds::from(judged.and_then(|it| it.interval)).within(2.0),
            p: judged.and_then(|it| it.p),
            verdict: judged.map_or(Verdict::Undecided, |it| it.verdict),
        }
    }
}

/// The metric on trial against each other one, and the paper's two, where a table has both.
fn contrasts(tables: &[SuiteTable], named: &Contrast) -> Vec<Contrast> {
    let (paper, mut contrasts) = (Contrast::default(), Vec::new());
    for table in tables {
        let rivals = table.metrics.iter().filter(|it| it.name != named.metric);
        let pairs = rivals.map(|it| (&named.metric, &it.name));
        let is_there =
            |it: &(&String, &String)| table.column(it.0).and(table.column(it.1)).is_some();
        for (metric, against) in (pairs.chain([(&paper.metric, &paper.against)])).filter(is_there) {
            let scopes = [false, table.sizes.is_some()];
            for (score, within_size) in table
                .scores
                .iter()
                .flat_map(|it| scopes.map(|scope| (it, scope)))
            {
                let contrast = Contrast {
                    metric: metric.clone(),
                    against: against.clone(),
                    score: score.name.clone(),
                    within_size,
                    margin: named.margin,
                };
                contrasts.extend((!contrasts.contains(&contrast)).then_some(contrast));
            }
        }
    }
    contrasts
}

fn by_name<S: Serializer>(verdict: &Verdict, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(verdict.name())
}
