//! `lab mutants`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use lab_model::{KillMatrix, Mutant, MutantId, Status, TestId};
use lab_producer::Changes;
use lab_producer::Effort;
use lab_producer::KillSettings;
use lab_producer::Scope;
use lab_producer::Subject;
use lab_report::counted;
use lab_report::mutants::{MutantReport, describe};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::arguments::Mutants;
use crate::failure::Failure;
use crate::format::Format;
use crate::{account, github, hints, laboratory, subjects, terminal, threshold};

const MAX_DIFF_BYTES: u64 = 256 << 20;

#[derive(Serialize)]
struct Report<'a> {
    subject: &'a str,
    score: Option<f64>,
    confinement: Option<&'a str>,
    tests: &'a [String],
    #[serde(serialize_with = "mutants_json")]
    mutants: (&'a MutantReport<'a>, Effort),
    omissions: Value,
}

pub fn run(arguments: &Mutants, format: Format) -> Result<(), Failure> {
    let subject = subjects::resolve_one(&arguments.subject, &arguments.select)?;
    let effort = match (arguments.list, arguments.matrix || arguments.id.is_some()) {
        (true, _) => Effort::List,
        (_, true) => Effort::Matrix,
        _ => Effort::FirstKill,
    };
    if let Some(id) = arguments.id.as_ref().filter(|_| arguments.patch) {
        let patch = laboratory::with_producer(&subject, &[], |it| {
            Ok(it.project()?.patch(arguments.operators, id)?)
        })?;
        return match format {
            Format::Json => terminal::print_json(&json!({ "patch": patch })),
            _ => terminal::print_exactly(&patch),
        };
    }
    let (matrix, sources) = mutate(&subject, arguments, effort)?;
    let account = MutantReport::new(&subject.name, &matrix, &sources);
    let rerun = hints::about_same_mutants("mutants");
    match format {
        Format::Text => terminal::print_styled(&to_text(&account, arguments)),
        Format::Json => terminal::print_json(&to_json(&account, effort)),
        Format::Stryker => terminal::print_json(&account.stryker(effort == Effort::Matrix)),
        Format::Csv => terminal::print(&account.csv()),
        Format::Markdown => terminal::print(&account.summary(&rerun)),
        Format::Github => {
            terminal::print(
                &(account.annotations(&github::root(&subject), &rerun)
                    + &account.totals().join("\n")),
            )?;
            github::add_to_summary(&account.summary(&rerun))
        }
        _ => terminal::print_tables(&[account.by_file()], format),
    }?;
    let Some(least) = arguments.fail_under else {
        return Ok(());
    };
    threshold::check_measurement(&matrix.omissions)?;
    threshold::check_mutants(&matrix)?;
    least.check("the mutation score", matrix.score())
}

/// With the text of each file that has a mutant.
fn mutate(
    subject: &Subject,
    arguments: &Mutants,
    effort: Effort,
) -> Result<(KillMatrix, BTreeMap<String, String>), Failure> {
    let settings = KillSettings {
        operators: arguments.operators,
        effort,
    };
    let scope = Scope {
        changes: changes(arguments)?,
        mutant: arguments.id.clone(),
        shard: None,
    };
    let (matrix, sources) =
        laboratory::with_producer(&subject, &arguments.shortcuts.turned_off(), |producer| {
            let matrix = producer.project()?.mutate(&settings, &scope)?;
            let files = matrix
                .mutants
                .chunk_by(|a, b| a.file == b.file)
                .map(|it| &it[0].file);
            let sources = files
                .filter_map(|it| Some((it.clone(), producer.source(it)?)))
                .collect();
            Ok((matrix, sources))
        })?;
    account::report(&subject.name, &matrix.omissions);
    match &arguments.id {
        Some(id) if matrix.mutants.is_empty() => Err(Failure::input(format!(
            "the mutant `{id}` is skipped, or not compiled; check its attributes and the features"
        ))),
        _ => Ok((matrix, sources)),
    }
}

fn changes(arguments: &Mutants) -> Result<Option<Changes>, Failure> {
    let Some(path) = &arguments.in_diff else {
        return Ok(arguments.since.clone().map(Changes::Since));
    };
    let read = || {
        let source: Box<dyn Read> = match path.as_os_str() == "-" {
            true => Box::new(std::io::stdin()),
            false => Box::new(File::open(path)?),
        };
        let mut bytes = Vec::new();
        match source.take(MAX_DIFF_BYTES + 1).read_to_end(&mut bytes)? as u64 {
            ..=MAX_DIFF_BYTES => Ok(bytes),
            _ => Err(std::io::Error::other(format!(
                "it is larger than {} MiB",
                MAX_DIFF_BYTES >> 20
            ))),
        }
    };
    let bytes = read().map_err(|error| {
        let what = format!("cannot read {}", path.display());
        Failure::io(what, &error, "name a diff, or - for stdin")
    })?;
    Ok(Some(Changes::Diff(String::from_utf8_lossy(&bytes).into())))
}

/// `None` for a mutant that compiles and was not run.
fn status(matrix: &KillMatrix, id: MutantId, effort: Effort) -> Option<Status> {
    Some(matrix.status(id)).filter(|&it| effort != Effort::List || it != Status::Uncovered)
}

fn to_text(account: &MutantReport, arguments: &Mutants) -> String {
    let (matrix, screen) = (account.matrix, terminal::screen());
    let line = |id: MutantId, label| describe(&matrix.mutants[id.0 as usize], label);
    if matrix.mutants.is_empty() && (arguments.since.is_some() || arguments.in_diff.is_some()) {
        return "No mutant lies on a changed line.".into();
    } else if arguments.list {
        let label = |id| status(matrix, id, Effort::List).map_or("viable", Status::name);
        let lines: String = matrix.mutant_ids().map(|id| line(id, label(id))).collect();
        return format!(
            "{lines}\n{}, {} viable",
            counted(matrix.mutants.len(), "mutant"),
            matrix.score().denominator
        );
    } else if arguments.id.is_some() {
        return account.diagnostic(MutantId(0), screen);
    }
    let mut parts = Vec::new();
    // Survivors come last, where they are seen first.
    for status in [Status::Uncovered, Status::Survived] {
        let ids = account.with_status(status);
        match arguments.brief {
            true => parts.push(ids.map(|id| line(id, status.name())).collect()),
            false => parts.extend(ids.map(|id| account.diagnostic(id, screen))),
        }
    }
    parts.extend(
        arguments
            .matrix
            .then(|| terminal::plain(&[account.by_test()])),
    );
    parts.push(terminal::plain(&[account.by_file()]));
    if matrix.score().denominator == 0 {
        parts.push(account.totals().join("\n"));
    } else if !account.survivals.is_empty() && !arguments.brief {
        parts.push(format!(
            "`{} --id ID` reruns one, and --patch prints it. `{}` shows all in their source.",
            hints::about_same_mutants("mutants"),
            hints::about_same_mutants("report")
        ));
    }
    Vec::from_iter(
        parts
            .iter()
            .map(|it| it.trim_end())
            .filter(|it| !it.is_empty()),
    )
    .join("\n\n")
}

pub fn edit_json(it: &Mutant) -> Value {
    json!({
        "id": it.id, "file": it.file, "line": it.line, "column": it.column,
        "function": it.function, "operator": it.operator,
        "original": it.original, "replacement": it.replacement,
    })
}

fn to_json<'a>(account: &'a MutantReport, effort: Effort) -> Report<'a> {
    let matrix = account.matrix;
    Report {
        subject: account.subject,
        score: matrix.score().value().filter(|_| effort != Effort::List),
        confinement: matrix.confinement.as_deref(),
        tests: &matrix.tests,
        mutants: (account, effort),
        omissions: account::omissions_json(&matrix.omissions),
    }
}

/// One at a time, as a large matrix would take gigabytes as one value.
fn mutants_json<S: Serializer>(
    &(account, effort): &(&MutantReport, Effort),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let (matrix, name) = (account.matrix, |it: TestId| {
        account.matrix.tests[it.0 as usize].as_str()
    });
    serializer.collect_seq(matrix.mutant_ids().map(|id| {
        let survival = account
            .survivals
            .get(&id)
            .filter(|_| effort != Effort::List);
        let mut json = edit_json(&matrix.mutants[id.0 as usize]);
        json["status"] = status(matrix, id, effort).map(Status::name).into();
        json["why"] = survival.map(|it| it.why.name()).into();
        json["killed_by"] = matrix.killers(id).map(name).collect();
        json["outcomes"] = (matrix.cells_of(id).iter())
            .map(|it| (name(it.test), it.outcome.name()))
            .collect();
        json
    }))
}
