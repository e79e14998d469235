//! Tests the mutants that run inside a proc macro, by building only the users that they change.

mod reach;
mod rebuild;
mod tester;
mod trial;
mod trials;

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{KillMatrix, MutantId, TestId};
use lab_mutant_generator::Switch;
use lab_producer::{Error, Shortcut};
use rayon::prelude::*;

pub(super) use self::reach::Expansions;
use self::trial::Trial;
use self::trials::Trials;
use crate::build::Builder;
use crate::matrix::live::Live;
use crate::matrix::pairs::MutantOutcomes;
use crate::matrix::rebuild::plan::{RebuildCause, RebuildPlan};
use crate::reuse::{EditOutcomes, EditQuestion, History};
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;
use crate::run::result::is_failure;
use crate::run::test_inputs::InputResolver;

/// The most mutants that one thread screens together. More would delay their results.
const MOST_IN_GROUP: usize = 128;

/// The pass over a kill matrix that adds what mutants do while the tests are compiled.
pub(super) struct ExpansionPass<'a> {
    pub builder: &'a Builder<'a>,
    pub pool: &'a Pool<Baseline>,
    pub expansions: &'a Expansions,
    pub history: &'a History,
    pub live: &'a Live<'a>,
    pub resolver: &'a InputResolver<'a>,
    pub stops_at_first_kill: bool,
}

impl ExpansionPass<'_> {
    /// Corrects the cells of these mutants, which an expansion reaches. What the users'
    /// builds cannot show goes into the `plan` of plain edits.
    pub fn run(
        &self,
        matrix: &mut KillMatrix,
        switches: &[(MutantId, Switch)],
        plan: &mut RebuildPlan,
    ) -> Result<(), Error> {
        for (id, test, baseline) in self.pool.passing() {
            // The others were checked when their pairs ran.
            if self.expansions.is_compiling(id) {
                let inputs = self.resolver.resolve(&baseline.activity, None);
                self.history.revalidate(test, baseline, &inputs);
            }
        }
        let (mut open, mut settled) = (Vec::new(), Vec::new());
        for &(id, switch) in switches {
            if plan.rebuilds_for_all_tests(id) {
                continue;
            }
            let trial = self.begin(matrix, id, switch);
            if self.builder.cargo.selection.no_rebuild {
                for &test in &trial.in_doubt {
                    let is_credited = trial.credited.contains(&test);
                    plan.add(
                        id,
                        RebuildCause::Expansion,
                        Some(test),
                        is_credited.then_some(test),
                    );
                }
            } else if !self.pool.isolation.can_allow_writes() {
                plan.add(id, RebuildCause::CompileTime, None, trial.credited);
            } else if self.stops_at_first_kill && trial.has_failure() {
                tell(self.live, &trial);
                settled.push(trial);
            } else {
                open.push(trial);
            }
        }
        self.run_trials(matrix, plan, &mut open)?;
        settled.append(&mut open);
        let ids = BTreeSet::from_iter(settled.iter().map(|trial| trial.id));
        matrix.cells.retain(|cell| !ids.contains(&cell.mutant));
        for trial in settled {
            self.conclude(trial, matrix, plan);
        }
        matrix.cells.sort();
        Ok(())
    }

    /// Starts on a mutant with the outcomes behind its switch that no expansion can have changed.
    fn begin(&self, matrix: &KillMatrix, id: MutantId, switch: Switch) -> Trial {
        let mut files = self.builder.sources.files.iter();
        let file = files.find(|file| file.name == matrix.mutants[id.0 as usize].file);
        let path = file.map(|file| file.path.clone()).unwrap_or_default();
        let mut trial = Trial::new(id, switch, path, self.expansions, self.pool);
        let cells = matrix.cells_of(id).iter();
        let trusted = cells.filter(|cell| !trial.in_doubt.contains(&cell.test));
        trial.outcomes = trusted.map(|cell| (cell.test, cell.outcome)).collect();
        trial
    }

    /// Finds the outcomes of the `open` trials, from earlier runs or else by building the users.
    fn run_trials(
        &self,
        matrix: &KillMatrix,
        plan: &RebuildPlan,
        open: &mut [Trial],
    ) -> Result<(), Error> {
        if open.is_empty() {
            return Ok(());
        }
        let (progress, pool, history) = (self.builder.progress, self.pool, self.history);
        let (resolver, live, stops_at_first_kill) =
            (self.resolver, self.live, self.stops_at_first_kill);
        let test = |id: &TestId| &pool.tests[id.0 as usize].0;
        let in_doubt = |trial: &Trial| (trial.id, Vec::from_iter(trial.in_doubt.iter().map(test)));
        let in_doubt = BTreeMap::from_iter(open.iter().map(in_doubt));
        let question = |id: MutantId| EditQuestion {
            mutant: &matrix.mutants[id.0 as usize],
            tests: &in_doubt[&id],
            runs_whole_binaries: false,
            stops_at_first_kill,
        };
        let mut recalled = BTreeMap::new();
        for trial in open.iter_mut() {
            let earlier = history.recall_plain_edit(self.builder, &question(trial.id));
            let known = &earlier.known.outcomes;
            let has_failure = known.values().copied().any(is_failure);
            if known.len() == trial.in_doubt.len() || stops_at_first_kill && has_failure {
                let with_outcome = |id: &TestId| Some((*id, *known.get(&test(id).name)?));
                trial
                    .outcomes
                    .extend(trial.in_doubt.iter().filter_map(with_outcome));
                trial.is_recalled = true;
            }
            recalled.insert(trial.id, earlier);
        }
        let on_end = |trial: &Trial| {
            tell(live, trial);
            progress.advance(1);
            if trial.needs_plain_edit() || trial.is_recalled || trial.adds_tests {
                return;
            }
            let (mut found, mut inputs) = (EditOutcomes::default(), BTreeMap::new());
            // A stored pass would stand in for the plain edit, which may still show a kill.
            let is_planned = plan.mutants.contains_key(&trial.id);
            for (id, outcome) in trial
                .outcomes
                .iter()
                .filter(|(_, end)| end.is_kill() || !is_planned)
            {
                let activity = trial.activities.get(id).cloned().unwrap_or_default();
                found.outcomes.insert(test(id).name.clone(), *outcome);
                inputs.insert(
                    test(id).name.clone(),
                    resolver.resolve(&activity, Some(Vec::new())),
                );
            }
            history.record_plain_edit(&question(trial.id), &recalled[&trial.id], &found, &inputs);
        };
        progress.phase(
            "rebuilding the users of proc macros",
            Some(open.len() as u64),
        );
        let screens = self.builder.context.takes(Shortcut::Screening);
        let trials = Trials::new(
            self.builder,
            pool,
            self.expansions,
            screens,
            self.stops_at_first_kill,
        );
        // Neighbours in the source mostly reach the same users.
        let size = open.len().div_ceil(2 * rayon::current_num_threads());
        let groups = open.chunks_mut(size.min(MOST_IN_GROUP)).par_bridge();
        groups.try_for_each(|group| trials.run(group, &on_end))?;
        let causes = BTreeSet::from_iter(open.iter().filter_map(|trial| trial.obstacle));
        for cause in causes {
            progress.remark(&format!(
                "some mutants of a proc macro take a whole build each, as {cause}"
            ));
        }
        Ok(())
    }

    fn conclude(&self, trial: Trial, matrix: &mut KillMatrix, plan: &mut RebuildPlan) {
        let mutant = trial.id;
        if trial.obstacle.is_some() {
            plan.add(
                mutant,
                RebuildCause::CompileTime,
                None,
                trial.credited.clone(),
            );
        }
        for &test in &trial.left_to_plain_edit {
            let may_reach = trial.credited.contains(&test).then_some(test);
            plan.add(mutant, RebuildCause::Product, Some(test), may_reach);
        }
        matrix.cells.extend(trial.cells());
    }
}

/// Passes on the result of a trial, unless the mutant's plain edit may still change it.
fn tell(live: &Live, trial: &Trial) {
    if !trial.needs_plain_edit() {
        let outcomes = MutantOutcomes {
            cells: trial.cells(),
            ..MutantOutcomes::default()
        };
        live.tell_with_expansions(trial.id, &outcomes);
    }
}
