//! Orders the undetected mutants by how likely each is to show a real gap in the tests.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lab_model::{MutantId, Status, SurvivalCause};

use super::report::MutantReport;

/// The operator that replaces the whole body of a function.
const BODY: &str = "body";

/// A function with mutants that no test detects.
pub(super) struct WeakFunction {
    /// The undetected mutants: the weightiest of each line first, and then the others.
    pub missed: Vec<MutantId>,
    /// How many of the function's mutants are in the score.
    pub viable: usize,
    /// Whether no test reaches any of the function's mutants.
    pub is_unreached: bool,
    /// The sum over the lines of their weightiest mutant, as one new test often kills all of a line.
    /// It is 0 for a function that no test reaches.
    weight: u32,
}

impl MutantReport<'_> {
    /// The undetected mutant to look at first, if there is one.
    pub fn first_to_fix(&self) -> Option<MutantId> {
        self.weak_functions()
            .first()
            .map(|function| function.missed[0])
    }

    /// The functions with undetected mutants, the weightiest first. Those that no test reaches come
    /// last, as line coverage shows them too.
    pub(super) fn weak_functions(&self) -> Vec<WeakFunction> {
        let home = |id| (&self.mutant(id).file, &self.mutant(id).function);
        let mut statuses: BTreeMap<_, Vec<Status>> = BTreeMap::new();
        for id in self.matrix.mutant_ids() {
            statuses
                .entry(home(id))
                .or_default()
                .push(self.matrix.status(id));
        }
        let mut missed: BTreeMap<_, Vec<MutantId>> = BTreeMap::new();
        for id in self.missed() {
            missed.entry(home(id)).or_default().push(id);
        }
        let mut functions = Vec::new();
        for (home, ids) in missed {
            let own = &statuses[&home];
            let count = |of: &[Status]| own.iter().filter(|status| of.contains(status)).count();
            let reached = count(&[Status::Killed, Status::Timeout, Status::Survived]);
            let lines = self.by_line(ids);
            let leaders = lines.iter().map(|line| line[0]);
            let others = lines.iter().flat_map(|line| &line[1..]).copied();
            let weight = leaders.clone().map(|id| self.weight(id)).sum();
            functions.push(WeakFunction {
                weight: if reached == 0 { 0 } else { weight },
                missed: leaders.chain(others).collect(),
                viable: reached + count(&[Status::Uncovered]),
                is_unreached: reached == 0,
            });
        }
        functions.sort_by_key(|function| Reverse((function.weight, function.missed.len())));
        functions
    }

    /// Groups undetected mutants by their line. The weightiest comes first in each group, and the
    /// groups are in the order of those.
    pub(super) fn by_line(&self, ids: impl IntoIterator<Item = MutantId>) -> Vec<Vec<MutantId>> {
        let mut ids = Vec::from_iter(ids);
        ids.sort_by_key(|&id| (Reverse(self.weight(id)), id));
        let mut lines: indexmap::IndexMap<_, Vec<MutantId>> = indexmap::IndexMap::new();
        for id in ids {
            let mutant = self.mutant(id);
            lines
                .entry((&mutant.file, mutant.line))
                .or_default()
                .push(id);
        }
        lines.into_values().collect()
    }

    /// How sure it is that a test could kill an undetected mutant, and how much then goes unchecked.
    fn weight(&self, id: MutantId) -> u32 {
        match self.survivals[&id].why {
            SurvivalCause::Unreached | SurvivalCause::SameValue => 1,
            // Tests run the function, and would pass without it.
            _ if self.mutant(id).operator == BODY => 8,
            SurvivalCause::Unnoticed => 4,
            SurvivalCause::NotCompared => 2,
        }
    }
}
