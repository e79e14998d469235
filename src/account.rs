//! Reports what a measurement leaves out.

use std::collections::BTreeMap;

use lab_model::{Coverage, KillMatrix, Omission, Omitted, Reads, Status};
use lab_report::failures::{excerpt, failed_tests};
use lab_report::{counted, one_line, percent};
use serde_json::{Value, json};

use crate::terminal;

/// How many omissions of one cause are named. JSON has them all.
const NAMED: usize = 5;

/// The omissions of both halves, sorted. A test that fails in both is listed once, although it may
/// print something else or end in another way in each.
pub fn joined(coverage: &Coverage, kills: &KillMatrix) -> Vec<Omission> {
    let mut all = [&coverage.omissions[..], &kills.omissions].concat();
    let mut failed = BTreeMap::new();
    for omission in all.extract_if(.., |omission| omission.failure.is_some()) {
        failed.entry(omission.name.clone()).or_insert(omission);
    }
    // A stored half names such a test without its message.
    all.retain(|omission| omission.kind != Omitted::Test || !failed.contains_key(&omission.name));
    all.extend(failed.into_values());
    all.sort();
    all.dedup();
    all
}

/// Writes one line on stderr for each cause, and then what each failed test printed.
pub fn report(subject: &str, omissions: &[Omission]) {
    for (level, line) in causes(omissions) {
        terminal::note(&format!("{level}: {subject}: {line}"));
    }
    let failed = failed_tests(omissions);
    if !failed.is_empty() {
        terminal::warn(&format!(
            "{subject}: the output of {} without a mutant:",
            counted(failed.len(), "failed test")
        ));
    }
    for test in failed {
        terminal::note(&test.text());
    }
}

/// How grave each is, and a line on it.
pub fn causes(omissions: &[Omission]) -> impl Iterator<Item = (&'static str, String)> {
    let mut causes: BTreeMap<_, Vec<&Omission>> = BTreeMap::new();
    for omission in omissions {
        let package = (omission.kind == Omitted::Package).then_some(&omission.name);
        let cause = (omission.kind, package, &omission.reason);
        causes.entry(cause).or_default().push(omission);
    }
    causes.into_iter().map(|((kind, _, reason), group)| {
        let amount = group.iter().map(|it| it.amount as usize).sum();
        let (level, what) = match kind {
            Omitted::Test => ("warning", format!("{} left out", counted(amount, "test"))),
            Omitted::States => (
                "warning",
                format!("{} in doubt", counted(group.len(), "test")),
            ),
            Omitted::Code => ("note", format!("{} not measured", counted(amount, "line"))),
            Omitted::Package => (
                "warning",
                format!(
                    "the package {} is not measured at all, {}",
                    group[0].name,
                    counted(amount, "line")
                ),
            ),
            Omitted::Flow => (
                "note",
                format!(
                    "{} without decisions, paths or uses",
                    counted(amount, "line")
                ),
            ),
            Omitted::Mutant => (
                "note",
                format!("{} not measured", counted(amount, "mutant")),
            ),
            Omitted::Variable => (
                "note",
                format!("{} saw no value", counted(amount, "variable read")),
            ),
        };
        let mut names: Vec<String> = group.iter().map(|it| name(it)).collect();
        names.dedup();
        let names = lab_model::text::abridged(names, NAMED);
        (
            level,
            one_line(&format!("{what} ({reason}): {}", names.join(", "))),
        )
    })
}

pub fn describe_reads(reads: &Reads) -> String {
    let unread = reads.unread();
    if reads.is_unavailable {
        return "No value can be read with this toolchain, so PSC is undefined".into();
    }
    if unread.denominator == 0 {
        return "No executed line has a variable to read".into();
    }
    format!(
        "{} of {} variable reads saw no value ({} opaque, {} left out); {} saw a part",
        percent(unread),
        unread.denominator,
        reads.opaque,
        reads.left_out,
        reads.partial
    )
}

pub fn omissions_json(omissions: &[Omission]) -> Value {
    let omission = |it: &Omission| {
        json!({
            "kind": it.kind.name(), "reason": it.reason, "name": it.name,
            "file": it.file, "line": it.line, "amount": it.amount,
            "message": it.failure.as_deref().map(excerpt),
        })
    };
    omissions.iter().map(omission).collect()
}

/// How many mutants could be run, and how many could not.
pub fn mutants_json(kills: &KillMatrix) -> Value {
    json!({
        "viable": kills.score().denominator,
        "unviable": kills.count(Status::Unviable),
        "unmeasured": kills.count(Status::Unmeasured),
    })
}

pub fn reads_json(reads: &Reads) -> Value {
    let mut json = json!(reads);
    json["unread_share"] = json!(reads.unread().value());
    json
}

fn name(omission: &Omission) -> String {
    match (omission.kind, &omission.file, omission.line) {
        (Omitted::States | Omitted::Variable, Some(file), Some(line)) => {
            format!("{} at {file}:{line}", omission.name)
        }
        (_, Some(file), Some(line)) => format!("{file}:{line}"),
        _ => omission.name.clone(),
    }
}
