//! `lab mutants`.

use std::fs::File;
use std::io::Read;

use lab_model::{KillMatrix, Mutant, MutantId, Outcome, Status};
use lab_rust_producer::{Changes, Effort, KillSettings, Scope};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::arguments::{Format, Mutants};
use crate::failure::Failure;
use crate::terminal::{self, counted, percent};
use crate::{account, laboratory, subjects};

const STATUSES: [Status; 6] = [
    Status::Killed,
    Status::Timeout,
    Status::Survived,
    Status::Uncovered,
    Status::Unviable,
    Status::Unmeasured,
];
/// How many characters of an edit are shown.
const EXCERPT: usize = 48;
const MAX_DIFF_BYTES: u64 = 256 << 20;

#[derive(Serialize)]
struct Report<'a> {
    subject: &'a str,
    score: Option<f64>,
    tests: &'a [String],
    #[serde(serialize_with = "mutants_json")]
    mutants: (&'a KillMatrix, Effort),
    omissions: Value,
}

pub fn run(arguments: &Mutants, format: Format) -> Result<(), Failure> {
    let subject = subjects::resolve_one(&arguments.subject, &arguments.select)?;
    let effort = match (arguments.list, arguments.matrix) {
        (true, _) => Effort::List,
        (_, true) => Effort::Matrix,
        _ => Effort::FirstKill,
    };
    let settings = KillSettings {
        operators: arguments.operators,
        effort,
    };
    let scope = Scope {
        changes: changes(arguments)?,
        shard: None,
    };
    let without = arguments.shortcuts.turned_off();
    let matrix = laboratory::with_workshop(&subject.name, &without, |it| {
        Ok(it.mutate(&subject, &settings, &scope)?)
    })?;
    account::report(&subject.name, &matrix.omissions);
    match (format, effort) {
        (Format::Json, _) => terminal::print_json(&to_json(&subject.name, &matrix, effort)),
        _ if scope.changes.is_some() && matrix.mutants.is_empty() => {
            terminal::print("No mutant lies on a changed line.")
        }
        (_, Effort::List) => terminal::print(&listing(&matrix)),
        (_, Effort::FirstKill) => terminal::print(&(missed(&matrix) + &totals(&matrix))),
        _ => terminal::print(&(missed(&matrix) + &by_test(&matrix) + &totals(&matrix))),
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
        Failure::input(format!(
            "cannot read {}: {error}; name a diff, or - for stdin",
            path.display()
        ))
    })?;
    Ok(Some(Changes::Diff(String::from_utf8_lossy(&bytes).into())))
}

/// `None` for a mutant that compiles and was not run.
fn status(matrix: &KillMatrix, id: MutantId, effort: Effort) -> Option<Status> {
    Some(matrix.status(id)).filter(|&it| effort != Effort::List || it != Status::Uncovered)
}

pub fn describe(matrix: &KillMatrix, id: MutantId, label: &str) -> String {
    let it = &matrix.mutants[id.0 as usize];
    let edit = match it.replacement.as_str() {
        "" => format!("delete `{}`", excerpt(&it.original)),
        other => format!("`{}` to `{}`", excerpt(&it.original), excerpt(other)),
    };
    format!(
        "{label:<10} {} {}:{}:{}: {edit} in {}\n",
        it.id, it.file, it.line, it.column, it.function
    )
}

fn excerpt(code: &str) -> String {
    let code = code.split_whitespace().collect::<Vec<_>>().join(" ");
    match code.char_indices().nth(EXCERPT) {
        Some((end, _)) => format!("{}…", &code[..end]),
        None => code,
    }
}

fn listing(matrix: &KillMatrix) -> String {
    let line = |id| {
        describe(
            matrix,
            id,
            status(matrix, id, Effort::List).map_or("viable", Status::name),
        )
    };
    let lines: String = matrix.mutant_ids().map(line).collect();
    format!(
        "{lines}\n{}, {} viable",
        counted(matrix.mutants.len(), "mutant"),
        matrix.score().denominator
    )
}

fn missed(matrix: &KillMatrix) -> String {
    let group = |status: Status| {
        let ids = matrix
            .mutant_ids()
            .filter(|&id| matrix.status(id) == status);
        let lines: String = ids.map(|id| describe(matrix, id, status.name())).collect();
        if lines.is_empty() {
            lines
        } else {
            lines + "\n"
        }
    };
    // Survivors come last, where they are seen first.
    group(Status::Uncovered) + &group(Status::Survived)
}

fn by_test(matrix: &KillMatrix) -> String {
    let mut counts = vec![[0_usize; 3]; matrix.tests.len()];
    for cells in matrix.cells.chunk_by(|a, b| a.mutant == b.mutant) {
        let killers = cells
            .iter()
            .filter(|it| it.outcome != Outcome::Passed)
            .count();
        for cell in cells {
            let [reached, killed, alone] = &mut counts[cell.test.0 as usize];
            let kills = cell.outcome != Outcome::Passed;
            *reached += 1;
            *killed += usize::from(kills);
            *alone += usize::from(kills && killers == 1);
        }
    }
    let row = |(name, counts): (&String, [usize; 3])| {
        [name.clone()]
            .into_iter()
            .chain(counts.map(|it| it.to_string()))
            .collect()
    };
    let heading = ["Test", "Reaches", "Kills", "Kills alone"];
    terminal::table(&heading, 1, matrix.tests.iter().zip(counts).map(row)) + "\n\n"
}

fn totals(matrix: &KillMatrix) -> String {
    let counts = STATUSES.map(|it| format!("{} {}", matrix.count(it), it.name()));
    let score = matrix.score();
    format!(
        "{}: {}\nMutation score {}  ({} of {} viable mutants, by {})",
        counted(matrix.mutants.len(), "mutant"),
        counts.join(", "),
        percent(score),
        score.numerator,
        score.denominator,
        counted(matrix.tests.len(), "test"),
    )
}

pub fn edit_json(it: &Mutant) -> Value {
    json!({
        "id": it.id, "file": it.file, "line": it.line, "column": it.column,
        "function": it.function, "operator": it.operator,
        "original": it.original, "replacement": it.replacement,
    })
}

fn to_json<'a>(subject: &'a str, matrix: &'a KillMatrix, effort: Effort) -> Report<'a> {
    Report {
        subject,
        score: matrix.score().value().filter(|_| effort != Effort::List),
        tests: &matrix.tests,
        mutants: (matrix, effort),
        omissions: account::omissions_json(&matrix.omissions),
    }
}

/// One at a time, as a large matrix would take gigabytes as one value.
fn mutants_json<S: Serializer>(
    &(matrix, effort): &(&KillMatrix, Effort),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(matrix.mutant_ids().map(|id| {
        let cells = matrix.cells_of(id).iter();
        let cells = cells.map(|cell| (matrix.tests[cell.test.0 as usize].as_str(), cell.outcome));
        let killers = cells
            .clone()
            .filter(|(_, outcome)| *outcome != Outcome::Passed);
        let mut json = edit_json(&matrix.mutants[id.0 as usize]);
        json["status"] = status(matrix, id, effort).map(Status::name).into();
        json["killed_by"] = killers.map(|(test, _)| test).collect();
        json["outcomes"] = cells.map(|(test, it)| (test, it.name())).collect();
        json
    }))
}
