//! The results of a request so far, seen mutant by mutant.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};

use lab_model::{Cell, MutantId, Outcome};
use lab_mutant_generator::Switch;
use lab_producer::isolation::IsNeedless;

use super::request::{MutantOutcomes, PairOutcomes};
use super::rows::Row;
use super::tasks::{self, Column};
use crate::run::result::{Certainty, PairResult, is_failure};

const NO_KILLER: usize = usize::MAX;

/// The pairs of a request, by test and by mutant. All threads share it.
pub(super) struct Table<'a> {
    pub rows: Vec<Row<'a>>,
    pub columns: BTreeMap<MutantId, Column>,
    stops_at_first_kill: bool,
    /// For each mutant, by its id, the lowest rank so far of a test that fails on it.
    killers: Arc<[AtomicUsize]>,
    /// For each mutant, by its id, how many of its pairs this pass has yet to deal with.
    open_pairs: Vec<AtomicUsize>,
}

impl<'a> Table<'a> {
    pub fn new(
        rows: Vec<Row<'a>>,
        switches: &[(MutantId, Switch)],
        stops_at_first_kill: bool,
    ) -> Self {
        let ids = 0..switches.iter().map(|(id, _)| id.0 + 1).max().unwrap_or(0);
        Self {
            columns: tasks::columns(&rows, switches, stops_at_first_kill),
            killers: ids.clone().map(|_| NO_KILLER.into()).collect(),
            open_pairs: ids.map(|_| 0.into()).collect(),
            rows,
            stops_at_first_kill,
        }
    }

    /// Finds each mutant's first killer and open pairs anew. Returns the mutants that have none open.
    pub fn start_pass(&self) -> Vec<MutantId> {
        let mut complete = Vec::new();
        for (&mutant, column) in &self.columns {
            let (mut killer, mut open) = (NO_KILLER, 0);
            for &(rank, row) in &column.tests {
                match self.rows[row].result(mutant) {
                    Some((outcome, _)) if is_failure(outcome) => killer = killer.min(rank),
                    Some(_) => {}
                    None => open += 1,
                }
            }
            self.killers[mutant.0 as usize].store(killer, Relaxed);
            self.open_pairs[mutant.0 as usize].store(open, Relaxed);
            if open == 0 {
                complete.push(mutant);
            }
        }
        complete
    }

    /// Enters the result of a pair. Returns whether it is the one kill that the mutant needs.
    pub fn insert(&self, rank: usize, row: &Row, mutant: MutantId, result: PairResult) -> bool {
        let entry = (result.outcome, result.certainty);
        row.state().results.insert(mutant, entry);
        is_failure(result.outcome)
            && self.killers[mutant.0 as usize].fetch_min(rank, Relaxed) == NO_KILLER
            && self.stops_at_first_kill
    }

    /// Notes that this pass is done with one pair of a mutant. Returns whether that was the last.
    pub fn finish_pair(&self, mutant: MutantId) -> bool {
        self.open_pairs[mutant.0 as usize].fetch_sub(1, AcqRel) == 1
    }

    /// Whether only first kills are wanted, and a test fails on this mutant.
    pub fn is_killed(&self, mutant: MutantId) -> bool {
        self.stops_at_first_kill && self.killers[mutant.0 as usize].load(Relaxed) != NO_KILLER
    }

    /// Whether the result of the test with this rank on a mutant is wanted. It is not if only first
    /// kills are, and an earlier test has one.
    pub fn is_needed(&self, rank: usize, mutant: MutantId) -> bool {
        !self.stops_at_first_kill || rank <= self.killers[mutant.0 as usize].load(Relaxed)
    }

    /// The opposite of [`Self::is_needed`], for a run to ask while it is under way.
    pub fn needlessness(&self, rank: usize, mutant: MutantId) -> IsNeedless {
        let (killers, stops) = (Arc::clone(&self.killers), self.stops_at_first_kill);
        Arc::new(move || stops && rank > killers[mutant.0 as usize].load(Relaxed))
    }

    /// Whether every pair of a mutant that is needed has a result.
    pub fn is_complete(&self, mutant: MutantId) -> bool {
        let mut tests = self.columns[&mutant].tests.iter();
        tests.all(|&(rank, row)| {
            !self.is_needed(rank, mutant) || self.rows[row].result(mutant).is_some()
        })
    }

    /// The rank and the row of each test that was stopped on a mutant, the cheapest first. It is
    /// empty if the mutant is known to be endless, or need not be.
    pub fn suspected_runs(&self, mutant: MutantId) -> Vec<(usize, usize)> {
        if self.is_killed(mutant) {
            return Vec::new();
        }
        let result = |row: usize| self.rows[row].result(mutant);
        let mut runs = self.columns[&mutant].tests.clone();
        runs.retain(|&(_, row)| result(row).is_some_and(|(end, _)| end == Outcome::Timeout));
        runs.sort_by_key(|&(_, row)| (self.rows[row].price(), self.rows[row].id));
        let suspected = Some((Outcome::Timeout, Certainty::MayBeSlow));
        if runs
            .first()
            .is_some_and(|&(_, row)| result(row) != suspected)
        {
            runs.clear();
        }
        runs
    }

    pub fn outcomes_of(&self, mutant: MutantId) -> MutantOutcomes {
        let (column, mut outcomes) = (&self.columns[&mutant], MutantOutcomes::default());
        // A later test may have been quicker than the first killer. Dropping it makes runs agree.
        let tests = column.tests.iter();
        for &(_, row) in tests.take_while(|(rank, _)| self.is_needed(*rank, mutant)) {
            let row = &self.rows[row];
            let Some((outcome, certainty)) = row.result(mutant) else {
                continue;
            };
            let is_undecided = certainty == Certainty::MayBeSlow && self.is_killed(mutant);
            if is_undecided || outcome == Outcome::Passed && !row.baseline.reaches(&column.switch) {
                continue;
            }
            if certainty == Certainty::MayOverflow {
                outcomes.may_overflow.push(row.id);
            }
            outcomes.uses_other_files |= certainty == Certainty::MayMeetOthers;
            outcomes.cells.push(Cell {
                mutant,
                test: row.id,
                outcome,
            });
        }
        outcomes.cells.sort();
        outcomes
    }

    /// The results of all mutants, as yet without their obstacles.
    pub fn outcomes(&self) -> PairOutcomes {
        let mut all = PairOutcomes::default();
        for &mutant in self.columns.keys() {
            let own = self.outcomes_of(mutant);
            all.cells.extend(own.cells);
            let pairs = own.may_overflow.into_iter().map(|test| (mutant, test));
            all.may_overflow.extend(pairs);
        }
        let flaky = self.rows.iter().filter(|row| row.state().is_flaky);
        all.flaky.extend(flaky.map(|row| row.id));
        all
    }
}
