//! Compares the criteria by how well they predict the mutation scores of suites.

use std::path::PathBuf;

use lab_analysis::{Comparison, Contrast};
use lab_import::{ColumnNames, CustomMetrics};
use lab_model::{Column, Definition, Scores, SuiteTable};
use lab_store::Pooled;
use serde::{Deserialize, Serialize};

use crate::criteria;
use crate::failure::Failure;
use crate::host::Host;

/// The user's options for comparing how well coverage criteria predict the mutation score.
#[derive(Clone, Serialize, Deserialize)]
pub struct AnalysisOptions {
    /// The coverage criteria to compare, besides line coverage, program state coverage and the two
    /// that are tested against each other. An empty list means all.
    pub criteria: Vec<String>,
    /// The files of custom metrics, with a number for each suite.
    pub custom: Vec<PathBuf>,
    /// How many bootstrap resamples stand behind each confidence interval.
    pub resamples: u32,
    /// The coverage criterion that is compared with every other, by default program state coverage.
    pub metric: Option<String>,
    /// The baseline criterion that the one under study must beat, by default line coverage.
    pub against: Option<String>,
    /// Which mutation score the coverage criteria are to predict, by default the normalized one.
    pub score: Option<String>,
    /// Whether only suites of equal size are compared with each other.
    pub within_size: bool,
    /// The smallest difference between two criteria, in Kendall's τ, that matters.
    pub margin: f64,
    /// The columns that the user has named in tables of their own.
    #[serde(default, skip_serializing_if = "ColumnNames::is_empty")]
    pub columns: Box<ColumnNames>,
}

/// Compares how well coverage criteria predict the mutation score of test suites.
pub struct Comparer<'a> {
    pub host: &'a Host,
    pub contrast: &'a Contrast,
    /// The coverage criteria to compare, besides line coverage, program state coverage and the two
    /// that are tested against each other. An empty list means all.
    pub criteria: &'a [String],
    pub custom: &'a CustomMetrics,
    pub resamples: u32,
}

/// Reads the scores of suites from suite files and from users' own tables, one entry for each subject.
pub fn read_suites(
    host: &Host,
    files: &[PathBuf],
    options: &AnalysisOptions,
) -> Result<Vec<Pooled>, Failure> {
    let named = options
        .metric
        .iter()
        .chain(&options.against)
        .chain(&options.criteria);
    let named = Vec::from_iter(named.map(String::as_str));
    Ok(host.with_notices(|notices| {
        lab_import::read_suite_tables(files, &named, &options.columns, notices)
    })?)
}

impl AnalysisOptions {
    /// Compares how well the coverage criteria predict the mutation scores of these suites. Also
    /// returns the suites' tables of scores, with the compared columns.
    pub fn compare(
        &self,
        host: &Host,
        suites: Vec<Pooled>,
    ) -> Result<(Comparison, Vec<SuiteTable>), Failure> {
        if suites.is_empty() {
            let comparison = Comparison::of(&[], &Contrast::default(), 0, |_| ());
            return Ok((comparison, Vec::new()));
        }
        let subjects = Vec::from_iter(suites.iter().map(|pooled| pooled.table.subject.as_str()));
        let custom = host.with_notices(|notices| {
            let custom = CustomMetrics::read_for_suites(&self.custom, notices)?;
            custom.check_subjects(&subjects, notices).map(|()| custom)
        })?;
        let comparer = Comparer {
            host,
            contrast: &self.contrast(&suites, &custom),
            criteria: &self.criteria,
            custom: &custom,
            resamples: self.resamples,
        };
        comparer.compare(suites)
    }

    /// Chooses the two criteria to test against each other. Unless the user named them, they are
    /// program state and line coverage if the tables have those, and else the first columns.
    fn contrast(&self, suites: &[Pooled], custom: &CustomMetrics) -> Contrast {
        let default = default_contrast(suites, custom, self.metric.as_deref());
        Contrast {
            against: self.against.clone().unwrap_or(default.against),
            score: self.score.clone().unwrap_or(default.score),
            within_size: self.within_size,
            margin: self.margin,
            ..default
        }
    }
}

/// The contrast of a `metric` with its usual rival, among the columns that the suites have.
pub(super) fn default_contrast(
    suites: &[Pooled],
    custom: &CustomMetrics,
    metric: Option<&str>,
) -> Contrast {
    let columns = suites.iter().flat_map(|pooled| &pooled.table.metrics);
    let mut known = Vec::from_iter(columns.map(|column| &*column.name).chain(custom.names()));
    known.sort_by_key(|&name| (name != "psc", name != "lc", name == "size"));
    let metric = metric.or(known.first().copied()).unwrap_or_default();
    known.retain(|&name| name != criteria::canonical(metric));
    let rival = known.iter().find(|&&name| name == "lc").or(known.first());
    let columns = |name: &'static str| suites.iter().map(move |pooled| pooled.table.column(name));
    let mut scores = Vec::from(Scores::MUTATION);
    scores.retain(|name| columns(name).all(|column| column.is_some()));
    let has_values = |name: &&&'static str| {
        columns(name)
            .flatten()
            .any(|column| column.values.iter().any(Option::is_some))
    };
    let score = scores.iter().find(has_values).or(scores.first());
    Contrast {
        metric: metric.into(),
        against: rival.copied().unwrap_or(metric).into(),
        score: score.copied().unwrap_or(Scores::MUTATION[0]).into(),
        ..Contrast::default()
    }
}

impl Comparer<'_> {
    /// Compares how well the coverage criteria predict the mutation scores of these suites. Also
    /// returns the suites' tables of scores, with the compared columns.
    pub fn compare(&self, suites: Vec<Pooled>) -> Result<(Comparison, Vec<SuiteTable>), Failure> {
        let mut tables = Vec::new();
        for mut pooled in suites {
            self.custom.add_columns(&mut pooled)?;
            tables.push(predicting(pooled.table, &self.contrast.score));
        }
        let mut known: Vec<String> = Vec::new();
        for column in tables.iter().flat_map(|table| &table.metrics) {
            if !known.contains(&column.name) {
                known.push(column.name.clone());
            }
        }
        let known = Vec::from_iter(known.iter().map(String::as_str));
        let contrast = check_contrast(self.contrast, &known)?;
        for table in &tables {
            let has_score = table
                .scores
                .iter()
                .any(|score| score.name == contrast.score);
            let lacks_size = contrast.within_size && table.sizes.is_none();
            if !has_score || lacks_size {
                let column = if lacks_size { "size" } else { &contrast.score };
                let fix = if column == Scores::REAL_FAULTS {
                    "store its faults with `lab faults`, and sample it again with the same selection"
                } else {
                    "add one, or sample it again"
                };
                let fault = format!("its file has no column `{column}`; {fix}");
                return Err(Failure::input(fault).about(&table.subject));
            }
        }
        for name in [&contrast.metric, &contrast.against] {
            let lacking = tables.iter().filter(|table| table.column(name).is_none());
            let lacking = Vec::from_iter(lacking.map(|table| table.subject.as_str()));
            let is_of_state = Definition::named(name)
                .and_then(Definition::needs)
                .is_some();
            if is_of_state && !lacking.is_empty() {
                let note = format!("the means of `{name}` are without {}", lacking.join(", "));
                self.host.reporter.note(&note);
            }
        }
        let mut kept = criteria::find_all(self.criteria, &known)?;
        if !kept.is_empty() && !kept.contains(&criteria::ALL) {
            kept.extend(["lc", "psc", &contrast.metric, &contrast.against]);
            for table in &mut tables {
                table
                    .metrics
                    .retain(|column| kept.contains(&column.name.as_str()));
            }
        }
        let bar = |table: &SuiteTable| {
            self.host
                .progress_over_suites(&table.subject, table.suites, "correlating")
        };
        let comparison = Comparison::of(&tables, &contrast, self.resamples as usize, bar);
        Ok((comparison, tables))
    }
}

/// Arranges a table for the prediction of this score. Against real faults the mutation scores are
/// criteria too, and against a mutation score the real faults play no part.
fn predicting(mut table: SuiteTable, score: &str) -> SuiteTable {
    let is_mutation = |column: &Column| column.name != Scores::REAL_FAULTS;
    if score == Scores::REAL_FAULTS {
        let scores = table.scores.iter().cloned();
        table.metrics.extend(scores.filter(is_mutation));
    } else {
        table.scores.retain(is_mutation);
    }
    table
}

/// Checks that the two criteria and the mutation score to compare are known, and returns them with
/// the exact names of their columns.
pub fn check_contrast(contrast: &Contrast, metrics: &[&str]) -> Result<Contrast, Failure> {
    let metric = criteria::find(&contrast.metric, metrics)?;
    let against = criteria::find(&contrast.against, metrics)?;
    let Contrast { score, margin, .. } = contrast;
    let fault = if metric == against && metrics.len() > 1 {
        format!("`{metric}` is compared with itself; name two criteria")
    } else if !Scores::PREDICTED.contains(&score.as_str()) {
        let known = Scores::PREDICTED.join(", ");
        format!("there is no score `{score}`; choose from {known}")
    } else if !(*margin > 0.0 && *margin <= 2.0) {
        format!("the margin cannot be {margin}; give one above 0 and up to 2")
    } else {
        return Ok(Contrast {
            metric: metric.into(),
            against: against.into(),
            ..contrast.clone()
        });
    };
    Err(Failure::input(fault))
}
