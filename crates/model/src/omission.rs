//! The account of what was not measured.

use strum::{EnumString, IntoStaticStr};

/// Something that a measurement leaves out or cannot vouch for, with the reason.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Omission {
    /// What sort of thing it is.
    pub kind: Omitted,
    /// Why, as a phrase that all omissions with this cause share.
    pub reason: String,
    /// The path from the subject's root, if it has a place.
    pub file: Option<String>,
    /// Its first line, if it has one.
    pub line: Option<u32>,
    /// The test, variable, mutant or item.
    pub name: String,
    /// How much it stands for: lines of code, reads of a variable, or else 1.
    pub amount: u32,
    /// What a test printed that does not pass on the unchanged code. It may hold a secret, so it
    /// is never stored.
    pub failure: Option<String>,
}

/// The sorts of thing that can be left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Omitted {
    /// A test that is not in the pool.
    Test,
    /// Source that has no lines and no mutants.
    Code,
    /// A mutant that was not run.
    Mutant,
    /// A variable that is missing from some states.
    Variable,
    /// A test in the pool whose states are incomplete or do not repeat.
    States,
    /// Source that has lines, but no decisions, paths or uses.
    Flow,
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

    /// Gives it a place in the source, and a size.
    pub fn at(self, file: &str, line: u32, amount: u32) -> Self {
        Self {
            file: Some(file.into()),
            line: Some(line),
            amount,
            ..self
        }
    }
}
