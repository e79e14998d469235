//! Builds mutants as plain edits, for the pairs whose outcome a switch cannot show.

pub mod plan;
mod rebuilder;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use lab_model::{Cell, KillMatrix, MutantId, Omitted, Outcome, TestId, Viability};
use lab_producer::Error;
use tracing::{debug, info};

use self::plan::{PlannedRebuild, RebuildCause, RebuildPlan};
use self::rebuilder::{EditRequest, Rebuilder};
use crate::build::{Builder, Harness, Test, TestTarget};
use crate::matrix::obstacle::Obstacle;
use crate::reuse::{EditOutcomes, EditQuestion, History};
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::test_inputs::InputResolver;

/// The last pass over a kill matrix, which corrects the mutants that need a build of their own.
pub(super) struct RebuildPass<'a> {
    pub builder: &'a Builder<'a>,
    pub pool: &'a Pool<Baseline>,
    pub history: &'a History,
    pub resolver: &'a InputResolver<'a>,
    pub stops_at_first_kill: bool,
    pub plan: RebuildPlan,
    pub obstacles: BTreeSet<Obstacle>,
}

/// A [`Rebuilder`] that is set up only when an edit must really be built, as that takes a build.
struct LazyRebuilder<'a> {
    rebuilder: Option<Rebuilder<'a>>,
    has_built_edit: bool,
    /// How many mutants may still need a build.
    remaining: usize,
}

impl<'a> RebuildPass<'a> {
    /// Goes through the `chosen` mutants in their order, until `enough` are viable. Returns the names
    /// of the tests that pass only without instrumentation.
    pub fn run(
        &mut self,
        matrix: &mut KillMatrix,
        chosen: &[MutantId],
        enough: usize,
    ) -> Result<HashSet<String>, Error> {
        let (rebuilder, plain_only) = self.try_failing_tests(matrix)?;
        let mut in_pool = BTreeSet::new();
        for (id, (test, admission)) in (0..).zip(&self.pool.tests) {
            if admission.is_ok() || plain_only.contains(&test.name) {
                in_pool.insert(TestId(id));
            }
        }
        let with_tests = |&id: &MutantId| Some((id, self.tests_to_run(matrix, id, &in_pool)?));
        let open = BTreeMap::from_iter(chosen.iter().filter_map(with_tests));
        let mut lazy = LazyRebuilder {
            rebuilder,
            has_built_edit: false,
            remaining: open.len(),
        };
        for &id in chosen.iter().filter(|id| !open.contains_key(id)) {
            self.tell(matrix, id, matrix.cells_of(id).into());
        }
        let (mut rebuilt, mut viable) = (BTreeMap::new(), 0);
        for &id in chosen {
            if viable == enough {
                break;
            }
            if let Some(tests) = open.get(&id) {
                let outcomes = self.outcomes(matrix, id, tests, &mut lazy)?;
                let cells =
                    self.corrected_cells(matrix, id, tests.iter().copied().zip(outcomes).collect());
                self.tell(matrix, id, cells.clone());
                rebuilt.insert(id, cells);
                lazy.remaining -= 1;
            }
            viable += usize::from(matrix.mutants[id.0 as usize].viability == Viability::Viable);
        }
        matrix
            .cells
            .retain(|cell| !rebuilt.contains_key(&cell.mutant));
        matrix.cells.extend(rebuilt.into_values().flatten());
        let KillMatrix { cells, mutants, .. } = matrix;
        cells.retain(|cell| mutants[cell.mutant.0 as usize].viability == Viability::Viable);
        cells.sort();
        Ok(plain_only)
    }

    /// Tells the progress display of a mutant's final cells.
    fn tell(&self, matrix: &KillMatrix, id: MutantId, mut cells: Vec<Cell>) {
        let viability = matrix.mutants[id.0 as usize].viability;
        if viability != Viability::Viable {
            cells.clear();
        }
        self.builder.progress.settle(id, viability, cells);
    }

    /// Finds the names of the tests that fail only because of the instrumentation, and plans to run
    /// them on the plain edit of every mutant.
    fn try_failing_tests(
        &mut self,
        matrix: &KillMatrix,
    ) -> Result<(Option<Rebuilder<'a>>, HashSet<String>), Error> {
        let (failing, mut plain_only) = (self.pool.failing(), HashSet::new());
        if failing.is_empty() {
            return Ok((None, plain_only));
        }
        info!("some tests fail with switches, so they are tried on a plain build");
        let only = self.plan.mutants.is_empty().then_some(&failing[..]);
        let rebuilder = Rebuilder::new(
            self.builder,
            &self.pool.isolation,
            self.resolver,
            only,
            true,
        )?;
        for (id, (Test { name, .. }, admission)) in (0..).map(TestId).zip(&self.pool.tests) {
            let is_failing = admission.is_err() && failing.iter().any(|test| test.name == *name);
            if !is_failing || rebuilder.find(name).is_none() {
                continue;
            }
            info!("{name} passes only on a plain build, so every mutant is rebuilt for it");
            plain_only.insert(name.clone());
            for mutant in matrix.mutant_ids() {
                if matrix.mutants[mutant.0 as usize].viability != Viability::Unviable {
                    self.plan
                        .add(mutant, RebuildCause::Instrumentation, Some(id), [id]);
                }
            }
        }
        Ok((Some(rebuilder), plain_only))
    }

    /// The tests that must run on a mutant's own build. `None` if the mutant needs no such build.
    fn tests_to_run(
        &self,
        matrix: &KillMatrix,
        id: MutantId,
        in_pool: &BTreeSet<TestId>,
    ) -> Option<Vec<TestId>> {
        let PlannedRebuild { cause, tests, .. } = self.plan.mutants.get(&id)?;
        let trusts_kills = !cause.voids_kills() || self.builder.cargo.selection.no_rebuild;
        let killers = Vec::from_iter(matrix.killers(id).filter(|_| trusts_kills));
        if self.stops_at_first_kill && !killers.is_empty() {
            return None;
        }
        let mut open = Vec::from_iter(tests.as_ref().unwrap_or(in_pool).iter().copied());
        open.retain(|test| !killers.contains(test));
        // The tests that kill it behind the switch, or reach it, are the likeliest killers.
        let cells = matrix.cells_of(id);
        open.sort_by_key(|test| {
            let cell = cells.iter().find(|cell| cell.test == *test);
            cell.map_or(2, |cell| usize::from(!cell.outcome.is_kill()))
        });
        (!open.is_empty()).then_some(open)
    }

    /// The outcome of each test on a mutant's own build. It also corrects whether the
    /// mutant compiles.
    fn outcomes(
        &mut self,
        matrix: &mut KillMatrix,
        id: MutantId,
        tests: &[TestId],
        lazy: &mut LazyRebuilder<'a>,
    ) -> Result<Vec<Outcome>, Error> {
        let (pool, mutant) = (self.pool, &mut matrix.mutants[id.0 as usize]);
        let tests = Vec::from_iter(tests.iter().map(|test| &pool.tests[test.0 as usize].0));
        let question = EditQuestion {
            mutant,
            tests: &tests,
            runs_whole_binaries: self.plan.mutants[&id].tests.is_none(),
            stops_at_first_kill: self.stops_at_first_kill,
        };
        let Some(mut edit) = self.recall_or_build(id, &question, lazy)? else {
            return Ok(vec![Outcome::Unmeasured; tests.len()]);
        };
        mutant.viability = if edit.compile_error.is_some() {
            Viability::Unviable
        } else {
            Viability::Viable
        };
        mutant.compile_error = edit.compile_error;
        let omissions = &mut matrix.omissions;
        omissions.retain(|omission| omission.kind != Omitted::Mutant || omission.name != mutant.id);
        edit.outcomes.extend(edit.joint_kill);
        // A test that was not run, as another had failed, keeps no kill that is in doubt.
        let outcome = |test: &&Test| {
            edit.outcomes
                .get(&test.name)
                .copied()
                .unwrap_or(Outcome::Passed)
        };
        Ok(tests.iter().map(outcome).collect())
    }

    /// The test outcomes on a mutant's own build, stored from an earlier run or else measured now.
    /// `None` if the mutant may not be built.
    fn recall_or_build(
        &mut self,
        id: MutantId,
        question: &EditQuestion,
        lazy: &mut LazyRebuilder<'a>,
    ) -> Result<Option<EditOutcomes>, Error> {
        let (builder, cause) = (self.builder, self.plan.mutants[&id].cause);
        let (mutant, reason) = (&question.mutant.id, cause.reason());
        if builder.cargo.selection.no_rebuild {
            debug!(mutant, reason, "--no-rebuild leaves a mutant unmeasured");
            // An omission already says why a mutant has no switch.
            if cause != RebuildCause::NoSwitch {
                let reason = format!("{reason}; leave out --no-rebuild");
                self.obstacles.insert(Obstacle::new(id, reason, None));
            }
            return Ok(None);
        }
        let recalled = self.history.recall_plain_edit(builder, question);
        if recalled.is_complete() {
            debug!(mutant, reason, "the rebuild of a mutant is reused");
            return Ok(Some(recalled.known));
        }
        let isolation = &self.pool.isolation;
        let mut tests = question.tests.iter();
        let needs_doctests = tests.any(|test| {
            let runs_together =
                recalled.runs_whole_binaries && test.binary.harness == Harness::Libtest;
            test.binary.target.kind == TestTarget::DOC
                && (runs_together || recalled.open_tests.contains(&test.name.as_str()))
        });
        lazy.rebuilder
            .take_if(|rebuilder| needs_doctests && !rebuilder.has_doctests);
        let rebuilder = match &mut lazy.rebuilder {
            Some(rebuilder) => rebuilder,
            none => none.insert(Rebuilder::new(
                builder,
                isolation,
                self.resolver,
                None,
                needs_doctests,
            )?),
        };
        if !std::mem::replace(&mut lazy.has_built_edit, true) {
            let count = Some(lazy.remaining as u64);
            builder.progress.phase("rebuilding plain edits", count);
        }
        info!(mutant, reason, "rebuilding a mutant");
        let result = rebuilder.test_edit(&EditRequest {
            id,
            mutant: question.mutant,
            tests: &recalled.open_tests,
            runs_whole_binaries: recalled.runs_whole_binaries,
            stops_at_first_kill: self.stops_at_first_kill,
        })?;
        builder.progress.advance(1);
        if result.obstacles.is_empty() && !result.adds_tests {
            self.history
                .record_plain_edit(question, &recalled, &result.found, &result.inputs);
        }
        self.obstacles.extend(result.obstacles);
        Ok((!result.is_denied).then(|| recalled.and(question, result.found)))
    }

    /// The cells of a mutant, with the test outcomes on its own build. A pass gets a new cell only if
    /// the test may reach the mutant.
    fn corrected_cells(
        &self,
        matrix: &KillMatrix,
        mutant: MutantId,
        mut rebuilt: BTreeMap<TestId, Outcome>,
    ) -> Vec<Cell> {
        let mut cells = matrix.cells_of(mutant).to_vec();
        for cell in &mut cells {
            if let Some(outcome) = rebuilt.remove(&cell.test) {
                cell.outcome = outcome;
            }
        }
        for (test, outcome) in rebuilt {
            if outcome != Outcome::Passed || self.plan.mutants[&mutant].may_reach.contains(&test) {
                cells.push(Cell {
                    mutant,
                    test,
                    outcome,
                });
            }
        }
        cells.sort();
        cells
    }
}
