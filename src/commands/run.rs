//! `lab run`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::value_parser;
use lab_analysis::{Benchmark, Comparison, Controls, FaultFindings, Replication};
use lab_experiment::Failure;
use lab_experiment::definition::Experiment;
use lab_experiment::measure::Measurer;
use lab_experiment::slurm::ClusterRun;
use lab_experiment::study::{Study, StudyResults, Variant};
use lab_experiment::subjects::ConfigFile;
use lab_model::{Provenance, Shard};
use lab_producer::{Origin, Selection};
use lab_report::Table;
use lab_report::findings::{self, Digest};
use lab_report::formats::{csv, plain};

use crate::flags::Shortcuts;
use crate::host::HOST;
use crate::print::export::ExportFlags;
use crate::print::measured::{self, SampleJson, Samples};
use crate::print::paper::PaperFlags;
use crate::print::{Format, omissions, terminal};

const DEFAULT_SHARDS: u32 = 4;

#[derive(clap::Args)]
pub struct Args {
    /// An experiment file, or the name of one in experiments/; table3, paper, study, development and
    /// held-out are built in
    experiment: String,
    /// The folder for measurements and suite files
    #[arg(long, default_value = "results", value_name = "DIR")]
    out: PathBuf,
    /// Use no network
    #[arg(long)]
    offline: bool,
    /// Do not read the .cargo/mutants.toml of any subject
    #[arg(long)]
    no_config: bool,
    /// Where subjects are measured
    #[arg(long, default_value = "local")]
    executor: Executor,
    /// Into how many Slurm tasks each subject is cut [default: 4]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=i64::from(Shard::MAX_COUNT)))]
    shards: Option<u32>,
    /// An option for sbatch, as in --sbatch=--time=30; may be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// What one task of the job array runs.
    #[arg(long, hide = true)]
    task: Option<u32>,
    #[command(flatten)]
    export: ExportFlags,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    paper: PaperFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Executor {
    /// On this machine
    Local,
    /// As a job array of subjects and shards
    Slurm,
}

#[derive(serde::Serialize)]
struct RunJson<'a> {
    #[serde(flatten)]
    comparison: &'a Comparison,
    seed: u64,
    samples: Vec<SampleJson<'a>>,
    faults: &'a [FaultFindings],
    controls: Option<&'a Controls>,
    real_faults: Option<&'a Benchmark>,
    published: &'a [Replication],
    sweep: &'a [Variant],
}

/// Runs the command. If `--jobs` is given, `cores` is the number of cores for each Slurm task.
pub fn run(arguments: &Args, cores: Option<usize>, format: Format) -> Result<(), Failure> {
    arguments.paper.check(format)?;
    let export = arguments.export.prepare("run", Format::TABULAR)?;
    let selection = Selection {
        offline: arguments.offline,
        ..Selection::default()
    };
    let config = if arguments.no_config {
        ConfigFile::None
    } else {
        ConfigFile::Usual
    };
    let study = Study::load(&HOST, &arguments.experiment, &selection, config)?;
    let without = arguments.shortcuts.turned_off();
    let measurer = Measurer::saving(&HOST, &study.experiment, &arguments.out, without)?;
    let mut projects = study.subjects.clone();
    projects.retain(|subject| !matches!(subject.origin, Origin::Stored(_)));
    let cluster = ClusterRun {
        measurer: &measurer,
        subjects: &projects,
        shards: arguments.shards.unwrap_or(DEFAULT_SHARDS),
        out: &arguments.out,
    };
    match (arguments.task, arguments.executor) {
        (Some(task), _) => return measured::print_shards(&[cluster.run_task(task)?], format),
        (None, Executor::Slurm) if projects.is_empty() => {}
        (None, Executor::Slurm) => {
            let cores = cores.map(|cores| format!("--cpus-per-task={cores}"));
            let options = [cores.as_slice(), &arguments.sbatch].concat();
            cluster.measure(&options, &task_command(arguments, cluster.shards)?)?;
        }
        (None, Executor::Local) if arguments.shards.is_some() || !arguments.sbatch.is_empty() => {
            return Err(Failure::input(
                "--shards and --sbatch are for a cluster; add --executor slurm",
            ));
        }
        (None, Executor::Local) => {}
    }
    let results = omissions::folded(|| study.run(&measurer))?;
    if [Format::Text, Format::Markdown, Format::Latex].contains(&format) {
        terminal::line(&Samples(&results.measured, &results.samples).files());
    }
    export.write(|format| print(&results, &study.experiment, format))?;
    output(&results, &study.experiment, &arguments.paper, format)
}

/// Prints the results of an experiment, and writes what the flags ask for.
pub fn output(
    results: &StudyResults,
    experiment: &Experiment,
    paper: &PaperFlags,
    format: Format,
) -> Result<(), Failure> {
    let tables = all_tables(results, experiment);
    paper.output(&tables, &results.comparison, format, || {
        print(results, experiment, format)
    })
}

/// Returns the command that each Slurm task runs, to which the task adds `--task` and `--jobs`.
fn task_command(arguments: &Args, shards: u32) -> Result<Vec<OsString>, Failure> {
    let program = std::env::current_exe().map_err(|error| {
        let fix = "check that /proc is mounted";
        Failure::io("cannot find lab's own binary", &error, fix)
    })?;
    let mut command: Vec<OsString> = vec![
        program.into(),
        "run".into(),
        arguments.experiment.clone().into(),
        "--out".into(),
        Path::new(".").join(&arguments.out).into(),
        format!("--shards={shards}").into(),
    ];
    if arguments.offline {
        command.push("--offline".into());
    }
    if arguments.no_config {
        command.push("--no-config".into());
    }
    for name in &arguments.shortcuts.names {
        command.push(format!("--no-shortcut={name}").into());
    }
    Ok(command)
}

fn print(results: &StudyResults, experiment: &Experiment, format: Format) -> Result<(), Failure> {
    let (comparison, sweep) = (&results.comparison, &results.sweep);
    let (faults, published) = (&results.faults, &results.published);
    let samples = Samples(&results.measured, &results.samples);
    match format {
        Format::Csv => terminal::print(&csv::correlations(comparison)),
        Format::Json => terminal::print_json(&RunJson {
            comparison,
            seed: experiment.seed,
            samples: samples.json(),
            faults,
            real_faults: results.real_faults.as_ref(),
            controls: results.controls.as_ref(),
            published,
            sweep,
        }),
        Format::Text => {
            let digest = Digest {
                comparison,
                published,
                width: terminal::screen().width,
            };
            if terminal::is_long() {
                return terminal::print(&digest.long(&all_tables(results, experiment)));
            }
            if results.real_faults.is_some() {
                let source = Provenance::brief(&comparison.provenance());
                let hint = "--long adds the tables that take each subject as a unit.".into();
                let tables = terminal::plain(&real_faults(results));
                return terminal::print(&plain::paragraphs([tables, source, hint]));
            }
            let asked_for = [replications(results, false), faults_and_sweep(results)].concat();
            terminal::print(&plain::paragraphs([
                terminal::plain(&asked_for),
                digest.short(),
            ]))
        }
        _ => terminal::print_tables(
            &all_tables(results, experiment),
            &comparison.provenance(),
            format,
        ),
    }
}

/// Every table of an experiment.
pub fn all_tables(results: &StudyResults, experiment: &Experiment) -> Vec<Table> {
    let samples = Samples(&results.measured, &results.samples);
    let controls = results
        .controls
        .as_ref()
        .map(|controls| findings::controls(&results.comparison, controls, &results.published));
    [
        samples.tables(&experiment.settings()),
        replications(results, true),
        findings::comparison(&results.comparison),
        controls.unwrap_or_default(),
        faults_and_sweep(results),
        real_faults(results),
    ]
    .concat()
}

/// The tables of the real faults of the experiment's pairs.
fn real_faults(results: &StudyResults) -> Vec<Table> {
    let mut variants = Vec::new();
    for variant in &results.sweep {
        let label = variant.variation.variant.as_str();
        variants.extend(variant.real_faults.as_ref().map(|own| (label, own)));
    }
    let base = results.real_faults.as_ref();
    base.map_or(Vec::new(), |base| findings::benchmark(base, &variants))
}

/// The published values beside ours, under each variant of the settings. Several variants are
/// summed up in one table, and get tables of their own only if `is_long`.
fn replications(results: &StudyResults, is_long: bool) -> Vec<Table> {
    let mut tables = vec![findings::replication(&results.published, None)];
    let (mut all, is_grid) = (
        vec![("(none)", &results.published[..])],
        results.sweep.len() > 1,
    );
    for variant in &results.sweep {
        let label = &variant.variation.variant;
        all.push((label, &variant.published));
        if is_long || !is_grid {
            tables.push(findings::replication(&variant.published, Some(label)));
        }
    }
    if is_grid {
        tables.push(findings::readings(&all));
    }
    tables
}

fn faults_and_sweep(results: &StudyResults) -> Vec<Table> {
    let variations = Vec::from_iter(results.sweep.iter().map(|variant| &variant.variation));
    let mut tables = vec![findings::faults(
        &results.faults,
        &results.comparison.overall,
    )];
    tables.extend(findings::sweep(&results.comparison, &variations));
    tables
}
