//! Works off the pairs of one request, and tells of each mutant once its tests have run.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use lab_model::{MutantId, Outcome, Progress, Silent};
use lab_process::Activity;
use lab_producer::isolation::{Queue, uncrowded};
use lab_producer::{Error, Shortcut};
use lab_runtime::layout::Header;
use tracing::info;

use super::branching::Branching;
use super::request::{MutantOutcomes, PairOutcomes, PairRequest, RUNNING_MUTANTS};
use super::rows::{self, Row};
use super::table::Table;
use super::tasks::{self, Task};
use super::trial::{RunLength, Trial};
use super::verdict::Verdict;
use crate::build::Builder;
use crate::matrix::obstacle::Obstacle;
use crate::run::result::{Certainty, PairResult};
use crate::run::runner_cache::RunnerCache;
use crate::session::Shape;

/// Hears what the tests make of a mutant, as soon as that is known. It may hear of a kill again with
/// other cells, and hears `None` if the kill is withdrawn. A mutant on which all tests pass stays so.
pub(crate) type Listener<'a> = &'a (dyn Fn(MutantId, Option<MutantOutcomes>) + Sync);

/// The runs of a set of tests on a set of mutants, except where the result of an earlier run holds.
pub(crate) struct Job<'a> {
    request: PairRequest<'a>,
    table: Table<'a>,
    runners: RunnerCache<'a>,
    progress: &'a dyn Progress,
    listener: Listener<'a>,
    looks_for_cycles: bool,
    branching: Branching,
    obstacles: Mutex<BTreeSet<Obstacle>>,
}

impl<'a> Job<'a> {
    pub fn new(builder: &'a Builder, request: PairRequest<'a>, listener: Listener<'a>) -> Self {
        let mut rows = rows::plan(builder, &request);
        if request.stops_at_first_kill {
            rows.sort_by_key(Row::price);
        } else {
            rows.sort_by_key(|row| Reverse(row.baseline.cost));
        }
        let settled = || -> usize { rows.iter().map(|row| row.state().results.len()).sum() };
        let kept = settled();
        if builder.context.takes(Shortcut::Infection) {
            for row in &rows {
                row.pass_uninfected(&request);
            }
        }
        let all: usize = rows.iter().map(|row| row.mutants.len()).sum();
        let uninfected = settled() - kept;
        info!(pairs = all, reused = kept, uninfected, "{}", request.phase);
        let is_shown = request.phase == RUNNING_MUTANTS && !request.switches.is_empty();
        let progress = if is_shown { builder.progress } else { &Silent };
        if kept > 0 {
            progress.remark(&format!(
                "{kept} of {all} pairs are kept from the last run; `--no-shortcut reuse` runs them again"
            ));
        }
        if is_shown {
            request.history.tell_losses(progress);
        }
        let shape = Shape::of_switches(request.slots);
        Self {
            table: Table::new(rows, &request.switches, request.stops_at_first_kill),
            runners: RunnerCache::new(builder, request.isolation, shape),
            looks_for_cycles: builder.context.takes(Shortcut::Cycles),
            branching: Branching::new(builder.context.takes(Shortcut::Branching)),
            obstacles: Mutex::default(),
            progress,
            request,
            listener,
        }
    }

    /// Runs each test on the mutants for which it has no result. A test that turns out to vary
    /// loses its kills, and runs on those mutants again with more care.
    pub fn run(self) -> Result<PairOutcomes, Error> {
        let rows = &self.table.rows;
        let doubts = |row: &Row| {
            let state = row.state();
            let trust = [state.is_flaky, state.is_doubted, state.minds_crowds];
            (trust, state.uncrowded.len())
        };
        loop {
            let before = Vec::from_iter(rows.iter().map(doubts));
            self.run_pending()?;
            let mut mutants = self.table.columns.keys();
            let is_complete = mutants.all(|mutant| self.table.is_complete(*mutant));
            if is_complete && rows.iter().map(doubts).eq(before.iter().copied()) {
                break;
            }
            for (row, (trust, _)) in rows.iter().zip(before) {
                if doubts(row).0 != trust {
                    self.withdraw_kills(row);
                }
            }
        }
        self.branching.log();
        let mut outcomes = self.table.outcomes();
        let obstacles = self.obstacles.into_inner();
        outcomes.obstacles = obstacles.unwrap_or_else(PoisonError::into_inner);
        Ok(outcomes)
    }

    fn run_pending(&self) -> Result<(), Error> {
        let (table, stops_at_first_kill) = (&self.table, self.request.stops_at_first_kill);
        let mut tasks = tasks::order(&table.rows, &table.columns, stops_at_first_kill);
        let work = tasks.iter().map(|task| match task {
            Task::Run { row, mutants, .. } => self.work_of(*row, mutants.len()),
            Task::Decide(_) => 0,
        });
        self.progress.phase(self.request.phase, Some(work.sum()));
        let complete = table.start_pass();
        for &mutant in table.columns.keys().filter(|id| table.is_killed(**id)) {
            (self.listener)(mutant, Some(table.outcomes_of(mutant)));
        }
        let decisions = complete.into_iter().filter_map(|id| self.conclude(id));
        tasks.splice(..0, decisions);
        Queue::work_off(tasks, |task, queue| match task {
            Task::Run { rank, row, mutants } => self.run_part(rank, row, mutants, queue),
            Task::Decide(mutant) => self.decide(mutant),
        })
    }

    /// Tells of a mutant on which all tests have run, or returns the task that it still needs.
    fn conclude(&self, mutant: MutantId) -> Option<Task> {
        if !self.table.suspected_runs(mutant).is_empty() {
            return Some(Task::Decide(mutant));
        }
        self.tell_if_complete(mutant);
        None
    }

    fn tell_if_complete(&self, mutant: MutantId) {
        if self.table.is_complete(mutant) {
            (self.listener)(mutant, Some(self.table.outcomes_of(mutant)));
        }
    }

    /// Repeats a mutant's runs that were stopped early with their full time, the cheapest test first,
    /// until one is endless. The mutant's other stopped runs then count as endless too.
    fn decide(&self, mutant: MutantId) -> Result<(), Error> {
        info!(
            mutant = mutant.0,
            "telling a slow mutant from an endless one"
        );
        for (rank, row) in self.table.suspected_runs(mutant) {
            let result = || self.table.rows[row].result(mutant);
            if result() == Some((Outcome::Timeout, Certainty::MayBeSlow)) {
                self.run_mutants(rank, row, vec![mutant], RunLength::Deciding, &mut |_| {})?;
            }
            if result().is_none_or(|result| result == (Outcome::Timeout, Certainty::Certain)) {
                break;
            }
        }
        self.tell_if_complete(mutant);
        Ok(())
    }

    fn run_part(
        &self,
        rank: usize,
        row: usize,
        mutants: Vec<MutantId>,
        queue: &Queue<Task>,
    ) -> Result<(), Error> {
        let rest = self.run_mutants(rank, row, mutants, RunLength::Brief, &mut |mutant| {
            self.progress.advance(self.work_of(row, 1));
            if self.table.finish_pair(mutant)
                && let Some(task) = self.conclude(mutant)
            {
                queue.push_front(task);
            }
        })?;
        for mutants in rest.into_iter().rev().map(|mutant| vec![mutant]) {
            queue.push_front(Task::Run { rank, row, mutants });
        }
        Ok(())
    }

    /// Runs the test of one row on some mutants: in a batch where it can, and else in forks. It stops
    /// after a run that waited, and returns the mutants that are left, so that their runs can overlap.
    fn run_mutants(
        &self,
        rank: usize,
        number: usize,
        mut mutants: Vec<MutantId>,
        length: RunLength,
        on_done: &mut dyn FnMut(MutantId),
    ) -> Result<Vec<MutantId>, Error> {
        let (table, row) = (&self.table, &self.table.rows[number]);
        for mutant in mutants.extract_if(.., |mutant| !table.is_needed(rank, *mutant)) {
            on_done(mutant);
        }
        let Some(first) = mutants.first() else {
            return Ok(mutants);
        };
        let needs_calm = row.state().uncrowded.contains(first);
        let mut runner = length.lease(&self.runners, row)?;
        if self.looks_for_cycles {
            let steps = row.baseline.steps_before_cycle_check();
            runner.session.set(Header::Patience, steps);
        }
        let trial = Trial {
            runners: &self.runners,
            request: &self.request,
            runner: &mut runner,
            branching: &self.branching,
            row,
            length,
        };
        let run = || self.run_trial(trial, rank, mutants, on_done);
        let rest = if needs_calm { uncrowded(run) } else { run() }?;
        // A mutant may read a variable that the unchanged code does not.
        let (resolver, variables) = (self.request.resolver, runner.session.variables());
        let inputs = resolver.resolve(&Activity::default(), variables);
        self.request.history.add_inputs(row.test, &inputs);
        Ok(rest)
    }

    fn run_trial(
        &self,
        mut trial: Trial,
        rank: usize,
        mut mutants: Vec<MutantId>,
        on_done: &mut dyn FnMut(MutantId),
    ) -> Result<Vec<MutantId>, Error> {
        let (table, row, length) = (&self.table, trial.row, trial.length);
        let (switch_of, mut varied) = (|id: &MutantId| table.columns[id].switch, Vec::new());
        if row.is_batched() {
            let (switches, mut positions) = (Vec::from_iter(mutants.iter().map(switch_of)), vec![]);
            let results = trial.run_batch(&switches, &mut positions)?;
            varied.extend(positions.into_iter().map(|position| mutants[position]));
            let mut finished = Vec::new();
            for (mutant, result) in std::mem::take(&mut mutants).into_iter().zip(results) {
                match result {
                    Some(result) => finished.push((mutant, result)),
                    None => mutants.push(mutant),
                }
            }
            self.record(rank, row, &finished, length);
            for (mutant, _) in finished {
                on_done(mutant);
            }
        }
        for (position, &mutant) in mutants.iter().enumerate() {
            if table.is_needed(rank, mutant) {
                trial.runner.process.is_needless = Some(table.needlessness(rank, mutant));
                let verdict = trial.run_fork(mutant, switch_of(&mutant))?;
                trial.runner.process.is_needless = None;
                // A run that has become needless may have been cut short.
                if table.is_needed(rank, mutant) {
                    self.take(
                        verdict,
                        (rank, row, mutant),
                        length,
                        varied.contains(&mutant),
                    );
                }
            }
            on_done(mutant);
            if trial.runner.process.last_pace().waits() && varied.is_empty() {
                return Ok(mutants.split_off(position + 1));
            }
        }
        Ok(Vec::new())
    }

    /// Acts on what came of a pair in a fork. `has_varied` says that its kill in a batch did not repeat.
    fn take(
        &self,
        verdict: Verdict,
        (rank, row, mutant): (usize, &Row, MutantId),
        length: RunLength,
        has_varied: bool,
    ) {
        let result = match verdict {
            Verdict::Measured(result) if !has_varied || result.outcome != Outcome::Passed => result,
            Verdict::Measured(result) | Verdict::Flaky(result) => {
                if !std::mem::replace(&mut row.state().is_flaky, true) {
                    info!(test = row.test.name, "a test turns out to be flaky");
                    self.distrust_kills(row);
                }
                result
            }
            Verdict::Unmeasured(result, obstacle) => {
                let lock = self.obstacles.lock();
                lock.unwrap_or_else(PoisonError::into_inner)
                    .insert(obstacle);
                result
            }
            Verdict::Doubtful(result) => {
                row.state().results.remove(&mutant);
                if !std::mem::replace(&mut row.state().is_doubted, true) {
                    info!(test = row.test.name, "a test varies in a crowd");
                    self.distrust_kills(row);
                }
                let Some(result) = result else { return };
                result
            }
            Verdict::MindsCrowds | Verdict::NeedsCalm => {
                let mut state = row.state();
                state.results.remove(&mutant);
                state.uncrowded.insert(mutant);
                if matches!(verdict, Verdict::MindsCrowds) && !state.minds_crowds {
                    state.minds_crowds = true;
                    drop(state);
                    info!(test = row.test.name, "a test often fails in a crowd");
                    self.distrust_kills(row);
                }
                return;
            }
        };
        self.record(rank, row, &[(mutant, result)], length);
    }

    fn record(&self, rank: usize, row: &Row, runs: &[(MutantId, PairResult)], length: RunLength) {
        let (mut kept, mut killed) = (Vec::new(), Vec::new());
        for &(mutant, mut result) in runs {
            if length == RunLength::Deciding && result.certainty == Certainty::MayBeSlow {
                result.certainty = Certainty::Certain;
            }
            if self.table.insert(rank, row, mutant, result) {
                killed.push(mutant);
            }
            if result.outcome != Outcome::Unmeasured {
                kept.push((self.request.keys[mutant.0 as usize], result));
            }
        }
        self.request.history.record(row.test, &kept);
        for mutant in killed {
            (self.listener)(mutant, Some(self.table.outcomes_of(mutant)));
        }
    }

    /// Takes the kills of a test out of the history and of what has been told, and returns their
    /// mutants. The row keeps them until the pass has ended.
    fn distrust_kills(&self, row: &Row) -> Vec<MutantId> {
        let state = row.state();
        let kills = state.results.iter().filter(|(_, (end, _))| end.is_kill());
        let (killed, is_flaky) = (Vec::from_iter(kills.map(|(id, _)| *id)), state.is_flaky);
        drop(state);
        self.request.history.forget_kills(row.test, is_flaky);
        for &mutant in &killed {
            (self.listener)(mutant, None);
        }
        killed
    }

    fn withdraw_kills(&self, row: &Row) {
        let killed = self.distrust_kills(row);
        let mut state = row.state();
        state.results.retain(|_, (outcome, _)| !outcome.is_kill());
        if state.minds_crowds {
            state.uncrowded.extend(killed);
        }
    }

    /// The size of some runs of a test, in the units of the progress display.
    fn work_of(&self, row: usize, runs: usize) -> u64 {
        self.table.rows[row].baseline.cost.as_micros() as u64 * runs as u64
    }
}
