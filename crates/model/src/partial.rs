//! A kill matrix while it is being filled.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::{Cell, KillMatrix, Mutant, MutantId, Status, TestId, Viability};

/// The mutants of a run that is under way, and the results that are final so far.
#[derive(Debug, Default)]
pub struct PartialMatrix {
    /// The text of the mutated files, by their paths.
    pub sources: BTreeMap<String, String>,
    /// All mutants and tests, with no cell.
    frame: KillMatrix,
    /// The tests that are known to count.
    pool: BTreeSet<TestId>,
    /// The mutants that are to be tested, each with its cells once it is settled.
    chosen: BTreeMap<MutantId, Option<Vec<Cell>>>,
    counts: MutantCounts,
}

/// How far the testing of the mutants has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MutantCounts {
    /// How many mutants are to be tested.
    pub total: usize,
    /// How many mutants have their final status.
    pub done: usize,
    /// How many mutants a test fails on, or does not end on.
    pub killed: usize,
    /// How many mutants pass all the tests that reach them.
    pub survived: usize,
    /// How many mutants no test reaches.
    pub uncovered: usize,
}

impl PartialMatrix {
    /// Starts with no result. `frame` lists the mutants and the tests, of which those in `pool`
    /// are known to count, and the `chosen` mutants are to be tested.
    pub fn new(frame: KillMatrix, pool: &[TestId], chosen: &[MutantId]) -> Self {
        Self {
            sources: BTreeMap::new(),
            pool: pool.iter().copied().collect(),
            chosen: chosen.iter().map(|id| (*id, None)).collect(),
            counts: MutantCounts {
                total: chosen.len(),
                ..MutantCounts::default()
            },
            frame,
        }
    }

    /// Enters the final result of a mutant. Returns the mutant and its status, unless it had one.
    pub fn settle(
        &mut self,
        id: MutantId,
        viability: Viability,
        cells: Vec<Cell>,
    ) -> Option<(&Mutant, Status)> {
        let was_settled = self.reopen(id);
        let status = Status::of(viability, &cells);
        self.pool.extend(cells.iter().map(|cell| cell.test));
        *self.chosen.get_mut(&id)? = Some(cells);
        self.counts.add(status, 1);
        let mutant = &mut self.frame.mutants[id.0 as usize];
        mutant.viability = viability;
        (!was_settled).then_some((mutant, status))
    }

    /// Takes the result of a mutant back. Returns whether it had one.
    pub fn reopen(&mut self, id: MutantId) -> bool {
        let Some(cells) = self.chosen.get_mut(&id).and_then(Option::take) else {
            return false;
        };
        let viability = self.frame.mutants[id.0 as usize].viability;
        self.counts.add(Status::of(viability, &cells), -1);
        true
    }

    /// How many mutants are settled, in all and by their status.
    pub fn counts(&self) -> MutantCounts {
        self.counts
    }

    /// The matrix as far as it is known, and the ids of the mutants that have no result. These are
    /// unmeasured in the matrix, and so neither missed nor in any score.
    pub fn known(&self) -> (KillMatrix, HashSet<String>) {
        let (mut matrix, mut untested) = (self.frame.clone(), HashSet::new());
        for (id, mutant) in self.frame.mutant_ids().zip(&mut matrix.mutants) {
            if let Some(Some(cells)) = self.chosen.get(&id) {
                matrix.cells.extend(cells);
            } else if mutant.viability != Viability::Unviable {
                mutant.viability = Viability::Unmeasured;
                untested.insert(mutant.id.clone());
            }
        }
        let name = |test: &TestId| self.frame.tests[test.0 as usize].clone();
        let pool = self.pool.iter().map(name).collect();
        (matrix.with_pool(pool), untested)
    }
}

impl MutantCounts {
    fn add(&mut self, status: Status, change: isize) {
        let of_status = match status {
            Status::Killed | Status::Timeout => Some(&mut self.killed),
            Status::Survived => Some(&mut self.survived),
            Status::Uncovered => Some(&mut self.uncovered),
            Status::Unviable | Status::Unmeasured => None,
        };
        for count in of_status.into_iter().chain([&mut self.done]) {
            *count = count.saturating_add_signed(change);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Outcome;

    fn three_mutants() -> PartialMatrix {
        let mutant = |id: &str| Mutant {
            id: id.into(),
            file: "lib.rs".into(),
            line: 1,
            column: 1,
            covering_line: 1,
            compile_error: None,
            function: "f".into(),
            operator: "swap".into(),
            original: "+".into(),
            replacement: "-".into(),
            viability: Viability::Viable,
        };
        let frame = KillMatrix {
            mutants: ["a", "b", "c"].map(mutant).into(),
            tests: vec!["fails".into(), "passes".into()],
            ..KillMatrix::default()
        };
        PartialMatrix::new(frame, &[TestId(1)], &[0, 1, 2].map(MutantId))
    }

    /// Settles a mutant, and returns its status if that is news.
    fn settle(partial: &mut PartialMatrix, id: u32, outcome: Outcome) -> Option<Status> {
        let (mutant, test) = (MutantId(id), TestId(1));
        let cell = Cell {
            mutant,
            test,
            outcome,
        };
        Some(partial.settle(mutant, Viability::Viable, vec![cell])?.1)
    }

    #[test]
    fn a_mutant_without_a_result_is_neither_missed_nor_in_the_score() {
        let mut partial = three_mutants();
        settle(&mut partial, 0, Outcome::Failed);
        settle(&mut partial, 2, Outcome::Passed);
        let (matrix, untested) = partial.known();
        let statuses = Vec::from_iter(matrix.mutant_ids().map(|id| matrix.status(id)));
        let expected = [Status::Killed, Status::Unmeasured, Status::Survived];
        assert_eq!(statuses, expected);
        assert_eq!(untested, HashSet::from(["b".to_owned()]));
        assert_eq!(matrix.score().denominator, 2);
        assert_eq!(matrix.tests, ["passes"]);
    }

    #[test]
    fn a_mutant_counts_once_and_a_withdrawn_kill_not_at_all() {
        let mut partial = three_mutants();
        let killed = Some(Status::Killed);
        assert_eq!(settle(&mut partial, 0, Outcome::Failed), killed);
        assert_eq!(settle(&mut partial, 0, Outcome::Crashed), None);
        assert_eq!((partial.counts().done, partial.counts().killed), (1, 1));
        partial.reopen(MutantId(0));
        assert_eq!((partial.counts().done, partial.counts().killed), (0, 0));
        let survived = Some(Status::Survived);
        assert_eq!(settle(&mut partial, 0, Outcome::Passed), survived);
    }
}
