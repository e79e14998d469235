//! `lab mutants`.

mod args;
mod json;
mod output;
mod partial;
mod stored;
mod text;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use clap::ArgMatches;
use lab_experiment::measure::provenance_of;
use lab_experiment::subjects::ConfigFile;
use lab_experiment::{Failure, baseline, gate};
use lab_model::{Completeness, KillMatrix, Provenance};
use lab_producer::{Effort, KillSettings, Origin, Subject};
use lab_report::baseline::{Baseline, Comparison};
use lab_report::counted;
use lab_report::formats::markdown;
use lab_report::mutants::{MutantReport, OperatorScore};

pub use self::args::Args;
use self::json::{MutantsJson, PatchJson};
use self::output::Output;
use self::text::Text;
use crate::flags::hints::about_same_mutants;
use crate::host::HOST;
use crate::print::{Format, files, github, terminal};

/// The results of the selected mutants.
struct Measured {
    matrix: KillMatrix,
    /// The text of each file that has a mutant, by its path.
    sources: BTreeMap<String, String>,
    /// How the results differ from the baseline, if one is read or saved.
    comparison: Option<Comparison>,
}

/// Runs the command. `given` holds its arguments as typed, for the commands that it suggests.
pub fn run(arguments: &Args, given: &ArgMatches, format: Format) -> Result<(), Failure> {
    if arguments.list || arguments.patch {
        format.check(Format::BASIC)?;
    }
    let formats = [Format::TABULAR, &[Format::Stryker, Format::Github]].concat();
    format.check(&formats)?;
    if !arguments.status.is_empty() && format != Format::Text {
        return Err(Failure::input(
            "--status is for text; leave it out, as JSON and CSV have the status of every mutant",
        ));
    }
    let needs_all = arguments.shard.is_some()
        || arguments.baseline.is_some()
        || arguments.save_baseline.is_some();
    if arguments.scoring.are_set() && needs_all {
        return Err(Failure::input(
            "shards and baselines are of all mutants and kills; leave out either those or the flags of scoring",
        ));
    }
    let export = arguments.export.prepare("mutants", &formats)?;
    let started = Instant::now();
    let (subject, settings) = arguments
        .select
        .configured_subject(&arguments.subject, ConfigFile::Usual)?;
    let stored = stored::load(&subject, arguments, given)?;
    if let Some(id) = arguments.id.as_ref().filter(|_| arguments.patch) {
        let patch = HOST.with_subject(&subject, &[], |open| {
            Ok(open.project()?.patch(arguments.operators, id)?)
        })?;
        return match format {
            Format::Json => terminal::print_json(&PatchJson { patch }),
            _ => terminal::print_exactly(&patch),
        };
    }
    let runs_all = !arguments.list && arguments.id.is_none();
    let output = arguments
        .output
        .clone()
        .or(settings.output.filter(|_| runs_all));
    // It is known once the subject is open. A run that is interrupted earlier has none.
    let provenance = OnceLock::new();
    let unknown = Provenance::from_entries(&subject.name, |_| None);
    let print_as = |results: &MutantReport, format| {
        let provenance = provenance.get().unwrap_or(&unknown);
        print(
            results, provenance, &subject, arguments, given, started, format,
        )
    };
    let show = |results: &MutantReport| {
        print_as(results, format)?;
        if format == Format::Github {
            github::add_to_summary(&summary(
                results,
                provenance.get().unwrap_or(&unknown),
                given,
            ))?;
        }
        Ok(())
    };
    let measured = if let Some(stored) = stored {
        provenance.get_or_init(|| stored.provenance);
        Measured {
            matrix: stored.matrix,
            sources: stored.sources,
            comparison: None,
        }
    } else {
        partial::while_measuring(
            &subject,
            arguments,
            read_baseline(arguments)?,
            show,
            |baseline| {
                mutate(
                    &subject,
                    arguments,
                    output.as_deref(),
                    baseline,
                    &provenance,
                )
            },
        )?
    };
    let (matrix, comparison) = (&measured.matrix, measured.comparison.as_ref());
    let gating = comparison.filter(|_| arguments.baseline.is_some());
    let results = MutantReport::new(&subject.name, matrix, &measured.sources).against(gating);
    show(&results)?;
    export.write(|format| print_as(&results, format))?;
    if let Some((path, comparison)) = arguments.save_baseline.as_ref().zip(comparison) {
        gate::check_believable("--save-baseline", matrix)?;
        save_baseline(path, comparison)?;
    }
    if let Some(comparison) = gating {
        gate::check_believable("--baseline", matrix)?;
        gate::check_baseline(comparison)?;
    }
    let Some(least) = arguments.fail_under else {
        return Ok(());
    };
    gate::check_believable(gate::FAIL_UNDER, matrix)?;
    least.check("the mutation score", matrix.score(), HOST.reporter)
}

/// Reads the baseline that the run is compared with. A file that is to be saved is read too, so
/// that the entries outside a narrow run stay, and that no other file is overwritten.
fn read_baseline(arguments: &Args) -> Result<Option<Baseline>, Failure> {
    let is_mode = |path: &Path| (path == "skip" || path == "run") && !path.exists();
    match (&arguments.baseline, &arguments.save_baseline) {
        (Some(path), _) if is_mode(path) => {
            terminal::note(
                "the tests always run unchanged first; --baseline takes a file of survivors",
            );
            Ok(None)
        }
        (Some(path), _) => baseline::read(&HOST, path).map(Some),
        (None, Some(path)) if !path.exists() => Ok(Some(Baseline::default())),
        (None, Some(path)) => {
            files::check_baseline(path)?;
            baseline::read(&HOST, path).map(Some)
        }
        (None, None) => Ok(None),
    }
}

fn save_baseline(path: &Path, comparison: &Comparison) -> Result<(), Failure> {
    let baseline = comparison.updated();
    files::replace(path, &baseline.text())?;
    terminal::note(&format!(
        "{} lists {}: {} added, {} removed",
        path.display(),
        counted(baseline.entries.len(), "mutant"),
        comparison.new.len(),
        comparison.killed.len() + comparison.gone.len()
    ));
    Ok(())
}

fn mutate(
    subject: &Subject,
    arguments: &Args,
    output: Option<&Path>,
    baseline: Option<Baseline>,
    provenance: &OnceLock<Provenance>,
) -> Result<Measured, Failure> {
    let (operators, effort, scope) = (arguments.operators, arguments.effort(), arguments.scope()?);
    let measured = HOST.with_subject(subject, &arguments.shortcuts.turned_off(), |open| {
        let output = output.map(|folder| Output::prepare(folder, open));
        let output = output.transpose()?;
        let project = open.project()?;
        let (scoring, is_whole) = (arguments.scoring_settings(), scope.changes.is_none());
        let mut made_from = provenance_of(open, &arguments.settings())?;
        scoring.record_in(&mut made_from);
        provenance.get_or_init(|| made_from);
        let mut matrix = project.mutate(&KillSettings { operators, effort }, &scope)?;
        if scoring.rescores() {
            scoring.rescore_run(&mut matrix, is_whole)?;
        }
        let compare = |baseline| baseline::compare(&baseline, open, &matrix, arguments.extent());
        let comparison = baseline.map(compare).transpose()?;
        if let Some(shard) = arguments.shard {
            shard.narrow(&mut matrix);
        }
        if let Some(output) = output {
            output.write(open, &matrix)?;
        }
        let mut sources = BTreeMap::new();
        for mutants in matrix.mutants.chunk_by(|a, b| a.file == b.file) {
            if let Some(text) = open.source(&mutants[0].file) {
                sources.insert(mutants[0].file.clone(), text);
            }
        }
        Ok(Measured {
            matrix,
            sources,
            comparison,
        })
    })?;
    HOST.reporter
        .omissions(&subject.name, &measured.matrix.omissions);
    match &arguments.id {
        Some(id) if measured.matrix.mutants.is_empty() => Err(Failure::input(format!(
            "the mutant `{id}` is skipped, or not compiled; check its attributes and the features"
        ))),
        _ => Ok(measured),
    }
}

fn print(
    results: &MutantReport,
    provenance: &Provenance,
    subject: &Subject,
    arguments: &Args,
    given: &ArgMatches,
    started: Instant,
    format: Format,
) -> Result<(), Failure> {
    let is_stored = matches!(subject.origin, Origin::Stored(_));
    let effort = match arguments.effort() {
        Effort::FirstKill
            if is_stored && results.matrix.completeness != Completeness::FirstKills =>
        {
            Effort::Matrix
        }
        effort => effort,
    };
    let rerun = about_same_mutants("mutants", given);
    match format {
        Format::Text => {
            let text = Text {
                results,
                provenance,
                arguments,
                given,
                took: started.elapsed(),
                is_stored,
            };
            terminal::print_styled(&text.render())
        }
        Format::Json => terminal::print_traced_json(MutantsJson::new(results, effort), provenance),
        Format::Stryker => {
            terminal::print_json(&results.stryker(effort == Effort::Matrix, provenance))
        }
        Format::Csv => terminal::print(&results.csv(provenance)),
        Format::Markdown if !arguments.by_operator => {
            terminal::print(&summary(results, provenance, given))
        }
        Format::Github => {
            let annotations = results.annotations(&github::root(subject), &rerun);
            let outdated = results.outdated_entries(usize::MAX);
            terminal::print(&(annotations + &outdated + &results.totals().join("\n")))
        }
        _ => {
            let mut tables = vec![results.by_file(usize::MAX)];
            if arguments.by_operator && !results.is_partial() {
                tables.push(OperatorScore::table(results.matrix));
            }
            terminal::print_tables(&tables, std::slice::from_ref(provenance), format)
        }
    }
}

fn summary(results: &MutantReport, provenance: &Provenance, given: &ArgMatches) -> String {
    let summary = results.summary(&about_same_mutants("mutants", given));
    format!(
        "{summary}\n\n{}",
        markdown::source(std::slice::from_ref(provenance))
    )
}
