//! `lab mutants`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::ArgMatches;
use lab_experiment::Failure;
use lab_experiment::gate::{self, Threshold};
use lab_model::{KillMatrix, MutantId, OperatorSet, Status, TestId};
use lab_producer::{Changes, Effort, KillSettings, Scope, Subject};
use lab_report::counted;
use lab_report::mutants::{MutantReport, describe};
use lab_report::omissions::{self, OmissionJson};
use serde::{Serialize, Serializer};

use crate::flags::hints::about_same_mutants;
use crate::flags::{Select, Shortcuts};
use crate::host::HOST;
use crate::print::json::{EditJson, Object};
use crate::print::{Format, github, terminal};

const MAX_DIFF_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// What to mutate [default: the enclosing project]
    subject: Option<String>,
    /// The mutation operators: pit, cargo-mutants or all
    #[arg(long, default_value = "all", value_name = "SET")]
    operators: OperatorSet,
    /// Run every test that reaches a mutant, and not only up to the first kill
    #[arg(long)]
    matrix: bool,
    /// Compile and list the mutants, but run no test
    #[arg(long, conflicts_with = "matrix")]
    list: bool,
    /// Only this mutant, against every test that reaches it
    #[arg(long, value_name = "ID", conflicts_with_all = ["in_diff", "since"])]
    id: Option<String>,
    /// Print that mutant as a patch, and build nothing
    #[arg(long, requires = "id", conflicts_with_all = ["list", "matrix", "fail_under"])]
    patch: bool,
    /// One line for each mutant that no test detects
    #[arg(long)]
    brief: bool,
    /// Exit with 1 if the mutation score is under this
    #[arg(long, value_name = "PERCENT", conflicts_with = "list")]
    fail_under: Option<Threshold>,
    /// Only the mutants on lines that this unified diff changes; - reads it from stdin
    #[arg(long, value_name = "FILE")]
    in_diff: Option<PathBuf>,
    /// Only the mutants on lines that have changed since this git revision, committed or not
    #[arg(long, value_name = "REV", conflicts_with = "in_diff")]
    since: Option<String>,
    #[command(flatten)]
    shortcuts: Shortcuts,
    #[command(flatten)]
    select: Select,
}

#[derive(Serialize)]
struct MutantsJson<'a> {
    subject: &'a str,
    score: Option<f64>,
    confinement: Option<&'a str>,
    tests: &'a [String],
    #[serde(serialize_with = "each_mutant")]
    mutants: (&'a MutantReport<'a>, Effort),
    omissions: Vec<OmissionJson>,
}

#[derive(Serialize)]
struct MutantJson<'a> {
    #[serde(flatten)]
    edit: EditJson<'a>,
    status: Option<&'static str>,
    why: Option<&'static str>,
    killed_by: Vec<&'a str>,
    outcomes: Object<'a, &'static str>,
}

#[derive(Serialize)]
struct PatchJson {
    patch: String,
}

/// Runs the command. `given` holds its arguments as typed, for the commands that it suggests.
pub fn run(arguments: &Args, given: &ArgMatches, format: Format) -> Result<(), Failure> {
    if arguments.list || arguments.patch {
        format.check(Format::BASIC)?;
    }
    format.check(&[Format::TABULAR, &[Format::Stryker, Format::Github]].concat())?;
    let subject = arguments.select.subject(&arguments.subject)?;
    if let Some(id) = arguments.id.as_ref().filter(|_| arguments.patch) {
        let patch = HOST.with_subject(&subject, &[], |open| {
            Ok(open.project()?.patch(arguments.operators, id)?)
        })?;
        return match format {
            Format::Json => terminal::print_json(&PatchJson { patch }),
            _ => terminal::print_exactly(&patch),
        };
    }
    let effort = if arguments.list {
        Effort::List
    } else if arguments.matrix || arguments.id.is_some() {
        Effort::Matrix
    } else {
        Effort::FirstKill
    };
    let (matrix, sources) = mutate(&subject, arguments, effort)?;
    let results = MutantReport::new(&subject.name, &matrix, &sources);
    let rerun = about_same_mutants("mutants", given);
    match format {
        Format::Text => terminal::print_styled(&to_text(&results, arguments, given)),
        Format::Json => terminal::print_json(&MutantsJson {
            subject: &subject.name,
            score: matrix.score().value().filter(|_| effort != Effort::List),
            confinement: matrix.confinement.as_deref(),
            tests: &matrix.tests,
            mutants: (&results, effort),
            omissions: omissions::to_json(&matrix.omissions),
        }),
        Format::Stryker => terminal::print_json(&results.stryker(effort == Effort::Matrix)),
        Format::Csv => terminal::print(&results.csv()),
        Format::Markdown => terminal::print(&results.summary(&rerun)),
        Format::Github => {
            let annotations = results.annotations(&github::root(&subject), &rerun);
            terminal::print(&(annotations + &results.totals().join("\n")))?;
            github::add_to_summary(&results.summary(&rerun))
        }
        _ => terminal::print_tables(&[results.by_file()], format),
    }?;
    let Some(least) = arguments.fail_under else {
        return Ok(());
    };
    gate::check_measurement(&matrix.omissions)?;
    gate::check_mutants(&matrix)?;
    least.check("the mutation score", matrix.score(), HOST.reporter)
}

/// Measures the selected mutants. Also returns the text of each file that has one, by its path.
fn mutate(
    subject: &Subject,
    arguments: &Args,
    effort: Effort,
) -> Result<(KillMatrix, BTreeMap<String, String>), Failure> {
    let operators = arguments.operators;
    let changes = match &arguments.in_diff {
        Some(path) => Some(Changes::Diff(read_diff(path)?)),
        None => arguments.since.clone().map(Changes::Since),
    };
    let scope = Scope {
        changes,
        mutant: arguments.id.clone(),
        shard: None,
    };
    let mut sources = BTreeMap::new();
    let matrix = HOST.with_subject(subject, &arguments.shortcuts.turned_off(), |open| {
        let matrix = open
            .project()?
            .mutate(&KillSettings { operators, effort }, &scope)?;
        for mutants in matrix.mutants.chunk_by(|a, b| a.file == b.file) {
            if let Some(text) = open.source(&mutants[0].file) {
                sources.insert(mutants[0].file.clone(), text);
            }
        }
        Ok(matrix)
    })?;
    HOST.reporter.omissions(&subject.name, &matrix.omissions);
    match &arguments.id {
        Some(id) if matrix.mutants.is_empty() => Err(Failure::input(format!(
            "the mutant `{id}` is skipped, or not compiled; check its attributes and the features"
        ))),
        _ => Ok((matrix, sources)),
    }
}

/// Reads the file of `--in-diff`, or stdin if the path is `-`.
fn read_diff(path: &Path) -> Result<String, Failure> {
    let read = || {
        let source: Box<dyn Read> = if path.as_os_str() == "-" {
            Box::new(io::stdin())
        } else {
            Box::new(File::open(path)?)
        };
        let mut bytes = Vec::new();
        if source.take(MAX_DIFF_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_DIFF_BYTES {
            let limit = MAX_DIFF_BYTES >> 20;
            return Err(io::Error::other(format!("it is larger than {limit} MiB")));
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    };
    read().map_err(|error| {
        let what = format!("cannot read {}", path.display());
        Failure::io(what, &error, "name a diff, or - for stdin")
    })
}

/// Returns what became of a mutant, or `None` if it compiles and was only listed.
fn status(matrix: &KillMatrix, id: MutantId, effort: Effort) -> Option<Status> {
    Some(matrix.status(id)).filter(|&status| effort != Effort::List || status != Status::Uncovered)
}

fn to_text(results: &MutantReport, arguments: &Args, given: &ArgMatches) -> String {
    let (matrix, screen) = (results.matrix, terminal::screen());
    let line = |id: MutantId, label| describe(&matrix.mutants[id.0 as usize], label);
    if matrix.mutants.is_empty() && (arguments.since.is_some() || arguments.in_diff.is_some()) {
        return "No mutant lies on a changed line.".into();
    } else if arguments.list {
        let label = |id| status(matrix, id, Effort::List).map_or("viable", Status::name);
        let lines: String = matrix.mutant_ids().map(|id| line(id, label(id))).collect();
        let all = counted(matrix.mutants.len(), "mutant");
        return format!("{lines}\n{all}, {} viable", matrix.score().denominator);
    } else if arguments.id.is_some() {
        return results.diagnostic(MutantId(0), screen);
    }
    let mut parts = Vec::new();
    // Survivors come last, where they are seen first.
    for status in [Status::Uncovered, Status::Survived] {
        let ids = results.with_status(status);
        if arguments.brief {
            parts.push(ids.map(|id| line(id, status.name())).collect());
        } else {
            parts.extend(ids.map(|id| results.diagnostic(id, screen)));
        }
    }
    if arguments.matrix {
        parts.push(terminal::plain(&[results.by_test()]));
    }
    parts.push(terminal::plain(&[results.by_file()]));
    if matrix.score().denominator == 0 {
        parts.push(results.totals().join("\n"));
    } else if !results.survivals.is_empty() && !arguments.brief {
        parts.push(format!(
            "`{} --id ID` reruns one, and --patch prints it. `{}` shows all in their source.",
            about_same_mutants("mutants", given),
            about_same_mutants("report", given)
        ));
    }
    let parts = parts.iter().map(|part| part.trim_end());
    Vec::from_iter(parts.filter(|part| !part.is_empty())).join("\n\n")
}

/// Writes the mutants one at a time, as the JSON of a large matrix would take gigabytes of memory.
fn each_mutant<S: Serializer>(
    &(results, effort): &(&MutantReport, Effort),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let matrix = results.matrix;
    let name = |test: TestId| matrix.tests[test.0 as usize].as_str();
    serializer.collect_seq(matrix.mutant_ids().map(|id| {
        let survival = results
            .survivals
            .get(&id)
            .filter(|_| effort != Effort::List);
        let cells = matrix.cells_of(id).iter();
        let outcomes = cells.map(|cell| (name(cell.test), cell.outcome.name()));
        MutantJson {
            edit: EditJson::from(&matrix.mutants[id.0 as usize]),
            status: status(matrix, id, effort).map(Status::name),
            why: survival.map(|survival| survival.why.name()),
            killed_by: matrix.killers(id).map(name).collect(),
            outcomes: Object(outcomes.collect()),
        }
    }))
}
