//! Runs the rows of one request, and makes sure of each kill.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use lab_model::{MutantId, Outcome, Progress};
use lab_mutant_generator::Switch;
use lab_process::Activity;
use lab_producer::isolation::{KillCheck, TimeLimit, confirm_kill};
use lab_producer::{Error, Shortcut};
use lab_runtime::layout::Header;
use rayon::prelude::*;
use tracing::info;

use super::request::PairRequest;
use super::rows::Row;
use crate::build::Builder;
use crate::matrix::obstacle::Obstacle;
use crate::run::result::{Certainty, PairResult, is_failure};
use crate::run::runner::Runner;
use crate::run::runner_cache::{Lease, RunnerCache};
use crate::session::Shape;

/// How often a batch is repeated on the mutants killed by a test that reads a clock or random numbers.
const BATCH_REPEATS: usize = 4;

/// The state that all threads share while they run a set of tests on a set of mutants.
pub(super) struct Job<'a> {
    request: &'a PairRequest<'a>,
    /// The tests with their mutants, in the order in which they run. A test's position is its rank.
    rows: &'a [Row<'a>],
    runners: RunnerCache<'a>,
    progress: &'a dyn Progress,
    looks_for_cycles: bool,
    /// For each mutant, the lowest rank so far of a test that fails on it.
    killers: Vec<AtomicUsize>,
    obstacles: Mutex<BTreeSet<Obstacle>>,
}

/// How long a run on a mutant may go on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RunLength {
    /// The run is stopped as soon as it is suspected of being endless.
    Brief,
    /// The run may make any number of calls and iterations, and is stopped only once it
    /// is a timeout.
    Deciding,
}

impl<'a> Job<'a> {
    pub fn new(builder: &'a Builder, request: &'a PairRequest, rows: &'a [Row<'a>]) -> Self {
        let shape = Shape::of_switches(request.slots);
        Self {
            runners: RunnerCache::new(builder, request.isolation, shape),
            killers: request.keys.iter().map(|_| usize::MAX.into()).collect(),
            looks_for_cycles: builder.context.takes(Shortcut::Cycles),
            progress: builder.progress,
            obstacles: Mutex::default(),
            request,
            rows,
        }
    }

    /// Runs each test on the mutants for which it has no result. A test that turns out to be flaky
    /// loses its kills, and runs on those mutants again with more repeats.
    pub fn run(&self) -> Result<(), Error> {
        loop {
            let were_flaky = Vec::from_iter(self.rows.iter().map(|row| row.is_flaky.load(Relaxed)));
            self.find_killers();
            self.run_pending()?;
            self.decide_timeouts()?;
            let mut is_done = true;
            for (row, was_flaky) in self.rows.iter().zip(were_flaky) {
                if row.is_flaky.load(Relaxed) && !was_flaky {
                    row.results().retain(|_, (outcome, _)| !outcome.is_kill());
                    self.request.history.mark_flaky(row.test);
                    is_done = false;
                }
            }
            if is_done {
                return Ok(());
            }
        }
    }

    pub fn has_killer(&self, mutant: MutantId) -> bool {
        self.killers[mutant.0 as usize].load(Relaxed) != usize::MAX
    }

    /// Whether the result of the test with this rank on a mutant is wanted. It is not if only first
    /// kills are, and an earlier test has one.
    pub fn is_needed(&self, rank: usize, mutant: MutantId) -> bool {
        !self.request.stops_at_first_kill || rank <= self.killers[mutant.0 as usize].load(Relaxed)
    }

    pub fn into_obstacles(self) -> BTreeSet<Obstacle> {
        let obstacles = self.obstacles.into_inner();
        obstacles.unwrap_or_else(PoisonError::into_inner)
    }

    fn find_killers(&self) {
        for killer in &self.killers {
            killer.store(usize::MAX, Relaxed);
        }
        for (rank, row) in self.rows.iter().enumerate() {
            for (mutant, (outcome, _)) in row.results().iter() {
                if is_failure(*outcome) {
                    self.killers[mutant.0 as usize].fetch_min(rank, Relaxed);
                }
            }
        }
    }

    fn run_pending(&self) -> Result<(), Error> {
        let pending = Vec::from_iter(self.rows.iter().map(Row::pending));
        let rows = self.rows.iter().zip(&pending);
        let cost = |(row, mutants): (&Row, &Vec<_>)| row.cost() * mutants.len() as u64;
        let work = rows.clone().map(cost);
        if !self.request.switches.is_empty() {
            self.progress.phase(self.request.phase, Some(work.sum()));
        }
        let parts = rows.enumerate().flat_map(|(rank, (row, mutants))| {
            let parts = mutants.chunks(row.part_size());
            parts.map(move |part| (rank, part))
        });
        parts.par_bridge().try_for_each(|(rank, part)| {
            let cost = self.rows[rank].cost();
            let mut done = 0;
            self.run_part(rank, part, RunLength::Brief, &mut || {
                done += 1;
                self.progress.advance(cost);
            })?;
            self.progress.advance(cost * (part.len() as u64 - done));
            Ok(())
        })
    }

    /// Repeats the runs that were stopped early with their full time, for each mutant the cheapest
    /// test first, until one is endless. The mutant's other stopped runs then count as endless too.
    fn decide_timeouts(&self) -> Result<(), Error> {
        let mut timeouts: BTreeMap<MutantId, (Switch, Vec<_>)> = BTreeMap::new();
        for (rank, row) in self.rows.iter().enumerate() {
            let results = row.results();
            for (mutant, switch) in &row.mutants {
                if let Some(&(Outcome::Timeout, certainty)) = results.get(mutant) {
                    let (_, runs) = timeouts.entry(*mutant).or_insert((*switch, Vec::new()));
                    runs.push((row.baseline.trace.steps, row.id, rank, certainty));
                }
            }
        }
        timeouts.retain(|mutant, (_, runs)| {
            runs.sort_by_key(|&(steps, test, ..)| (steps, test));
            let is_settled = self.request.stops_at_first_kill && self.has_killer(*mutant);
            !is_settled && runs[0].3 == Certainty::MayBeSlow
        });
        if timeouts.is_empty() {
            return Ok(());
        }
        let count = timeouts.len() as u64;
        let phase = "telling slow mutants from endless ones";
        self.progress.phase(phase, Some(count));
        let suspects = timeouts.iter().par_bridge();
        suspects.try_for_each(|(mutant, (switch, runs))| {
            for &(_, _, rank, certainty) in runs {
                if certainty == Certainty::MayBeSlow {
                    self.run_part(rank, &[(*mutant, *switch)], RunLength::Deciding, &mut || {})?;
                }
                if self.rows[rank].results()[mutant] == (Outcome::Timeout, Certainty::Certain) {
                    break;
                }
            }
            self.progress.advance(1);
            Ok(())
        })
    }

    /// Runs the test of one row on some of its mutants: in a batch where it can, and else in forks.
    fn run_part(
        &self,
        rank: usize,
        part: &[(MutantId, Switch)],
        length: RunLength,
        on_result: &mut dyn FnMut(),
    ) -> Result<(), Error> {
        let row = &self.rows[rank];
        let mut pending = part.to_vec();
        pending.retain(|(mutant, _)| self.is_needed(rank, *mutant));
        if pending.is_empty() {
            return Ok(());
        }
        let (mut runner, mut varied) = (self.lease(row, length)?, Vec::new());
        if row.baseline.rewinds && !row.is_flaky.load(Relaxed) {
            let results = run_batch(&mut runner, row, &pending, length, &mut varied)?;
            let mut finished = Vec::new();
            for (pair, result) in std::mem::take(&mut pending).into_iter().zip(results) {
                match result {
                    Some(result) => finished.push((pair.0, result)),
                    None => pending.push(pair),
                }
            }
            self.record(rank, &finished, length);
            for _ in finished {
                on_result();
            }
        }
        let _folder = (!pending.is_empty()).then(|| row.folder_lock.lock());
        for (mutant, switch) in pending {
            if self.is_needed(rank, mutant) {
                let result = self.run_fork(&mut runner, row, (mutant, switch), length)?;
                if result.outcome == Outcome::Passed && varied.contains(&mutant) {
                    self.note_flaky(row);
                }
                self.record(rank, &[(mutant, result)], length);
                on_result();
            }
        }
        // A mutant may read a variable that the unchanged code does not.
        let (resolver, variables) = (self.request.resolver, runner.session.variables());
        let inputs = resolver.resolve(&Activity::default(), variables);
        self.request.history.add_inputs(row.test, &inputs);
        Ok(())
    }

    fn lease(&self, row: &'a Row, length: RunLength) -> Result<Lease<'a, '_>, Error> {
        let runner = self.runners.lease(row.test, row.baseline.setup.clone())?;
        if length == RunLength::Brief {
            runner.session.set(Header::Budget, row.baseline.budget());
        }
        if self.looks_for_cycles {
            let steps = row.baseline.steps_before_cycle_check();
            runner.session.set(Header::Patience, steps);
        }
        Ok(runner)
    }

    /// Runs a test on one mutant in a forked process, and repeats a kill that may be due to chance.
    fn run_fork(
        &self,
        runner: &mut Runner,
        row: &Row,
        (mutant, switch): (MutantId, Switch),
        length: RunLength,
    ) -> Result<PairResult, Error> {
        let (baseline, mut limit) = (row.baseline, time_limit(row, length));
        let run = runner.run_mutant(switch, limit)?;
        let mut result = PairResult::new(run.outcome, runner.session.trace());
        let resolver = self.request.resolver;
        let inputs = resolver.resolve(&run.activity, Some(Vec::new()));
        self.request.history.add_inputs(row.test, &inputs);
        if let Some(obstacle) = Obstacle::of_run(mutant, row.test, &run, self.request.isolation) {
            self.note_obstacle(obstacle);
        }
        if run.outcome == Outcome::Passed && run.caps.stack {
            result.certainty = Certainty::MayOverflow;
        }
        let is_flaky = row.is_flaky.load(Relaxed);
        let needs_control = inputs.has_side_effects || !run.activity.programs.is_empty();
        let needs_repeats = match run.outcome {
            // The deciding run is already the repeat of a timeout.
            Outcome::Timeout => {
                length == RunLength::Deciding && (is_flaky || run.activity.communicated)
            }
            outcome => outcome.is_kill() && (needs_control || !baseline.is_deterministic),
        };
        if !needs_repeats {
            return Ok(result);
        }
        if run.outcome == Outcome::Timeout {
            limit = TimeLimit::brief(baseline.time);
        }
        let check = confirm_kill(baseline.time, is_flaky, needs_control, |is_mutated| {
            let run = if is_mutated {
                runner.run_mutant(switch, limit)
            } else {
                runner.run_unchanged(TimeLimit::patient(baseline.time), false)
            };
            run.map(|run| run.outcome)
        })?;
        match check {
            KillCheck::Confirmed => {}
            KillCheck::Passed => {
                self.note_flaky(row);
                result = PairResult::new(Outcome::Passed, result.trace);
            }
            KillCheck::Inconclusive => {
                self.note_obstacle(Obstacle::broken_test(mutant, row.test));
                result = PairResult::new(Outcome::Unmeasured, result.trace);
            }
        }
        Ok(result)
    }

    fn record(&self, rank: usize, runs: &[(MutantId, PairResult)], length: RunLength) {
        let (row, mut kept) = (&self.rows[rank], Vec::new());
        let mut results = row.results();
        for &(mutant, mut result) in runs {
            if length == RunLength::Deciding && result.certainty == Certainty::MayBeSlow {
                result.certainty = Certainty::Certain;
            }
            if is_failure(result.outcome) {
                self.killers[mutant.0 as usize].fetch_min(rank, Relaxed);
            }
            results.insert(mutant, (result.outcome, result.certainty));
            if result.outcome != Outcome::Unmeasured {
                kept.push((self.request.keys[mutant.0 as usize], result));
            }
        }
        self.request.history.record(row.test, &kept);
    }

    fn note_flaky(&self, row: &Row) {
        if !row.is_flaky.swap(true, Relaxed) {
            info!(test = row.test.name, "a test turns out to be flaky");
            self.request.history.mark_flaky(row.test);
        }
    }

    fn note_obstacle(&self, obstacle: Obstacle) {
        let lock = self.obstacles.lock();
        let mut obstacles = lock.unwrap_or_else(PoisonError::into_inner);
        obstacles.insert(obstacle);
    }
}

/// Runs a test on these mutants in one process, whose memory is reset after each. A mutant has no
/// result if it needs its own process, or if its kill did not repeat, which adds it to `varied`.
fn run_batch(
    runner: &mut Runner,
    row: &Row,
    pairs: &[(MutantId, Switch)],
    length: RunLength,
    varied: &mut Vec<MutantId>,
) -> Result<Vec<Option<PairResult>>, Error> {
    let switches = Vec::from_iter(pairs.iter().map(|(_, switch)| *switch));
    let mut results = runner.run_batch(&switches, time_limit(row, length))?;
    if row.baseline.is_deterministic {
        return Ok(results);
    }
    for _ in 0..BATCH_REPEATS {
        let is_kill =
            |result: PairResult| result.outcome.is_kill() && result.certainty == Certainty::Certain;
        let kills = (0..results.len()).filter(|&index| results[index].is_some_and(is_kill));
        let kills = Vec::from_iter(kills);
        let killed = Vec::from_iter(kills.iter().map(|&index| switches[index]));
        let repeated = runner.run_batch(&killed, time_limit(row, length))?;
        for (index, again) in kills.into_iter().zip(repeated) {
            if !again.is_some_and(|result| result.outcome.is_kill()) {
                results[index] = None;
                varied.push(pairs[index].0);
            }
        }
    }
    Ok(results)
}

fn time_limit(row: &Row, length: RunLength) -> TimeLimit {
    match length {
        RunLength::Brief => TimeLimit::brief(row.baseline.time),
        RunLength::Deciding => TimeLimit::deciding(row.baseline.time),
    }
}
