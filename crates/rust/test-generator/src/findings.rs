//! What a search found.

use lab_model::Omission;
use serde::Serialize;

/// The result of `lab generate`.
#[derive(Default)]
pub struct Generated {
    /// Those in functions that can be called, in the order of the source.
    pub targets: Vec<Target>,
    /// The selected functions that no call entered.
    pub uncallable: Vec<Uncallable>,
    /// The calls that did not return.
    pub incidents: Vec<Incident>,
    /// How many tests there are.
    pub tests: usize,
    /// Their source, if it was asked for.
    pub source: Option<String>,
    /// For the goal of states: how many each executable line has, without the tests and with them.
    pub states: Vec<[u32; 2]>,
    /// How many calls were made.
    pub evaluations: u64,
    /// How long the search took.
    pub seconds: f64,
    /// The code that has no targets, and the tests that were dropped.
    pub omissions: Vec<Omission>,
}

/// A place in a function.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    /// The path from the subject's root.
    pub file: String,
    /// Counts from 1.
    pub line: u32,
    /// Counts characters, from 1.
    pub column: u32,
    /// Its name.
    pub function: String,
}

/// An outcome of a decision, a line or a mutant.
#[derive(Serialize)]
pub struct Target {
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// In words.
    pub description: String,
    /// The id, if it is a mutant.
    pub mutant: Option<String>,
    /// Whether a test meets it.
    pub reached: bool,
    /// The call of the first such test, as source.
    pub input: Option<String>,
    /// The name of that test.
    pub test: Option<String>,
    /// How far the search came, where that says more.
    pub note: Option<String>,
}

/// A function that was not searched.
#[derive(Serialize)]
pub struct Uncallable {
    /// Where it starts.
    #[serde(flatten)]
    pub place: Place,
    /// Why.
    pub reason: String,
}

/// A call that did not return.
#[derive(Serialize)]
pub struct Incident {
    /// The call, as source.
    pub input: String,
    /// One of `panic`, `abort`, `steps`, `timeout`, `system-call` and `excluded`.
    pub kind: &'static str,
    /// What happened.
    pub message: String,
    /// For a panic, its file and line.
    pub location: Option<String>,
    /// Whether it is a panic that the code asks for, as with `assert!`.
    pub deliberate: bool,
}
