//! Takes a group of mutants through the users that they reach, the cheapest user first.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use lab_model::Outcome;
use lab_producer::Error;
use tempfile::TempDir;

use super::reach::Expansions;
use super::rebuild::{Mutation, Rebuild};
use super::tester::Tester;
use super::trial::Trial;
use crate::build::{Builder, Harness};
use crate::expansion::compiler::{Compiler, Goal};
use crate::expansion::screen::Effect;
use crate::run::baseline::Baseline;
use crate::run::binaries::WholeBinary;
use crate::run::pool::Pool;
use crate::run::setup::Setup;
use crate::session::Shape;

const SIDE_EFFECTS: &str = "the macro writes files or uses the network";

/// The folder and the program of a user that is built with no mutant. `None` if that fails.
type ControlBuild = Option<(TempDir, PathBuf)>;

/// What the threads share while they try mutants.
pub(super) struct Trials<'a> {
    compiler: Compiler<'a>,
    expansions: &'a Expansions,
    pool: &'a Pool<Baseline>,
    /// The users that hold tests, the cheapest first.
    holders: Vec<usize>,
    /// The setup of each user whose tests may end otherwise in one process than alone.
    shared: BTreeMap<usize, Setup>,
    /// Each user built with no mutant: alone, and after its libraries.
    controls: Vec<[Mutex<Option<ControlBuild>>; 2]>,
    screens: bool,
    shares_compiler: bool,
    stops_at_first_kill: bool,
}

impl<'a> Trials<'a> {
    pub fn new(
        builder: &Builder,
        pool: &'a Pool<Baseline>,
        expansions: &'a Expansions,
        screens: bool,
        stops_at_first_kill: bool,
    ) -> Self {
        let Expansions { users, survey, .. } = expansions;
        let mut holders = Vec::from_iter(0..users.all.len());
        holders.retain(|&user| !survey.tests[user].is_empty());
        // Times would give another order in each run, and so other first kills.
        holders.sort_by_key(|&user| {
            let steps = survey.users[user].as_ref().map(|expanded| expanded.steps);
            (
                users.all[user].call.input.is_some(),
                steps,
                survey.tests[user][0],
            )
        });
        let tests = pool.tests.iter().map(|(test, baseline)| {
            (
                test,
                baseline
                    .as_ref()
                    .ok()
                    .map(|run| (&run.setup, &run.activity)),
            )
        });
        let binaries = WholeBinary::find_all(builder, &pool.isolation, tests).into_iter();
        Self {
            shared: BTreeMap::from_iter(
                binaries.filter_map(|binary| Some((users.holding(&binary.test)?, binary.setup))),
            ),
            compiler: Compiler {
                isolation: &pool.isolation,
                shape: Shape::of_switches(expansions.slots),
                users,
            },
            controls: users.all.iter().map(|_| Default::default()).collect(),
            shares_compiler: screens && users.can_share_compiler(),
            expansions,
            pool,
            holders,
            screens,
            stops_at_first_kill,
        }
    }

    /// Finds the outcomes on each of these mutants, and calls `on_end` as each is done.
    pub fn run(&self, group: &mut [Trial], on_end: &dyn Fn(&Trial)) -> Result<(), Error> {
        let end_if = |trial: &mut Trial, is_done: bool| {
            if is_done && !std::mem::replace(&mut trial.has_ended, true) {
                on_end(trial);
            }
        };
        let users = &self.expansions.users.all;
        for product in (0..users.len()).filter(|&user| users[user].is_product()) {
            self.screen(product, group)?;
        }
        // A rebuilt library takes much room, so each mutant that changes one goes through at once.
        for trial in group
            .iter_mut()
            .filter(|trial| !trial.mutation.changed.is_empty())
        {
            let mut rebuild = Rebuild::new(&self.compiler, &self.expansions.survey)?;
            trial
                .left_to_plain_edit
                .extend(&self.expansions.using_products);
            for &holder in &self.holders {
                if !self.is_settled(trial) {
                    self.screen(holder, std::slice::from_mut(trial))?;
                    self.try_user(holder, trial, &mut rebuild)?;
                }
            }
            self.run_remaining(trial)?;
            end_if(trial, true);
        }
        for &holder in &self.holders {
            self.screen(holder, group)?;
            for trial in group.iter_mut().filter(|trial| !trial.has_ended) {
                if trial.mutation.changed.contains(&holder) && !self.is_settled(trial) {
                    let mut rebuild = Rebuild::new(&self.compiler, &self.expansions.survey)?;
                    self.try_user(holder, trial, &mut rebuild)?;
                }
                end_if(trial, self.is_settled(trial));
            }
        }
        for trial in group.iter_mut().filter(|trial| !trial.has_ended) {
            self.run_remaining(trial)?;
            end_if(trial, true);
        }
        Ok(())
    }

    fn is_settled(&self, trial: &Trial) -> bool {
        trial.obstacle.is_some() || self.stops_at_first_kill && trial.has_failure()
    }

    /// Notes in each open trial whether its mutant changes an expansion of this user.
    fn screen(&self, user: usize, group: &mut [Trial]) -> Result<(), Error> {
        let Some(unchanged) = &self.expansions.survey.users[user] else {
            return Ok(());
        };
        let mut open = Vec::from_iter(
            group
                .iter_mut()
                .filter(|trial| !trial.has_ended && !trial.is_recalled),
        );
        open.retain_mut(|trial| trial.users.remove(&user));
        let switches = Vec::from_iter(open.iter().map(|trial| trial.switch));
        let effects = if !self.screens || !unchanged.is_comparable || unchanged.has_side_effects {
            vec![Effect::Changes; open.len()]
        } else if self.shares_compiler {
            self.compiler.screen(user, unchanged, &switches)?
        } else {
            vec![Effect::Unknown; open.len()]
        };
        let own = &self.expansions.users.all[user];
        for (trial, effect) in open.into_iter().zip(effects) {
            let alone = || Rebuild::new(&self.compiler, &self.expansions.survey);
            if effect == Effect::Changes
                || effect == Effect::Unknown && alone()?.changes(user, &mut trial.mutation)?
            {
                trial.mutation.changed.insert(user);
                if own.runs_while_building {
                    trial.obstacle = Some("a build script or another proc macro expands them");
                } else if own.is_product() && unchanged.may_hold_doctest {
                    trial.obstacle = Some("what they expand to may hold doctests");
                }
            }
            if trial.mutation.has_side_effects || unchanged.has_side_effects {
                trial.obstacle = Some(SIDE_EFFECTS);
            }
        }
        Ok(())
    }

    /// Builds a user and its libraries with the mutant as far as they differ, and runs its tests.
    fn try_user(&self, user: usize, trial: &mut Trial, rebuild: &mut Rebuild) -> Result<(), Error> {
        let (survey, tests) = (&self.expansions.survey, &self.expansions.survey.tests[user]);
        let Some(outcome) = self.build(user, rebuild, &mut trial.mutation)? else {
            return Ok(());
        };
        let mut rebuilt = rebuild
            .rebuilt
            .iter()
            .filter_map(|&part| survey.users[part].as_ref());
        let with_libraries = trial
            .mutation
            .changed
            .iter()
            .any(|&part| part != user && self.expansions.users.all[part].is_product());
        let control = || self.control(user, with_libraries);
        if trial.mutation.has_side_effects {
            trial.obstacle = Some(SIDE_EFFECTS);
        } else if rebuilt.any(|part| part.files.contains(&trial.file)) {
            trial.obstacle = Some("a user of the macro compiles their file too");
        } else if outcome != Outcome::Passed && control()?.is_none() {
            trial.obstacle = Some("a user of the macro builds only under cargo");
        } else if outcome != Outcome::Passed || !self.pool.tests[tests[0].0 as usize].0.runs() {
            trial
                .left_to_plain_edit
                .retain(|test| !tests.contains(test));
            trial.record(tests.iter().map(|&test| (test, outcome)));
        } else {
            let mut runnable = tests.clone();
            runnable.retain(|test| !trial.left_to_plain_edit.contains(test));
            if runnable.is_empty() {
                return Ok(());
            }
            let mut tester = Tester {
                pool: self.pool,
                slots: self.expansions.slots,
                switch: trial.switch,
                program: &rebuild.program(user),
                control: Some(&control),
                activities: &mut trial.activities,
            };
            let shared = self
                .shared
                .get(&user)
                .filter(|_| runnable.len() == tests.len());
            let outcomes = tester.run_all(&runnable, shared, self.stops_at_first_kill)?;
            trial.record(outcomes);
        }
        trial.run_added_tests(
            tests,
            &rebuild.program(user),
            self.pool,
            self.expansions.slots,
        )
    }

    /// Builds a user that holds tests. Returns `Passed` if it compiles, or fails to as a test of it
    /// demands. `None` if cargo's build of it stays as it is.
    fn build(
        &self,
        user: usize,
        rebuild: &mut Rebuild,
        mutation: &mut Mutation,
    ) -> Result<Option<Outcome>, Error> {
        let outcome = rebuild.prepare(user, mutation)?;
        if outcome != Outcome::Passed {
            return Ok(Some(outcome));
        } else if !rebuild.is_outdated(user, mutation) {
            return Ok(None);
        }
        let test = self.expansions.survey.tests[user][0];
        let is_doctest = self.expansions.users.all[user].call.input.is_some();
        Ok(Some(
            match self.pool.tests[test.0 as usize].0.binary.harness {
                Harness::Compiler { should_fail: true } => {
                    match rebuild.build(user, Goal::Build, mutation)? {
                        Outcome::Passed => Outcome::Failed,
                        Outcome::Failed => Outcome::Passed,
                        stopped => stopped,
                    }
                }
                Harness::Compiler { .. } if is_doctest => {
                    rebuild.build(user, Goal::Check, mutation)?
                }
                _ => rebuild.build(user, Goal::Build, mutation)?,
            },
        ))
    }

    /// The program of a user that is built as for a mutant, but with none. `None` if that fails, so
    /// that a failure with a mutant says nothing.
    fn control(&self, user: usize, with_libraries: bool) -> Result<Option<PathBuf>, Error> {
        let lock = self.controls[user][usize::from(with_libraries)].lock();
        let mut known = lock.unwrap_or_else(PoisonError::into_inner);
        if known.is_none() {
            let mut rebuild = Rebuild::new(&self.compiler, &self.expansions.survey)?;
            let mut mutation = Mutation::default();
            mutation.changed.insert(user);
            if with_libraries {
                mutation.changed = self.expansions.users.built_for(user);
            }
            let passes = self.build(user, &mut rebuild, &mut mutation)? == Some(Outcome::Passed);
            let program = rebuild.program(user);
            *known = Some(passes.then(|| (rebuild.into_folder(), program)));
        }
        Ok(known
            .iter()
            .flatten()
            .next()
            .map(|(_, program)| program.clone()))
    }

    /// Runs the tests that reach the mutant at run time and still have no outcome, in cargo's
    /// binaries. All others pass, as nothing that they run has changed.
    fn run_remaining(&self, trial: &mut Trial) -> Result<(), Error> {
        let mut remaining = Vec::from_iter(self.pool.passing().filter(|(test, ..)| {
            !trial.outcomes.contains_key(test) && !trial.left_to_plain_edit.contains(test)
        }));
        remaining.sort_by_key(|(test, ..)| self.expansions.is_compiling(*test));
        for (id, test, baseline) in remaining {
            if self.is_settled(trial) {
                break;
            } else if baseline.reaches(&trial.switch) {
                let mut tester = Tester {
                    pool: self.pool,
                    slots: self.expansions.slots,
                    switch: trial.switch,
                    program: &test.binary.path,
                    control: None,
                    activities: &mut trial.activities,
                };
                let outcomes = tester.run_all(&[id], None, true)?;
                trial.record(outcomes);
            } else if trial.in_doubt.contains(&id) {
                trial.outcomes.insert(id, Outcome::Passed);
            }
        }
        Ok(())
    }
}
