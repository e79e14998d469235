//! The flags that choose how criteria are compared.

use std::path::PathBuf;

use clap::{Args, value_parser};
use lab_analysis::Contrast;
use lab_experiment::definition::{DEFAULT_RESAMPLES, RESAMPLES};
use lab_experiment::study::AnalysisOptions;
use lab_import::ColumnNames;

#[derive(Args, Clone)]
#[command(next_help_heading = "Analysis")]
pub struct AnalysisFlags {
    /// Only these beside lc, psc and the two of the contrast [default: all that the files hold]
    #[arg(
        long,
        visible_alias = "criterion",
        value_name = "NAME,…",
        value_delimiter = ','
    )]
    criteria: Vec<String>,
    /// A metric of your own: a CSV file with the column `suite` and columns of numbers; may be
    /// repeated
    #[arg(long, value_name = "FILE")]
    outside: Vec<PathBuf>,
    /// How many resamples stand behind each interval
    #[arg(long, default_value_t = DEFAULT_RESAMPLES, value_name = "N", value_parser = value_parser!(u32).range(RESAMPLES))]
    resamples: u32,
    /// The criterion on trial, which is compared with every other [default: psc]
    #[arg(long, value_name = "NAME")]
    metric: Option<String>,
    /// Its main rival [default: lc]
    #[arg(long, value_name = "NAME")]
    against: Option<String>,
    /// What they are to predict: ms_normalized, ms_raw, ms_subsuming or real_faults [default: the first of these]
    #[arg(long, value_name = "NAME")]
    score: Option<String>,
    /// Compare only suites of equal size
    #[arg(long)]
    within_size: bool,
    /// The smallest gap in tau that matters
    #[arg(long, default_value_t = Contrast::default().margin, value_name = "GAP")]
    margin: f64,
    /// In your own table, the column that names each row's subject
    #[arg(long, value_name = "HEADING")]
    subject_column: Option<String>,
    /// In your own table, the column of the mutation score; --metric names that of the coverage
    #[arg(long, value_name = "HEADING")]
    score_column: Option<String>,
    /// In your own table, the column with each suite's number of tests
    #[arg(long, value_name = "HEADING")]
    size_column: Option<String>,
}

impl AnalysisFlags {
    /// Whether a flag asks for anything but the default.
    pub fn are_set(&self) -> bool {
        !(self.criteria.is_empty() && self.outside.is_empty())
            || [&self.metric, &self.against, &self.score]
                .iter()
                .any(|name| name.is_some())
            || self.within_size
            || !self.columns().is_empty()
            || self.resamples != DEFAULT_RESAMPLES
            || self.margin != Contrast::default().margin
    }

    fn columns(&self) -> ColumnNames {
        ColumnNames {
            subject: self.subject_column.clone(),
            score: self.score_column.clone(),
            size: self.size_column.clone(),
        }
    }
}

impl From<AnalysisFlags> for AnalysisOptions {
    fn from(flags: AnalysisFlags) -> Self {
        Self {
            columns: flags.columns().into(),
            criteria: flags.criteria,
            custom: flags.outside,
            resamples: flags.resamples,
            metric: flags.metric,
            against: flags.against,
            score: flags.score,
            within_size: flags.within_size,
            margin: flags.margin,
        }
    }
}
