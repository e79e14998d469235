//! `lab correlate`.

use std::path::PathBuf;

use lab_analysis::Comparison;
use lab_experiment::Failure;
use lab_experiment::study::{AnalysisOptions, read_suites};
use lab_report::Table;
use lab_report::findings::{self, Digest};
use lab_report::formats::csv;

use crate::flags::AnalysisFlags;
use crate::host::HOST;
use crate::print::export::ExportFlags;
use crate::print::paper::PaperFlags;
use crate::print::{Format, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Suite files, such as results/*.parquet, or your own tables as CSV or TSV
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    export: ExportFlags,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    paper: PaperFlags,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    arguments.paper.check(format)?;
    let export = arguments.export.prepare("correlate", Format::TABULAR)?;
    let options = AnalysisOptions::from(arguments.analysis.clone());
    let suites = read_suites(&HOST, &arguments.files, &options)?;
    for caveat in lab_import::setting_differences(&suites) {
        terminal::warn(&caveat);
    }
    let (comparison, _) = options.compare(&HOST, suites)?;
    export.write(|format| print(&comparison, &findings::comparison(&comparison), format))?;
    output(&comparison, &arguments.paper, format)
}

/// Prints a comparison, and writes what the flags ask for.
pub fn output(comparison: &Comparison, paper: &PaperFlags, format: Format) -> Result<(), Failure> {
    let tables = findings::comparison(comparison);
    paper.output(&tables, comparison, format, || {
        print(comparison, &tables, format)
    })
}

fn print(comparison: &Comparison, tables: &[Table], format: Format) -> Result<(), Failure> {
    match format {
        Format::Json => terminal::print_json(comparison),
        Format::Csv => terminal::print(&csv::correlations(comparison)),
        Format::Text => {
            let digest = Digest {
                comparison,
                published: &[],
                width: terminal::screen().width,
            };
            terminal::print(&if terminal::is_long() {
                digest.long(tables)
            } else {
                digest.short()
            })
        }
        _ => terminal::print_tables(tables, &comparison.provenance(), format),
    }
}
