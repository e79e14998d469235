//! `lab sample`.

use std::path::{Path, PathBuf};

use lab_experiment::Failure;
use lab_experiment::definition::{DEFAULT_COUNT, DEFAULT_SEED, Experiment, Size};
use lab_experiment::study::{SampleSummary, Sampling};
use lab_import::CustomMetrics;
use lab_model::Equivalence;
use lab_report::formats::csv;

use crate::flags::hints::shell_path;
use crate::flags::{MeasureFlags, OUTSIDE, ScoringFlags};
use crate::host::HOST;
use crate::print::export::ExportFlags;
use crate::print::measured::{SampleJson, Samples};
use crate::print::{Format, omissions, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// How many tests a suite has, or what share of the pool, as in 5%,10%
    #[arg(long, default_value = "3,8,15", value_name = "N,…", value_parser = sizes)]
    sizes: Sizes,
    /// How many suites of each size are drawn
    #[arg(long, default_value_t = DEFAULT_COUNT, value_name = "N")]
    count: u32,
    /// The same seed draws the same suites
    #[arg(long, default_value_t = DEFAULT_SEED, value_name = "N")]
    seed: u64,
    /// The mutants that are left out as equivalent: unkilled (by the whole pool) or none
    #[arg(long, default_value = "unkilled", value_name = "RULE", value_parser = equivalence)]
    equivalent: Equivalence,
    /// Only these beside lc, psc and decision [default: all]
    #[arg(
        long,
        visible_alias = "criterion",
        value_name = "NAME,…",
        value_delimiter = ','
    )]
    criteria: Vec<String>,
    #[arg(long, value_name = "FILE", help = OUTSIDE)]
    outside: Vec<PathBuf>,
    #[command(flatten)]
    export: ExportFlags,
    #[command(flatten)]
    measure: MeasureFlags,
    #[command(flatten)]
    scoring: ScoringFlags,
}

/// The value of `--sizes`. It is one argument, which clap would not take a bare `Vec` for.
#[derive(Clone)]
struct Sizes(Vec<Size>);

#[derive(serde::Serialize)]
struct SamplesJson<'a> {
    seed: u64,
    subjects: Vec<SampleJson<'a>>,
}

pub fn run(arguments: &Args, format: Format) -> Result<(), Failure> {
    format.check(Format::TABULAR)?;
    let export = arguments.export.prepare("sample", Format::TABULAR)?;
    let flags = &arguments.measure;
    let experiment = Experiment {
        sizes: arguments.sizes.0.clone(),
        count: arguments.count,
        seed: arguments.seed,
        equivalent: arguments.equivalent,
        criteria: arguments.criteria.clone(),
        ..arguments
            .scoring
            .add_to(flags.states.experiment(flags.operators))
    };
    let subjects = flags.select.subjects(&flags.subjects)?;
    let custom =
        HOST.with_notices(|notices| CustomMetrics::read_for_tests(&arguments.outside, notices))?;
    let names = Vec::from_iter(subjects.iter().map(|subject| subject.name.as_str()));
    let sampling = Sampling::new(&HOST, &experiment, &names, custom)?;
    let (measurer, settings) = (flags.measurer_for(&experiment)?, experiment.settings());
    let whole = omissions::folded(|| sampling.measure(&measurer, &subjects))?;
    let measured = sampling.rescore(&HOST, whole, &settings)?;
    let (mut summaries, mut scores) = (Vec::new(), Vec::new());
    for subject in &measured {
        let sampled = sampling.sample(&HOST, measurer.store(), subject, &settings, None)?;
        summaries.push(sampled.summary());
        if format == Format::Csv || export.has(Format::Csv) {
            scores.push(sampled.scores().table);
        }
    }
    let samples = Samples(&measured, &summaries);
    let print = |format| match format {
        Format::Text => {
            let tables = terminal::plain(&samples.tables(&settings));
            let source = terminal::source(&samples.provenance());
            let next = format!(
                "Next: `lab correlate {}` shows how well LC and PSC predict MS.",
                suite_files(&summaries, &flags.out)
            );
            terminal::print(&format!(
                "{tables}\n{source}\n\n{}\n{next}",
                samples.files()
            ))
        }
        Format::Csv => terminal::print(&csv::suites(&scores)),
        Format::Json => terminal::print_json(&SamplesJson {
            seed: experiment.seed,
            subjects: samples.json(),
        }),
        _ => terminal::print_tables(&samples.tables(&settings), &samples.provenance(), format),
    };
    export.write(print)?;
    print(format)
}

/// The suite files that were written, as words for a shell.
fn suite_files(summaries: &[SampleSummary], out: &Path) -> String {
    match summaries {
        [only] => shell_path(&only.file),
        _ => format!("{}/*.parquet", shell_path(out)),
    }
}

fn sizes(text: &str) -> Result<Sizes, String> {
    Ok(Sizes(
        text.split(',').map(str::parse).collect::<Result<_, _>>()?,
    ))
}

fn equivalence(name: &str) -> Result<Equivalence, &'static str> {
    name.parse()
        .map_err(|_| "there is no such rule; choose unkilled or none")
}
