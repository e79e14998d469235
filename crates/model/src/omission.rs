//! The record of what was not measured.

use strum::{EnumString, IntoStaticStr};

/// Something that a measurement leaves out or cannot vouch for, with the reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Omission {
    /// Whether a test, code, a mutant or something else is left out.
    pub kind: Omitted,
    /// Why the item was not measured, as a phrase that all omissions with this cause share.
    pub reason: String,
    /// The path of the omitted item from the subject's root, if it has a place in the source.
    pub file: Option<String>,
    /// The first line of the omitted item, if it has a place in the source.
    pub line: Option<u32>,
    /// The name of the omitted test, variable, mutant or item.
    pub name: String,
    /// The size of the omission: lines of code, reads of a variable, or else 1.
    pub amount: u32,
    /// The output of a test that fails without a mutant. It is not stored, as it may hold secrets.
    pub failure: Option<String>,
}

/// The sorts of thing that a measurement can leave out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Omitted {
    /// A test that is left out of all coverage and mutation scores.
    Test,
    /// Source code that is neither probed for coverage nor mutated.
    Code,
    /// A mutant that was not run.
    Mutant,
    /// A variable whose value is missing from some of the recorded program states.
    Variable,
    /// A test that is used, but whose program states are incomplete or differ between runs.
    States,
    /// Source code that has line coverage, but no decision, path or data-flow coverage.
    Flow,
    /// A read or a write of state outside the variables, such as of a field or a database, that is
    /// in no pair of a write and a read.
    Access,
    /// A file of a selected package of which nothing is measured. The name is the package's.
    Package,
}

impl Omission {
    /// An omission with no place in the source.
    pub fn new(kind: Omitted, name: impl Into<String>, reason: impl Into<String>) -> Self {
        Self {
            kind,
            reason: reason.into(),
            file: None,
            line: None,
            name: name.into(),
            amount: 1,
            failure: None,
        }
    }

    /// Sets the omission's place in the source, and its [`amount`](Self::amount).
    pub fn at(self, file: &str, line: u32, amount: u32) -> Self {
        Self {
            file: Some(file.into()),
            line: Some(line),
            amount,
            ..self
        }
    }
}
