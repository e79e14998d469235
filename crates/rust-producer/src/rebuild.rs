//! Settles the pairs in doubt by a build of each plain edit.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use lab_model::{Cell, Inputs, KillMatrix, MutantId, Omitted, Outcome, TestId, Viability};
use lab_workshop::inputs;
use lab_workshop::isolation::{Clock, Draws, Isolation, confirm_kill};
use rayon::prelude::*;

use crate::baseline::Baseline;
use crate::doubts::{self, Cause, Doubt, Doubts};
use crate::enclosure::Run;
use crate::harness::Test;
use crate::history::{History, Key, PlainEdit};
use crate::isolation::Places;
use crate::joint::Joint;
use crate::pairs::{Obstacle, is_failure};
use crate::plain::{Built, Edit, EditBuild, Plain, Reference};
use crate::pool::{Pool, Trial};
use crate::project::Project;
use crate::{Error, TestTarget};

const FAILS_PLAIN: &str = "a test does not pass on a plain build";

/// What is left to settle after the runs behind switches.
pub(crate) struct Rebuild<'a> {
    pub project: &'a Project<'a>,
    pub pool: &'a Pool<Baseline>,
    pub history: &'a History,
    pub places: &'a Places<'a>,
    pub stops_at_first_kill: bool,
    pub doubts: Doubts,
    pub obstacles: BTreeSet<Obstacle>,
}

/// The plain build, with what its tests do on the unchanged code.
struct Bench {
    plain: Plain,
    references: Vec<Trial<Reference>>,
    joints: Vec<(Joint, Reference)>,
    has_built_edit: bool,
}

impl Rebuild<'_> {
    /// Settles the `chosen` mutants in their order, until `enough` are viable. Returns the names of
    /// the tests that pass only without instrumentation.
    pub fn settle(
        &mut self,
        matrix: &mut KillMatrix,
        chosen: &[MutantId],
        enough: usize,
    ) -> Result<HashSet<String>, Error> {
        let failing = Vec::from_iter(self.pool.failing());
        let mut bench = None;
        let mut plain_only = HashSet::new();
        if !failing.is_empty() {
            let bench = bench.insert(self.bench(self.doubts.is_empty().then_some(&failing))?);
            for test in failing
                .iter()
                .filter(|test| bench.find(&test.name).is_some())
            {
                plain_only.insert(test.name.clone());
                let id = self.id_of(&test.name);
                for mutant in matrix.mutant_ids() {
                    if matrix.mutants[mutant.0 as usize].viability != Viability::Unviable {
                        doubts::add(&mut self.doubts, mutant, Cause::Instrumentation, id, id);
                    }
                }
            }
        }
        let in_pool = (0..).zip(&self.pool.tests);
        let in_pool =
            in_pool.filter(|(_, (test, trial))| trial.is_ok() || plain_only.contains(&test.name));
        let in_pool: BTreeSet<TestId> = in_pool.map(|(id, _)| TestId(id)).collect();
        let open = chosen
            .iter()
            .filter_map(|&id| Some((id, self.open_pairs(matrix, id, &in_pool)?)));
        let open: BTreeMap<MutantId, Vec<TestId>> = open.collect();
        let (mut settled, mut viable, mut left) = (BTreeMap::new(), 0, open.len());
        for &id in chosen {
            if viable == enough {
                break;
            }
            if let Some(tests) = open.get(&id) {
                let outcomes = self.outcomes(matrix, (id, tests), &mut bench, left)?;
                settled.extend(
                    outcomes
                        .into_iter()
                        .map(|(test, outcome)| ((id, test), outcome)),
                );
                left -= 1;
            }
            viable += usize::from(matrix.mutants[id.0 as usize].viability == Viability::Viable);
        }
        self.replace_cells(matrix, settled);
        Ok(plain_only)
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
        // The tests that reach it are the likeliest killers.
        let cells = matrix.cells_of(id);
        open.sort_by_key(|test| {
            let cell = cells.iter().find(|cell| cell.test == *test);
            cell.map_or(2, |cell| usize::from(!cell.outcome.is_kill()))
        });
        (!open.is_empty()).then_some(open)
    }

    /// Those of the tests on a mutant's plain edit, from the history or from a build. It also
    /// corrects the mutant's viability. `left` counts the mutants that are still open.
    fn outcomes(
        &mut self,
        matrix: &mut KillMatrix,
        (id, tests): (MutantId, &[TestId]),
        bench: &mut Option<Bench>,
        left: usize,
    ) -> Result<Vec<(TestId, Outcome)>, Error> {
        let (project, cause) = (self.project, self.doubts[&id].cause);
        let mutant = &mut matrix.mutants[id.0 as usize];
        let unmeasured = || Vec::from_iter(tests.iter().map(|&test| (test, Outcome::Unmeasured)));
        if project.cargo.selection.no_rebuild {
            if cause == Cause::NoSwitch {
                return Ok(Vec::new());
            }
            self.note(
                id,
                format!("{}; leave out --no-rebuild", cause.reason()),
                None,
            );
            return Ok(unmeasured());
        }
        let (key, pool) = (Key::of(mutant), self.pool);
        let names = Vec::from_iter(
            tests
                .iter()
                .map(|test| pool.tests[test.0 as usize].0.name.as_str()),
        );
        let mut known = self.history.plain_edit(key);
        if !self.is_complete(&known, &names) {
            let bench = match bench {
                Some(bench) => bench,
                none => none.insert(self.bench(None)?),
            };
            if !std::mem::replace(&mut bench.has_built_edit, true) {
                project
                    .progress
                    .phase("rebuilding plain edits", Some(left as u64));
            }
            let edit = Edit::of(project, mutant).expect("the mutant was found in this source");
            let mut inputs = Inputs::default();
            let denied =
                edit.with_build((project, &bench.plain, &pool.isolation), |built, build| {
                    known = PlainEdit::default();
                    match built {
                        Built::Viable => {
                            self.run_tests(id, &names, (bench, build), (&mut known, &mut inputs))?
                        }
                        Built::Unviable => known.is_unviable = true,
                        Built::Denied(reason) => return Ok(Some(reason)),
                    }
                    Ok(None)
                })?;
            self.check_servers(id, &edit.undone(), bench, &mut known)?;
            project.progress.advance(1);
            if let Some(reason) = denied {
                self.note(id, reason, None);
                return Ok(if cause == Cause::NoSwitch {
                    Vec::new()
                } else {
                    unmeasured()
                });
            } else if !known
                .outcomes
                .values()
                .any(|outcome| *outcome == Outcome::Unmeasured)
            {
                self.history.record_plain_edit(key, known.clone(), inputs);
            }
        }
        mutant.viability = if known.is_unviable {
            Viability::Unviable
        } else {
            Viability::Viable
        };
        let name = &mutant.id;
        matrix
            .omissions
            .retain(|omission| omission.kind != Omitted::Mutant || omission.name != *name);
        // A test that was not run, as another had failed, keeps no kill that is in doubt.
        let outcome = |name: &str| known.outcomes.get(name).copied().unwrap_or(Outcome::Passed);
        Ok(tests
            .iter()
            .copied()
            .zip(names.into_iter().map(outcome))
            .collect())
    }

    /// A test that talks to a server may have failed because of that. So it must pass once more on
    /// the unchanged code, or its kill is unmeasured.
    fn check_servers(
        &mut self,
        id: MutantId,
        unchanged: &Edit,
        bench: &Bench,
        known: &mut PlainEdit,
    ) -> Result<(), Error> {
        let kills = known
            .outcomes
            .iter()
            .filter(|(_, outcome)| outcome.is_kill());
        let mut killers = Vec::from_iter(kills.filter_map(|(name, _)| bench.find(name)));
        killers.retain(|(_, reference)| reference.activity.communicated);
        if killers.is_empty() {
            return Ok(());
        }
        let isolation = &self.pool.isolation;
        unchanged.with_build((self.project, &bench.plain, isolation), |_, build| {
            for (test, reference) in killers {
                let clock = Clock::patient(reference.time);
                if reference
                    .run_on_edit(build.test(test)?, isolation, clock)?
                    .outcome
                    != Outcome::Passed
                {
                    self.obstacles.insert(Obstacle::spoilt(id, test));
                    known
                        .outcomes
                        .insert(test.name.clone(), Outcome::Unmeasured);
                }
            }
            Ok(())
        })
    }

    fn is_complete(&self, known: &PlainEdit, names: &[&str]) -> bool {
        let mut outcomes = names.iter().map(|name| known.outcomes.get(*name));
        known.is_unviable
            || outcomes.clone().all(|outcome| outcome.is_some())
            || self.stops_at_first_kill
                && outcomes.any(|outcome| outcome.copied().is_some_and(is_failure))
    }

    fn run_tests(
        &mut self,
        id: MutantId,
        names: &[&str],
        (bench, build): (&Bench, &EditBuild),
        (known, inputs): (&mut PlainEdit, &mut Inputs),
    ) -> Result<(), Error> {
        let isolation = &self.pool.isolation;
        let mut found = Vec::new();
        for name in names {
            match bench.find(name) {
                Some(test) => found.push(test),
                None => {
                    self.note(
                        id,
                        FAILS_PLAIN.into(),
                        Some(format!("{name} fails on a plain build")),
                    );
                    known.outcomes.insert((*name).into(), Outcome::Unmeasured);
                }
            }
        }
        // Doctests need a build of their own.
        found.sort_by_key(|(test, _)| test.binary.target.kind == TestTarget::DOC);
        let at_once = if self.stops_at_first_kill {
            rayon::current_num_threads()
        } else {
            usize::MAX
        };
        'chunks: for chunk in found.chunks(at_once) {
            let edited = chunk.iter().map(|(test, _)| build.test(test));
            let edited: Vec<_> = edited.collect::<Result<_, _>>()?;
            let runs = chunk.par_iter().zip(edited).with_max_len(1);
            let runs = runs.map(|((_, reference), test)| run_confirmed(reference, test, isolation));
            for ((test, _), run) in chunk.iter().zip(runs.collect::<Result<Vec<_>, _>>()?) {
                inputs.merge(inputs::record(
                    &self.places.footprint(&run.activity, Some(Vec::new())).reads,
                ));
                if let Some(reason) = run.obstacle(isolation) {
                    self.note(id, reason, run.denial(test));
                }
                known.outcomes.insert(test.name.clone(), run.outcome);
                if self.stops_at_first_kill && is_failure(run.outcome) {
                    break 'chunks;
                }
            }
        }
        let is_undetected = known
            .outcomes
            .values()
            .all(|outcome| *outcome == Outcome::Passed);
        for (joint, reference) in bench
            .joints
            .iter()
            .filter(|_| is_undetected && self.doubts[&id].tests.is_none())
        {
            let run = run_confirmed(reference, Some(&joint.test), isolation)?;
            if run.outcome.is_kill() {
                let culprit = &bench.plain.tests[joint.culprit(&run.output).0 as usize];
                known.outcomes.insert(culprit.name.clone(), run.outcome);
                break;
            }
        }
        Ok(())
    }

    /// With `only`, it holds just the targets of these tests.
    fn bench(&self, only: Option<&[&Test]>) -> Result<Bench, Error> {
        let (project, isolation) = (self.project, &self.pool.isolation);
        let mut plain = Plain::build(project)?;
        if let Some(tests) = only {
            plain.keep_binaries_of(tests);
        }
        let references = plain.references(project, isolation)?;
        let joints = match only {
            Some(_) => Vec::new(),
            None => plain.joints(project, isolation, &references)?,
        };
        Ok(Bench {
            plain,
            references,
            joints,
            has_built_edit: false,
        })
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

    fn id_of(&self, name: &str) -> Option<TestId> {
        let position = self
            .pool
            .tests
            .binary_search_by(|(test, _)| test.name.as_str().cmp(name));
        position.ok().map(|position| TestId(position as u32))
    }

    fn note(&mut self, mutant: MutantId, reason: String, detail: Option<String>) {
        self.obstacles.insert(Obstacle {
            reason,
            mutant,
            detail,
        });
    }
}

impl Bench {
    /// `None` unless the test passes on the unchanged code.
    fn find(&self, name: &str) -> Option<(&Test, &Reference)> {
        let position = self
            .plain
            .tests
            .binary_search_by(|test| test.name.as_str().cmp(name))
            .ok()?;
        Some((
            &self.plain.tests[position],
            self.references[position].as_ref().ok()?,
        ))
    }
}

/// A run on the plain edit, whose failure has repeated.
fn run_confirmed(
    reference: &Reference,
    test: Option<&Test>,
    isolation: &Isolation,
) -> Result<Run, Error> {
    let clock = Clock::deciding(reference.time);
    let mut run = reference.run_on_edit(test, isolation, clock)?;
    if is_failure(run.outcome) {
        // The unchanged code is not built now. It has passed.
        let again = |is_mutated| {
            if is_mutated {
                Ok::<_, Error>(reference.run_on_edit(test, isolation, clock)?.outcome)
            } else {
                Ok(Outcome::Passed)
            }
        };
        match confirm_kill(reference.time, reference.is_flaky, false, again)? {
            Draws::Confirmed => {}
            Draws::Passed => run.outcome = Outcome::Passed,
            Draws::Spoilt => run.outcome = Outcome::Unmeasured,
        }
    }
    Ok(run)
}
