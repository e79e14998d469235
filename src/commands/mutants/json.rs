//! The JSON of `lab mutants`.

use lab_model::{KillMatrix, MutantId, Status, TestId};
use lab_producer::Effort;
use lab_report::baseline::{Comparison, Entry};
use lab_report::mutants::{Kind, MutantReport, OperatorScore};
use lab_report::omissions::{self, OmissionJson};
use serde::{Serialize, Serializer};

use crate::print::json::{EditJson, Object};

#[derive(Serialize)]
pub struct MutantsJson<'a> {
    subject: &'a str,
    partial: bool,
    score: Option<f64>,
    counts: Option<Object<'a, usize>>,
    operators: Option<Vec<OperatorScore<'a>>>,
    confinement: Option<&'a str>,
    tests: &'a [String],
    #[serde(serialize_with = "each_mutant")]
    mutants: (&'a MutantReport<'a>, Effort),
    omissions: Vec<OmissionJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    baseline: Option<BaselineJson<'a>>,
}

#[derive(Serialize)]
struct MutantJson<'a> {
    #[serde(flatten)]
    edit: EditJson<'a>,
    status: Option<&'static str>,
    why: Option<&'static str>,
    detection: Option<&'static str>,
    compile_error: Option<&'a str>,
    killed_by: Vec<&'a str>,
    outcomes: Object<'a, &'static str>,
}

#[derive(Serialize)]
struct BaselineJson<'a> {
    new: Vec<&'a str>,
    known: Vec<&'a str>,
    killed: Vec<&'a str>,
    gone: Vec<&'a str>,
}

#[derive(Serialize)]
pub struct PatchJson {
    pub patch: String,
}

impl<'a> MutantsJson<'a> {
    pub fn new(results: &'a MutantReport, effort: Effort) -> Self {
        let matrix = results.matrix;
        let has_score = effort != Effort::List && !results.is_partial();
        let counts = Kind::all().map(|kind| (kind.name(), results.count(kind)));
        Self {
            counts: (effort != Effort::List).then(|| Object(counts.collect())),
            subject: results.subject,
            partial: results.is_partial(),
            score: matrix.score().value().filter(|_| has_score),
            operators: has_score.then(|| OperatorScore::all(matrix)),
            confinement: matrix.confinement.as_deref(),
            tests: &matrix.tests,
            mutants: (results, effort),
            omissions: omissions::to_json(&matrix.omissions),
            baseline: results.baseline.map(BaselineJson::new),
        }
    }
}

impl<'a> BaselineJson<'a> {
    fn new(comparison: &'a Comparison) -> Self {
        let ids = |entries: &'a [Entry]| entries.iter().map(|entry| &*entry.id).collect();
        Self {
            new: ids(&comparison.new),
            known: ids(&comparison.known),
            killed: ids(&comparison.killed),
            gone: ids(&comparison.gone),
        }
    }
}

/// Returns what became of a mutant, or `None` if it compiles and was only listed.
pub fn status(matrix: &KillMatrix, id: MutantId, effort: Effort) -> Option<Status> {
    Some(matrix.status(id)).filter(|&status| effort != Effort::List || status != Status::Uncovered)
}

/// Writes the mutants one at a time, as the JSON of a large matrix would take gigabytes of memory.
fn each_mutant<S: Serializer>(
    &(results, effort): &(&MutantReport, Effort),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let matrix = results.matrix;
    let name = |test: TestId| matrix.tests[test.0 as usize].as_str();
    serializer.collect_seq(matrix.mutant_ids().map(|id| {
        let survival = results
            .survivals
            .get(&id)
            .filter(|_| effort != Effort::List);
        let cells = matrix.cells_of(id).iter();
        let outcomes = cells.map(|cell| (name(cell.test), cell.outcome.name()));
        let mutant = &matrix.mutants[id.0 as usize];
        MutantJson {
            edit: EditJson::from(mutant),
            detection: results.detection(id).map(|outcome| outcome.name()),
            compile_error: mutant.compile_error.as_deref(),
            status: status(matrix, id, effort).map(|_| results.status_name(id)),
            why: survival.map(|survival| survival.why.name()),
            killed_by: matrix.killers(id).map(name).collect(),
            outcomes: Object(outcomes.collect()),
        }
    }))
}
