//! What a measurement leaves out, as lines of text and as JSON.

use std::collections::BTreeMap;

use lab_model::text::abridged;
use lab_model::{Omission, Omitted};
use serde::Serialize;

use crate::failures::excerpt;
use crate::words::{counted, one_line};

/// How many unmeasured items with one cause are named in text output. JSON has them all.
const MAX_NAMED: usize = 5;

/// One line on all the tests, lines or mutants that were left out for the same reason.
pub struct Cause {
    /// Whether the omissions may distort a score, and so deserve a warning and not just a note.
    pub is_warning: bool,
    /// A line on how much a measurement left out for one reason, with the first few names.
    pub text: String,
}

/// An entry of the list `omissions` in a command's JSON.
#[derive(Serialize)]
pub struct OmissionJson {
    kind: &'static str,
    reason: String,
    name: String,
    file: Option<String>,
    line: Option<u32>,
    amount: u32,
    message: Option<String>,
}

/// Groups omissions by their kind and reason, and describes each group in one line.
pub fn causes(omissions: &[Omission]) -> impl Iterator<Item = Cause> {
    let mut groups: BTreeMap<_, Vec<&Omission>> = BTreeMap::new();
    for omission in omissions {
        let package = (omission.kind == Omitted::Package).then_some(&omission.name);
        let cause = (omission.kind, package, &omission.reason);
        groups.entry(cause).or_default().push(omission);
    }
    groups.into_iter().map(|((kind, _, reason), group)| {
        let amount = group.iter().map(|omission| omission.amount as usize).sum();
        let (first, lines) = (&group[0].name, counted(amount, "line"));
        let what = match kind {
            Omitted::Test => format!("{} left out", counted(amount, "test")),
            Omitted::States => format!("{} in doubt", counted(group.len(), "test")),
            Omitted::Code => format!("{lines} not measured"),
            Omitted::Package => format!("the package {first} is not measured at all, {lines}"),
            Omitted::Flow => format!("{lines} without decisions, paths or uses"),
            Omitted::Access => format!("{} of state not traced", counted(amount, "use")),
            Omitted::Mutant => format!("{} not measured", counted(amount, "mutant")),
            Omitted::Variable => format!("{} saw no value", counted(amount, "variable read")),
        };
        let mut names = Vec::from_iter(group.into_iter().map(name));
        names.dedup();
        let names = abridged(names, MAX_NAMED).join(", ");
        let reason = in_plain_words(reason);
        Cause {
            is_warning: matches!(kind, Omitted::Test | Omitted::States | Omitted::Package),
            text: one_line(&format!("{what} ({reason}): {names}")),
        }
    })
}

/// Whether an omission is usual, and so needs no line of its own where many subjects are measured.
/// A test with a place in the source is a doctest that the selection passes over.
pub fn is_routine(omission: &Omission) -> bool {
    match omission.kind {
        Omitted::Test => omission.file.is_some(),
        Omitted::States | Omitted::Package => false,
        Omitted::Code | Omitted::Flow | Omitted::Access | Omitted::Mutant | Omitted::Variable => {
            true
        }
    }
}

/// Sums up routine omissions in a phrase, such as "3 doctests, 12 lines". It is empty for none.
pub fn sum_of_routine(omissions: &[Omission]) -> String {
    let mut parts = Vec::new();
    for (kind, before, noun) in [
        (Omitted::Test, "", "doctest"),
        (Omitted::Code, "", "line"),
        (Omitted::Flow, "the decisions of ", "line"),
        (Omitted::Access, "the state of ", "use"),
        (Omitted::Mutant, "", "mutant"),
        (Omitted::Variable, "", "variable read"),
    ] {
        let own = omissions.iter().filter(|omission| omission.kind == kind);
        if let amount @ 1.. = own.map(|omission| omission.amount as usize).sum() {
            parts.push(format!("{before}{}", counted(amount, noun)));
        }
    }
    parts.join(", ")
}

/// Converts omissions for a command's JSON. The output of a failed test is cut to an excerpt.
pub fn to_json(omissions: &[Omission]) -> Vec<OmissionJson> {
    let entry = |omission: &Omission| OmissionJson {
        kind: omission.kind.name(),
        reason: omission.reason.clone(),
        name: omission.name.clone(),
        file: omission.file.clone(),
        line: omission.line,
        amount: omission.amount,
        message: omission.failure.as_deref().map(excerpt),
    };
    omissions.iter().map(entry).collect()
}

/// Spells out a reason that is stored, and given in JSON, as a term of art.
fn in_plain_words(reason: &str) -> &str {
    match reason {
        "its value is opaque" => "its type does not show what it holds",
        other => other,
    }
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
