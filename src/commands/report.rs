//! `lab report`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lab_experiment::Failure;
use lab_experiment::definition::Experiment;
use lab_experiment::measure::Measurer;
use lab_experiment::study::{AnalysisOptions, ReportInput, read_suites};
use lab_model::OperatorSet;
use lab_report::{counted, html};
use lab_store::Store;

use crate::flags::{AnalysisFlags, Select, Shortcuts};
use crate::host::HOST;
use crate::print::{Format, files, terminal};

/// The sets of mutation operators whose stored kill matrix a report shows, in order of preference.
const PREFERRED: [OperatorSet; 3] = [
    OperatorSet::All,
    OperatorSet::Pit,
    OperatorSet::CargoMutants,
];

#[derive(clap::Args)]
pub struct Args {
    /// Suite files and tables, or subjects [default: the suite files in --out, or else the enclosing
    /// project]
    #[arg(value_name = "FILE|SUBJECT")]
    inputs: Vec<String>,
    /// The page to write
    #[arg(
        long,
        short = 'o',
        default_value = "lab-report.html",
        value_name = "FILE"
    )]
    html: PathBuf,
    /// Also write each plot as a file in this folder
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
    /// The folder that holds suite files and measurements
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    /// The mutation operators: pit, cargo-mutants or all [default: those of a stored measurement, or
    /// else all]
    #[arg(long, value_name = "SET")]
    operators: Option<OperatorSet>,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    analysis: AnalysisFlags,
    #[command(flatten)]
    select: Select,
}

#[derive(serde::Serialize)]
struct ReportJson {
    html: String,
    svg: Vec<String>,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    files::check(&arguments.html)?;
    let options = AnalysisOptions::from(arguments.analysis.clone());
    let input = gather(arguments, &options)?;
    let (mut subjects, suites) = (input.subjects, input.suites);
    let caveats = lab_import::setting_differences(&suites);
    for caveat in &caveats {
        terminal::warn(caveat);
    }
    let (comparison, mut tables) = options.compare(&HOST, suites)?;
    for subject in &mut subjects {
        let index = tables
            .iter()
            .position(|table| table.subject == subject.name);
        subject.suites = index.map(|index| tables.swap_remove(index));
    }
    let report = html::Report {
        subjects: &subjects,
        comparison: &comparison,
        caveats: &caveats,
    };
    files::write(&arguments.html, &report.html())?;
    let html = arguments.html.display().to_string();
    let (mut text, mut svg) = (format!("Wrote {html}"), Vec::new());
    if let Some(folder) = &arguments.svg {
        svg = write_plots(&report, folder)?;
        text += &format!(
            ", and {} to {}",
            counted(svg.len(), "plot"),
            folder.display()
        );
    }
    match format {
        Format::Json => terminal::print_json(&ReportJson { html, svg }),
        _ => terminal::print(&text),
    }
}

/// Reads the suite files that are named or lie in `--out`, or else measures the subjects.
fn gather(arguments: &Args, options: &AnalysisOptions) -> Result<ReportInput, Failure> {
    let inputs = arguments.inputs.iter().cloned();
    let (tables, names): (Vec<_>, Vec<_>) = inputs.partition(|input| lab_import::is_table(input));
    let mut tables = Vec::from_iter(tables.into_iter().map(PathBuf::from));
    let measures = !names.is_empty() || arguments.operators.is_some() || arguments.select.narrows();
    if measures && !tables.is_empty() {
        return Err(Failure::input(
            "suite files are measured already; give them alone, or give subjects with their flags",
        ));
    } else if !measures && tables.is_empty() {
        tables = Store::at(&arguments.out).suite_files();
        if !tables.is_empty() {
            terminal::note(&format!(
                "using the suite files in {}; name a subject, such as `.`, for the code as it is now",
                arguments.out.display()
            ));
        }
    }
    let mut input = ReportInput::default();
    if tables.is_empty() {
        let without = arguments.shortcuts.turned_off();
        let measurer = Measurer::reading(&HOST, &Experiment::default(), &arguments.out, without)?;
        let preferred = arguments
            .operators
            .map_or(PREFERRED.into(), |chosen| vec![chosen]);
        for subject in arguments.select.subjects(&names)? {
            input.add_subject(&measurer, &subject, &preferred)?;
        }
    } else {
        for suites in read_suites(&HOST, &tables, options)? {
            input.add_file(&HOST, suites)?;
        }
    }
    Ok(input)
}

/// Writes each plot of the report to a file in the folder, and returns their paths.
fn write_plots(report: &html::Report, folder: &Path) -> Result<Vec<String>, Failure> {
    let (mut taken, mut paths) = (HashSet::new(), Vec::new());
    for plot in report.plots() {
        // Two subjects may differ only in signs that no file name holds.
        let (mut name, mut number) = (plot.name.clone(), 1);
        while !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{}-{number}", plot.name);
        }
        let path = folder.join(format!("{name}.svg"));
        files::write(&path, &plot.document())?;
        paths.push(path.display().to_string());
    }
    Ok(paths)
}
