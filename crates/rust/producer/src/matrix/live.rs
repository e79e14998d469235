//! Tells the progress display of each mutant as soon as no later pass can change its status.

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{Cell, KillMatrix, MutantId, PartialMatrix, Progress, TestId, Viability};

use crate::build::Builder;
use crate::matrix::pairs::MutantOutcomes;
use crate::matrix::rebuild::plan::{RebuildCause, RebuildPlan};
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::result::is_failure;

/// Passes on the results of single mutants while the matrix is being filled.
pub(super) struct Live<'a> {
    /// The mutants that a proc macro may run, whose switches alone settle nothing.
    pub expanded: BTreeSet<MutantId>,
    progress: &'a dyn Progress,
    /// The mutants that may get a build of their own, and why.
    rebuilds: BTreeMap<MutantId, RebuildCause>,
    /// Whether a test fails with the switches. If it passes without, every mutant is rebuilt for it.
    may_rebuild_all: bool,
}

impl<'a> Live<'a> {
    /// Tells which mutants there are, and which of them are `chosen` to be tested.
    pub fn start(
        builder: &'a Builder,
        mut matrix: KillMatrix,
        pool: &Pool<Baseline>,
        plan: &RebuildPlan,
        chosen: &[MutantId],
    ) -> Self {
        matrix.tests = Vec::from_iter(pool.tests.iter().map(|(test, _)| test.name.clone()));
        matrix.confinement = Some(pool.isolation.name().into());
        let passing: Vec<TestId> = pool.passing().map(|(id, ..)| id).collect();
        let mut partial = PartialMatrix::new(matrix, &passing, chosen);
        for file in &builder.sources.files {
            let text = file.source.text.clone();
            partial.sources.insert(file.name.clone(), text);
        }
        builder.progress.start_mutants(partial);
        let rebuilds = plan.mutants.iter();
        Self {
            progress: builder.progress,
            expanded: BTreeSet::new(),
            rebuilds: rebuilds.map(|(id, plan)| (*id, plan.cause)).collect(),
            may_rebuild_all: !pool.failing().is_empty(),
        }
    }

    /// Tells what the tests make of a mutant behind its switch, unless a rebuild has the last word.
    pub fn tell(&self, mutant: MutantId, outcomes: &MutantOutcomes) {
        if !self.expanded.contains(&mutant) {
            self.tell_with_expansions(mutant, outcomes);
        }
    }

    /// Tells of outcomes that include what the mutant does in a proc macro, unless a rebuild has the
    /// last word.
    pub fn tell_with_expansions(&self, mutant: MutantId, outcomes: &MutantOutcomes) {
        let cause = self.rebuilds.get(&mutant);
        let fails = |cell: &Cell| is_failure(cell.outcome);
        let is_final = if outcomes.cells.iter().any(fails) {
            !cause.is_some_and(|cause| cause.voids_kills())
        } else {
            cause.is_none() && !self.may_rebuild_all && outcomes.may_overflow.is_empty()
        };
        if is_final {
            let cells = outcomes.cells.clone();
            self.progress.settle(mutant, Viability::Viable, cells);
        }
    }

    /// Takes back the kill of a mutant, as its test has come into doubt.
    pub fn withdraw(&self, mutant: MutantId) {
        self.progress.reopen(mutant);
    }
}
