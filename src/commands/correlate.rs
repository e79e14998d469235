//! `lab correlate`.

use std::path::PathBuf;

use lab_experiment::Failure;
use lab_experiment::study::{AnalysisOptions, read_suites};
use lab_report::findings::{self, Digest};
use lab_report::formats::csv;

use crate::flags::AnalysisFlags;
use crate::host::HOST;
use crate::print::{Format, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Suite files, such as results/*.parquet, or your own tables as CSV or TSV
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::TABULAR)?;
    let options = AnalysisOptions::from(arguments.analysis.clone());
    let suites = read_suites(&HOST, &arguments.files, &options)?;
    for caveat in lab_import::setting_differences(&suites) {
        terminal::warn(&caveat);
    }
    let (comparison, _) = options.compare(&HOST, suites)?;
    match format {
        Format::Json => terminal::print_json(&comparison),
        Format::Csv => terminal::print(&csv::correlations(&comparison)),
        Format::Text => {
            let digest = Digest {
                comparison: &comparison,
                published: &[],
                width: terminal::screen().width,
            };
            terminal::print(&if terminal::is_long() {
                digest.long(&findings::comparison(&comparison))
            } else {
                digest.short()
            })
        }
        _ => terminal::print_tables(&findings::comparison(&comparison), format),
    }
}
