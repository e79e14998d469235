//! The parts of JSON that several commands print. Fields stand in the order of their keys.

use lab_model::{KillMatrix, Mutant, Provenance, Reads, Status};
use serde::{Serialize, Serializer};

/// Pairs of a key and a value that are written as a JSON object, in their order.
pub struct Object<'a, Value>(pub Vec<(&'a str, Value)>);

/// The JSON of a result about one subject, followed by what it was made from.
#[derive(Serialize)]
pub struct Traced<'a, Json> {
    #[serde(flatten)]
    pub result: Json,
    pub provenance: &'a Provenance,
}

/// Where a mutant is and what it changes.
#[derive(Serialize)]
pub struct EditJson<'a> {
    id: &'a str,
    file: &'a str,
    line: u32,
    column: u32,
    function: &'a str,
    operator: &'a str,
    original: &'a str,
    replacement: &'a str,
}

/// How many mutants could be run, and how many could not.
#[derive(Serialize)]
pub struct MutantCounts {
    viable: u64,
    unviable: usize,
    unmeasured: usize,
}

/// For JSON output, how many variables in program states could be read, and the share that could
/// not.
#[derive(Serialize)]
pub struct ReadsJson {
    #[serde(flatten)]
    reads: Reads,
    unread_share: Option<f64>,
}

impl<Value: Serialize> Serialize for Object<'_, Value> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'a> From<&'a Mutant> for EditJson<'a> {
    fn from(mutant: &'a Mutant) -> Self {
        Self {
            id: &mutant.id,
            file: &mutant.file,
            line: mutant.line,
            column: mutant.column,
            function: &mutant.function,
            operator: &mutant.operator,
            original: &mutant.original,
            replacement: &mutant.replacement,
        }
    }
}

impl From<&KillMatrix> for MutantCounts {
    fn from(kills: &KillMatrix) -> Self {
        Self {
            viable: kills.score().denominator,
            unviable: kills.count(Status::Unviable),
            unmeasured: kills.count(Status::Unmeasured),
        }
    }
}

impl From<Reads> for ReadsJson {
    fn from(reads: Reads) -> Self {
        let unread_share = reads.unread().value();
        Self {
            reads,
            unread_share,
        }
    }
}
