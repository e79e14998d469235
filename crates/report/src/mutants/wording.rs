//! The phrases that describe a mutant in every format.

use lab_model::{KillMatrix, Mutant, MutantId, Outcome, Status, SurvivalCause};

use crate::words::{EXCERPT, excerpt, one_line, shortened};

/// One line with `label`, such as "survived", and the mutant's id, place, edit and function.
pub fn describe(mutant: &Mutant, label: &str) -> String {
    let mut line = format!("{label:<10} {}", mutant.id);
    if !mutant.file.is_empty() {
        line += &format!(" {}:{}:{}", mutant.file, mutant.line, mutant.column);
    }
    one_line(&format!("{line}: {}", edit_in_function(mutant))) + "\n"
}

/// A mutant's edit, and its function unless it was imported without one.
pub(crate) fn edit_in_function(mutant: &Mutant) -> String {
    match mutant.function.as_str() {
        "" => edit(mutant),
        function => format!("{} in {function}", edit(mutant)),
    }
}

/// Describes a mutant's edit in a few words, such as ``"`<` to `<=`"``.
pub(crate) fn edit(mutant: &Mutant) -> String {
    match mutant.replacement.as_str() {
        "" if mutant.original.is_empty() => "an edit that is not described".into(),
        // An edit of compiled code has only a description.
        other if mutant.original.is_empty() => shortened(&one_line(other), 2 * EXCERPT),
        "" => format!("delete `{}`", excerpt(&mutant.original)),
        other => format!("`{}` to `{}`", excerpt(&mutant.original), excerpt(other)),
    }
}

/// What the status of a mutant does not tell: how it is detected if no test simply fails, or why it
/// is unviable or unmeasured.
pub(crate) fn detail(matrix: &KillMatrix, id: MutantId) -> Option<&str> {
    let has = |outcome| matrix.has_outcome(id, outcome);
    match matrix.status(id) {
        Status::Killed if has(Outcome::Failed) => None,
        Status::Killed if has(Outcome::Crashed) => Some("a test crashes"),
        Status::Killed if has(Outcome::Memory) => Some("a test runs out of memory"),
        Status::Killed => Some("its report names no killer"),
        Status::Timeout => Some("a test does not end"),
        Status::Unmeasured => {
            let name = &matrix.mutants[id.0 as usize].id;
            let mut omissions = matrix.omissions.iter();
            Some(match omissions.find(|omission| omission.name == *name) {
                Some(omission) => &omission.reason,
                None if has(Outcome::Unmeasured) => {
                    "no test detects it, and one could not be run on it"
                }
                None => "it could not be measured",
            })
        }
        Status::Unviable => matrix.mutants[id.0 as usize].compile_error.as_deref(),
        Status::Survived | Status::Uncovered => None,
    }
}

/// Two phrases about a surviving mutant: why it survives, and what would kill it.
pub(crate) fn explain(why: SurvivalCause) -> [&'static str; 2] {
    match why {
        SurvivalCause::Unreached => ["never reached", "add a test that runs this code"],
        SurvivalCause::SameValue => [
            "reached, but the value never differed",
            "add an input for which the two differ",
        ],
        SurvivalCause::NotCompared => [
            "reached, with no way to compare values",
            "assert on its effect, with an input for which it matters",
        ],
        SurvivalCause::Unnoticed => [
            "the value differed, and no test noticed",
            "assert on its effect, with an input for which it matters",
        ],
    }
}
