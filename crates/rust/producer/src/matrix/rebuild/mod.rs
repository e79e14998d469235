//! Settles the pairs in doubt by a build of each plain edit.

mod bench;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use lab_model::{Cell, KillMatrix, MutantId, Omitted, Outcome, TestId, Viability};

use crate::build::Builder;
use crate::matrix::baseline::Baseline;
use crate::matrix::doubts::{self, Cause, Doubt, Doubts};
use crate::matrix::history::{History, Key, PlainEdit};
use crate::matrix::pairs::{Obstacle, is_failure};
use crate::run::isolation::Places;
use crate::run::pool::Pool;
use bench::{Bench, Order};
use lab_producer::Error;

/// What is left to settle after the runs behind switches.
pub(crate) struct Rebuild<'a> {
    pub project: &'a Builder<'a>,
    pub pool: &'a Pool<Baseline>,
    pub history: &'a History,
    pub places: &'a Places<'a>,
    pub stops_at_first_kill: bool,
    pub doubts: Doubts,
    pub obstacles: BTreeSet<Obstacle>,
}

/// The plain build is made only when it is first needed.
struct LazyBench<'a> {
    bench: Option<Bench<'a>>,
    has_built_edit: bool,
    /// How many mutants may still need a build.
    open: usize,
}

impl<'a> Rebuild<'a> {
    /// Settles the `chosen` mutants in their order, until `enough` are viable. Returns the names of
    /// the tests that pass only without instrumentation.
    pub fn settle(
        &mut self,
        matrix: &mut KillMatrix,
        chosen: &[MutantId],
        enough: usize,
    ) -> Result<HashSet<String>, Error> {
        let (bench, plain_only) = self.try_failing_tests(matrix)?;
        let mut in_pool = BTreeSet::new();
        for (id, (test, trial)) in (0..).zip(&self.pool.tests) {
            if trial.is_ok() || plain_only.contains(&test.name) {
                in_pool.insert(TestId(id));
            }
        }
        let open = chosen
            .iter()
            .filter_map(|&id| Some((id, self.open_pairs(matrix, id, &in_pool)?)));
        let open: BTreeMap<MutantId, Vec<TestId>> = open.collect();
        let mut bench = LazyBench {
            bench,
            has_built_edit: false,
            open: open.len(),
        };
        let (mut settled, mut viable) = (BTreeMap::new(), 0);
        for &id in chosen {
            if viable == enough {
                break;
            }
            if let Some(tests) = open.get(&id) {
                let outcomes = self.outcomes(matrix, id, tests, &mut bench)?;
                settled.extend(tests.iter().map(|&test| (id, test)).zip(outcomes));
                bench.open -= 1;
            }
            viable += usize::from(matrix.mutants[id.0 as usize].viability == Viability::Viable);
        }
        self.replace_cells(matrix, settled);
        Ok(plain_only)
    }

    /// A test that fails only because of our instrumentation must meet every mutant's plain edit.
    fn try_failing_tests(
        &mut self,
        matrix: &KillMatrix,
    ) -> Result<(Option<Bench<'a>>, HashSet<String>), Error> {
        let (failing, mut plain_only) = (Vec::from_iter(self.pool.failing()), HashSet::new());
        if failing.is_empty() {
            return Ok((None, plain_only));
        }
        let only = self.doubts.is_empty().then_some(&failing[..]);
        let bench = Bench::new((self.project, &self.pool.isolation, self.places), only)?;
        for (id, (test, trial)) in (0..).zip(&self.pool.tests) {
            let is_failing = trial.is_err() && failing.iter().any(|other| other.name == test.name);
            if !is_failing || bench.find(&test.name).is_none() {
                continue;
            }
            plain_only.insert(test.name.clone());
            for mutant in matrix.mutant_ids() {
                if matrix.mutants[mutant.0 as usize].viability != Viability::Unviable {
                    let test = TestId(id);
                    doubts::add(
                        &mut self.doubts,
                        mutant,
                        Cause::Instrumentation,
                        Some(test),
                        [test],
                    );
                }
            }
        }
        Ok((Some(bench), plain_only))
    }

    /// The tests that must run on the plain edit of a mutant. `None` if there is no need to build it.
    fn open_pairs(
        &self,
        matrix: &KillMatrix,
        id: MutantId,
        in_pool: &BTreeSet<TestId>,
    ) -> Option<Vec<TestId>> {
        let Doubt { cause, tests, .. } = self.doubts.get(&id)?;
        let trusts_kills = !cause.voids_kills() || self.project.cargo.selection.no_rebuild;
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

    /// The outcome of each test on a mutant's plain edit. It also corrects the mutant's viability.
    fn outcomes(
        &mut self,
        matrix: &mut KillMatrix,
        id: MutantId,
        tests: &[TestId],
        bench: &mut LazyBench<'a>,
    ) -> Result<Vec<Outcome>, Error> {
        let (pool, mutant) = (self.pool, &mut matrix.mutants[id.0 as usize]);
        let names = Vec::from_iter(
            tests
                .iter()
                .map(|test| pool.tests[test.0 as usize].0.name.as_str()),
        );
        let order = Order {
            id,
            mutant,
            tests: &names,
            has_joints: self.doubts[&id].tests.is_none(),
            stops_at_first_kill: self.stops_at_first_kill,
        };
        let Some(edit) = self.plain_edit(&order, bench)? else {
            return Ok(vec![Outcome::Unmeasured; tests.len()]);
        };
        mutant.viability = if edit.is_unviable {
            Viability::Unviable
        } else {
            Viability::Viable
        };
        let name = &mutant.id;
        matrix
            .omissions
            .retain(|omission| omission.kind != Omitted::Mutant || omission.name != *name);
        // A test that was not run, as another had failed, keeps no kill that is in doubt.
        let outcome = |name: &&str| edit.outcomes.get(*name).copied().unwrap_or(Outcome::Passed);
        Ok(names.iter().map(outcome).collect())
    }

    /// From the history, or else from a build. `None` if it may not be built.
    fn plain_edit(
        &mut self,
        order: &Order,
        lazy: &mut LazyBench<'a>,
    ) -> Result<Option<PlainEdit>, Error> {
        let (project, cause) = (self.project, self.doubts[&order.id].cause);
        if project.cargo.selection.no_rebuild {
            // An omission already says why a mutant has no switch.
            if cause != Cause::NoSwitch {
                let reason = format!("{}; leave out --no-rebuild", cause.reason());
                self.obstacles.insert(Obstacle::new(order.id, reason, None));
            }
            return Ok(None);
        }
        let key = Key::of(order.mutant);
        let known = self.history.plain_edit(key);
        if answers(&known, order) {
            return Ok(Some(known));
        }
        let bench = match &mut lazy.bench {
            Some(bench) => bench,
            none => none.insert(Bench::new(
                (project, &self.pool.isolation, self.places),
                None,
            )?),
        };
        if !std::mem::replace(&mut lazy.has_built_edit, true) {
            project
                .progress
                .phase("rebuilding plain edits", Some(lazy.open as u64));
        }
        let tried = bench.try_edit(order)?;
        project.progress.advance(1);
        if let Some(edit) = tried.edit.as_ref().filter(|_| tried.obstacles.is_empty()) {
            self.history
                .record_plain_edit(key, edit.clone(), tried.inputs);
        }
        self.obstacles.extend(tried.obstacles);
        Ok(tried.edit)
    }

    /// A pass makes a cell only where the test reaches the mutant, or may do so unseen.
    fn replace_cells(
        &self,
        matrix: &mut KillMatrix,
        mut settled: BTreeMap<(MutantId, TestId), Outcome>,
    ) {
        for cell in &mut matrix.cells {
            cell.outcome = settled
                .remove(&(cell.mutant, cell.test))
                .unwrap_or(cell.outcome);
        }
        for ((mutant, test), outcome) in settled {
            if outcome != Outcome::Passed || self.doubts[&mutant].unseen.contains(&test) {
                matrix.cells.push(Cell {
                    mutant,
                    test,
                    outcome,
                });
            }
        }
        let mutants = &matrix.mutants;
        matrix
            .cells
            .retain(|cell| mutants[cell.mutant.0 as usize].viability == Viability::Viable);
        matrix.cells.sort();
    }
}

/// Whether what is known of a plain edit leaves nothing of an order to be run.
fn answers(known: &PlainEdit, order: &Order) -> bool {
    let mut outcomes = order
        .tests
        .iter()
        .map(|name| known.outcomes.get(*name).copied());
    known.is_unviable
        || outcomes.clone().all(|outcome| outcome.is_some())
        || order.stops_at_first_kill && outcomes.any(|outcome| outcome.is_some_and(is_failure))
}
