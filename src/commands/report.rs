//! `lab report`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use lab_experiment::Failure;
use lab_experiment::definition::Experiment;
use lab_experiment::measure::Measurer;
use lab_experiment::study::{AnalysisOptions, ReportInput, read_suites};
use lab_model::{OperatorSet, Provenance};
use lab_report::{counted, html, plots};
use lab_store::Store;

use crate::flags::{AnalysisFlags, ScoringFlags, Select, Shortcuts};
use crate::host::HOST;
use crate::print::{Format, files, paper, terminal};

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
    /// Also write a few figures for a paper to this folder, as SVG and as PDF
    #[arg(long, value_name = "DIR")]
    svg: Option<PathBuf>,
    /// Also write every plot of the page as SVG, to the folder `all` in that of --svg
    #[arg(long, requires = "svg")]
    all_plots: bool,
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
    #[command(flatten)]
    scoring: ScoringFlags,
}

#[derive(serde::Serialize)]
struct ReportJson {
    html: String,
    svg: Vec<String>,
    pdf: Vec<String>,
    provenance: Vec<Provenance>,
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
    let provenance = Vec::from_iter(subjects.iter().map(|subject| subject.provenance.clone()));
    let (mut text, mut svg, mut pdf) = (format!("Wrote {html}"), Vec::new(), Vec::new());
    if let Some(folder) = &arguments.svg {
        let (paths, line) = paper::write_figures(folder, &figures(&report), &provenance)?;
        text += &format!("\n{line}");
        for path in paths {
            svg.push(path.display().to_string());
            pdf.push(path.with_extension("pdf").display().to_string());
        }
        if arguments.all_plots {
            let folder = folder.join("all");
            let all = write_plots(&report, &folder, &terminal::source(&provenance))?;
            text += &format!(
                "\nWrote {} to {}.",
                counted(all.len(), "plot"),
                folder.display()
            );
            svg.extend(all);
        }
    }
    match format {
        Format::Json => terminal::print_json(&ReportJson {
            html,
            svg,
            pdf,
            provenance,
        }),
        _ => terminal::print(&format!("{text}\n{}", report.summary())),
    }
}

/// Reads the suite files that are named or lie in `--out`, or else measures the subjects.
fn gather(arguments: &Args, options: &AnalysisOptions) -> Result<ReportInput, Failure> {
    let inputs = arguments.inputs.iter().cloned();
    let (tables, names): (Vec<_>, Vec<_>) = inputs.partition(|input| lab_import::is_table(input));
    let mut tables = Vec::from_iter(tables.into_iter().map(PathBuf::from));
    let measures = !names.is_empty()
        || arguments.operators.is_some()
        || arguments.select.narrows()
        || arguments.scoring.are_set();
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
        let experiment = arguments.scoring.add_to(Experiment {
            operators: arguments.operators,
            ..Experiment::default()
        });
        for subject in arguments.select.subjects(&names)? {
            input.add_subject(&measurer, &subject, &experiment, &PREFERRED)?;
        }
    } else {
        for suites in read_suites(&HOST, &tables, options)? {
            input.add_file(&HOST, suites)?;
        }
    }
    Ok(input)
}

/// The figures of the report for a paper.
fn figures(report: &html::Report) -> Vec<plots::Figure> {
    let subjects = report.subjects.iter();
    let tables = Vec::from_iter(
        subjects
            .clone()
            .filter_map(|subject| subject.suites.as_ref()),
    );
    let faults =
        Vec::from_iter(subjects.filter_map(|subject| subject.evidence.as_ref()?.faults.as_ref()));
    plots::figures(report.comparison, &tables, &faults)
}

/// Writes each plot of the report to a file in the folder, and returns their paths.
fn write_plots(report: &html::Report, folder: &Path, source: &str) -> Result<Vec<String>, Failure> {
    let (mut taken, mut paths) = (HashSet::new(), Vec::new());
    for plot in report.plots() {
        // Two subjects may differ only in signs that no file name holds.
        let (mut name, mut number) = (plot.name.clone(), 1);
        while !taken.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{}-{number}", plot.name);
        }
        let path = folder.join(format!("{name}.svg"));
        files::write(&path, &plot.document(source))?;
        paths.push(path.display().to_string());
    }
    Ok(paths)
}
