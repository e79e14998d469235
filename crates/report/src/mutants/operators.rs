//! The mutation score of each operator.

use std::collections::BTreeMap;

use lab_model::{KillMatrix, Ratio, Status};
use serde::Serialize;

use crate::{Table, percent};

/// What became of the mutants of one operator.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct OperatorScore<'a> {
    operator: &'a str,
    detected: usize,
    survived: usize,
    uncovered: usize,
    unviable: usize,
    unmeasured: usize,
    /// The detected mutants over those and the survived and uncovered ones.
    score: Option<f64>,
}

impl<'a> OperatorScore<'a> {
    /// Counts the mutants of each operator in a matrix, in the order of the operators' names.
    pub fn all(matrix: &'a KillMatrix) -> Vec<Self> {
        let mut all: BTreeMap<&str, Self> = BTreeMap::new();
        for (id, mutant) in matrix.mutant_ids().zip(&matrix.mutants) {
            let own = all.entry(&mutant.operator).or_default();
            own.operator = &mutant.operator;
            *match matrix.status(id) {
                Status::Killed | Status::Timeout => &mut own.detected,
                Status::Survived => &mut own.survived,
                Status::Uncovered => &mut own.uncovered,
                Status::Unviable => &mut own.unviable,
                Status::Unmeasured => &mut own.unmeasured,
            } += 1;
            own.score = own.ratio().value();
        }
        all.into_values().collect()
    }

    /// A table of the operators that have a mutant in the score.
    pub fn table(matrix: &KillMatrix) -> Table {
        let mut all = OperatorScore::all(matrix);
        all.retain(|own| own.score.is_some());
        let rows = all.iter().map(|own| {
            let [detected, survived, uncovered] =
                [own.detected, own.survived, own.uncovered].map(|count| count.to_string());
            vec![
                own.operator.into(),
                detected,
                survived,
                uncovered,
                percent(own.ratio()),
            ]
        });
        let heading = ["Operator", "Detected", "Survived", "Uncovered", "Score"];
        Table::new(&heading, 1, rows).in_paper("operators", "The mutation score by operator", [])
    }

    fn ratio(&self) -> Ratio {
        Ratio::of(
            self.detected,
            self.detected + self.survived + self.uncovered,
        )
    }
}
