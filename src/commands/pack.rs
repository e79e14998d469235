//! `lab pack`.

use std::path::{Path, PathBuf};

use lab_analysis::Comparison;
use lab_experiment::Failure;
use lab_experiment::archive::Packing;
use lab_experiment::measure::Measurer;
use lab_experiment::study::{AnalysisOptions, Study, read_suites};
use lab_experiment::subjects::ConfigFile;
use lab_model::Provenance;
use lab_producer::Selection;
use lab_report::formats::csv;
use lab_report::{Table, counted, findings};
use lab_store::Store;

use super::run::all_tables;
use crate::flags::AnalysisFlags;
use crate::flags::hints::shell_path;
use crate::host::HOST;
use crate::print::{Format, files, omissions, paper, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// An experiment as for `lab run`, or suite files and tables as for `lab correlate` [default:
    /// the suite files in --out]
    #[arg(value_name = "EXPERIMENT|FILE")]
    inputs: Vec<String>,
    /// The archive to write
    #[arg(long, short = 'o', default_value = "study.tar", value_name = "FILE")]
    archive: PathBuf,
    /// Also pack the source of the measured files, which `lab report` shows
    #[arg(long)]
    with_source: bool,
    /// The folder that holds suite files and measurements
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Do not read the .cargo/mutants.toml of any subject
    #[arg(long)]
    no_config: bool,
    #[command(flatten)]
    analysis: AnalysisFlags,
}

#[derive(serde::Serialize)]
struct PackJson {
    archive: String,
    files: usize,
    provenance: Vec<Provenance>,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::BASIC)?;
    let path = &arguments.archive;
    check_destination(path)?;
    let mut packing = Packing::new(arguments.with_source);
    let (comparison, tables) = match &arguments.inputs[..] {
        [name] if !lab_import::is_table(name) => add_experiment(&mut packing, name, arguments)?,
        _ => add_suites(&mut packing, arguments)?,
    };
    packing.add_tables(paper::table_files(&tables, &comparison));
    let correlations = ("correlations.csv".into(), csv::correlations(&comparison));
    packing.add_tables(vec![paper::method_file(&comparison), correlations]);
    files::replace_with(path, |file| {
        packing
            .write(&file)
            .map_err(|error| files::cannot_write(path, &error))
    })?;
    let (archive, provenance) = (path.display().to_string(), comparison.provenance());
    if format == Format::Json {
        let files = packing.count();
        return terminal::print_json(&PackJson {
            archive,
            files,
            provenance,
        });
    }
    let source = if arguments.with_source {
        "It holds the source of the measured files."
    } else {
        "Of the source it holds only the text of each mutant; --with-source adds the rest."
    };
    terminal::print(&format!(
        "Wrote {archive}: {} with their checksums.\n{}\n{source}\n\
         Next: on any machine, `lab unpack {}` checks it and gives the same tables, with no build.",
        counted(packing.count(), "file"),
        terminal::source(&provenance),
        shell_path(path)
    ))
}

/// Fails if the archive would have a misleading name, or replace a file that is no archive.
fn check_destination(path: &Path) -> Result<(), Failure> {
    let shown = path.display();
    if path.extension().is_none_or(|extension| extension != "tar") {
        return Err(Failure::input(format!(
            "the archive is a plain tar file, and {shown} does not end in .tar; name it so"
        )));
    }
    let is_taken = path
        .metadata()
        .is_ok_and(|found| !found.is_file() || found.len() > 0);
    if is_taken && !lab_store::archive::is_archive(path) {
        return Err(Failure::input(format!(
            "{shown} exists, and `lab pack` did not write it; move it, or name another"
        )));
    }
    Ok(())
}

/// Runs an experiment as `lab run` does, and adds it.
fn add_experiment(
    packing: &mut Packing,
    name: &str,
    arguments: &Args,
) -> Result<(Comparison, Vec<Table>), Failure> {
    if !Store::at(Path::new(name)).suite_files().is_empty() {
        return Err(Failure::input(format!(
            "{name} is a folder of results; give it as --out, or name the suite files in it"
        )));
    }
    if arguments.analysis.are_set() {
        return Err(Failure::input(
            "an experiment says itself how its suites are compared; set that in its file, and not by flags",
        ));
    }
    let selection = Selection {
        offline: arguments.offline,
        ..Selection::default()
    };
    let config = if arguments.no_config {
        ConfigFile::None
    } else {
        ConfigFile::Usual
    };
    let study = Study::load(&HOST, name, &selection, config)?;
    let measurer = Measurer::saving(&HOST, &study.experiment, &arguments.out, Vec::new())?;
    let results = omissions::folded(|| study.run(&measurer))?;
    packing.add_experiment(&study, &results)?;
    let tables = all_tables(&results, &study.experiment);
    Ok((results.comparison, tables))
}

/// Compares suites as `lab correlate` does, and adds them.
fn add_suites(
    packing: &mut Packing,
    arguments: &Args,
) -> Result<(Comparison, Vec<Table>), Failure> {
    let mut files = Vec::from_iter(arguments.inputs.iter().map(PathBuf::from));
    if files.is_empty() {
        let out = arguments.out.display();
        files = Store::at(&arguments.out).suite_files();
        if files.is_empty() {
            return Err(Failure::input(format!(
                "{out} holds no suite file; run `lab sample` first, or name an experiment"
            )));
        }
        terminal::note(&format!(
            "packing all suite files in {out}; if they come from an experiment file, name it to keep its settings"
        ));
    }
    let options = AnalysisOptions::from(arguments.analysis.clone());
    let suites = read_suites(&HOST, &files, &options)?;
    for caveat in lab_import::setting_differences(&suites) {
        terminal::warn(&caveat);
    }
    packing.add_suites(&HOST, &files, &suites, &options)?;
    let (comparison, _) = options.compare(&HOST, suites)?;
    let tables = findings::comparison(&comparison);
    Ok((comparison, tables))
}
