//! What the test generator reports.

use lab_model::Omission;
use serde::Serialize;

/// The result of `lab generate`: the targets that it reached or missed, and the tests.
#[derive(Default)]
pub struct Generated {
    /// The targets in functions that can be called, in the order of the source.
    pub targets: Vec<Target>,
    /// The selected functions that no call entered.
    pub uncallable: Vec<Uncallable>,
    /// The calls that panicked or were stopped, one for each cause.
    pub incidents: Vec<Incident>,
    /// How many tests were generated.
    pub tests: usize,
    /// The source of the file of tests, if the request asked for it.
    pub source: Option<String>,
    /// When new program states are sought, each line's count of them without and with the new
    /// tests.
    pub states: Vec<[u32; 2]>,
    /// How many calls of the subject's functions the search made.
    pub evaluations: u64,
    /// How long the search took, without the builds.
    pub seconds: f64,
    /// The code for which no tests could be sought, and the generated tests that were dropped.
    pub omissions: Vec<Omission>,
}

/// A position in the subject's source, with the function that it lies in.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    /// The path of the file from the subject's root.
    pub file: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted in characters from 1.
    pub column: u32,
    /// The name of the function.
    pub function: String,
}

/// What a generated test should reach: an outcome of a decision, new states on a line, or a kill.
#[derive(Default, Serialize)]
pub struct Target {
    /// Where the target is in the source.
    #[serde(flatten)]
    pub place: Place,
    /// The target in words, such as "`if x > 0` is true".
    pub description: String,
    /// The mutant's id, if the target is to kill a mutant.
    pub mutant: Option<String>,
    /// Whether a generated test meets the target.
    pub reached: bool,
    /// The call that the first test which meets the target makes, as source.
    pub input: Option<String>,
    /// The name of the first test that meets the target.
    pub test: Option<String>,
    /// How far the search came, such as "reached, but its value never differed".
    pub note: Option<String>,
}

/// A selected function for which no test is generated, as no call of it was found.
#[derive(Serialize)]
pub struct Uncallable {
    /// Where the function starts.
    #[serde(flatten)]
    pub place: Place,
    /// Why the function cannot be called.
    pub reason: String,
}

/// A call of the subject's function that panicked or was stopped during the search.
#[derive(Serialize)]
pub struct Incident {
    /// The call with its arguments, as source.
    pub input: String,
    /// How the call ended: `panic`, `abort`, `steps`, `timeout`, `system-call` or `excluded`.
    pub kind: &'static str,
    /// The message of the panic, or else why the call was stopped.
    pub message: String,
    /// The file and the line of the panic, if there was one.
    pub location: Option<String>,
    /// Whether the call ended in a panic that the code asks for, as with `assert!`.
    pub deliberate: bool,
}
