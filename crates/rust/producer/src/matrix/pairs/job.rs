//! Runs the rows of one request, and makes sure of each kill.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use lab_model::{MutantId, Outcome, Progress};
use lab_mutant_generator::Switch;
use lab_producer::isolation::{KillCheck, TimeLimit, confirm_kill};
use lab_runtime::layout::Header;
use rayon::prelude::*;

use super::rows::Row;
use super::{Obstacle, Request, is_failure};
use crate::build::Builder;
use crate::run::runner::Runner;
use crate::run::runners::{Lease, Runners};
use crate::run::trace::{Certainty, Ran};
use crate::session::Shape;
use lab_producer::{Error, Shortcut};

/// How often a batch is repeated on the mutants that a test with a source of chance has killed.
const BATCH_REPEATS: usize = 4;

pub(super) struct Job<'a> {
    request: &'a Request<'a>,
    /// In the order of running. The position of a row is its place.
    rows: &'a [Row<'a>],
    runners: Runners<'a>,
    progress: &'a dyn Progress,
    looks_for_cycles: bool,
    /// For each mutant, the place of the first row so far whose test fails on it.
    killers: Vec<AtomicUsize>,
    obstacles: Mutex<BTreeSet<Obstacle>>,
}

/// How long a run on a mutant may go on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    /// Until it is suspected of being endless.
    Brief,
    /// Until it counts as endless.
    Deciding,
}

impl<'a> Job<'a> {
    pub fn new(project: &'a Builder, request: &'a Request, rows: &'a [Row<'a>]) -> Self {
        let shape = Shape::of_switches(request.slots);
        Self {
            runners: Runners::new(project, request.isolation, shape),
            killers: request.keys.iter().map(|_| usize::MAX.into()).collect(),
            looks_for_cycles: project.context.takes(Shortcut::Cycles),
            progress: project.progress,
            obstacles: Mutex::default(),
            request,
            rows,
        }
    }

    /// A test that turns out to fail by chance loses its kills, and draws them again.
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

    pub fn is_needed(&self, place: usize, mutant: MutantId) -> bool {
        !self.request.stops_at_first_kill || place <= self.killers[mutant.0 as usize].load(Relaxed)
    }

    pub fn into_obstacles(self) -> BTreeSet<Obstacle> {
        self.obstacles
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn find_killers(&self) {
        for killer in &self.killers {
            killer.store(usize::MAX, Relaxed);
        }
        for (place, row) in self.rows.iter().enumerate() {
            for (mutant, (outcome, _)) in row.results().iter() {
                if is_failure(*outcome) {
                    self.killers[mutant.0 as usize].fetch_min(place, Relaxed);
                }
            }
        }
    }

    fn run_pending(&self) -> Result<(), Error> {
        let pending = Vec::from_iter(self.rows.iter().map(Row::pending));
        let rows = self.rows.iter().zip(&pending);
        let work = rows
            .clone()
            .map(|(row, mutants)| row.cost() * mutants.len() as u64);
        if !self.request.switches.is_empty() {
            self.progress.phase(self.request.phase, Some(work.sum()));
        }
        let parts = rows.enumerate().flat_map(|(place, (row, mutants))| {
            mutants
                .chunks(row.part_size())
                .map(move |part| (place, part))
        });
        parts.par_bridge().try_for_each(|(place, part)| {
            let cost = self.rows[place].cost();
            let mut done = 0;
            self.run_part(place, part, Length::Brief, &mut || {
                done += 1;
                self.progress.advance(cost);
            })?;
            self.progress.advance(cost * (part.len() as u64 - done));
            Ok(())
        })
    }

    /// Gives the suspected runs of each mutant their full time, that of the cheapest test first,
    /// until one is endless. The mutant's other suspected runs then count as endless too.
    fn decide_timeouts(&self) -> Result<(), Error> {
        let mut timeouts: BTreeMap<MutantId, (Switch, Vec<_>)> = BTreeMap::new();
        for (place, row) in self.rows.iter().enumerate() {
            let results = row.results();
            for (mutant, switch) in &row.mutants {
                if let Some(&(Outcome::Timeout, certainty)) = results.get(mutant) {
                    let (_, runs) = timeouts.entry(*mutant).or_insert((*switch, Vec::new()));
                    runs.push((row.baseline.trace.steps, row.id, place, certainty));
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
        self.progress
            .phase("telling slow mutants from endless ones", Some(count));
        timeouts
            .iter()
            .par_bridge()
            .try_for_each(|(mutant, (switch, runs))| {
                for &(_, _, place, certainty) in runs {
                    if certainty == Certainty::MayBeSlow {
                        self.run_part(place, &[(*mutant, *switch)], Length::Deciding, &mut || {})?;
                    }
                    if self.rows[place].results()[mutant] == (Outcome::Timeout, Certainty::Certain)
                    {
                        break;
                    }
                }
                self.progress.advance(1);
                Ok(())
            })
    }

    fn run_part(
        &self,
        place: usize,
        part: &[(MutantId, Switch)],
        length: Length,
        on_result: &mut dyn FnMut(),
    ) -> Result<(), Error> {
        let row = &self.rows[place];
        let mut pending = part.to_vec();
        pending.retain(|(mutant, _)| self.is_needed(place, *mutant));
        if pending.is_empty() {
            return Ok(());
        }
        let (mut runner, mut varied) = (self.lease(row, length)?, Vec::new());
        if row.baseline.rewinds && !row.is_flaky.load(Relaxed) {
            let results = run_batch(&mut runner, row, &pending, length, &mut varied)?;
            let finished = pending.iter().zip(&results);
            let finished =
                Vec::from_iter(finished.filter_map(|(pair, ran)| Some((pair.0, (*ran)?))));
            self.record(place, &finished, length);
            finished.iter().for_each(|_| on_result());
            let mut results = results.iter();
            pending.retain(|_| results.next().is_some_and(Option::is_none));
        }
        let _turn = (!pending.is_empty()).then(|| row.turn.lock());
        for (mutant, switch) in pending {
            if self.is_needed(place, mutant) {
                let ran = self.run_fork(&mut runner, row, (mutant, switch), length)?;
                if ran.outcome == Outcome::Passed && varied.contains(&mutant) {
                    self.note_flaky(row);
                }
                self.record(place, &[(mutant, ran)], length);
                on_result();
            }
        }
        // A mutant may read a variable that the unchanged code does not.
        let footprint = self
            .request
            .places
            .footprint(&Default::default(), runner.session.variables());
        self.request.history.add_footprint(row.test, &footprint);
        Ok(())
    }

    fn lease(&self, row: &'a Row, length: Length) -> Result<Lease<'a, '_>, Error> {
        let runner = self.runners.lease(row.test, row.baseline.setup.clone())?;
        if length == Length::Brief {
            runner.session.set(Header::Budget, row.baseline.budget());
        }
        if self.looks_for_cycles {
            runner
                .session
                .set(Header::Patience, row.baseline.patience());
        }
        Ok(runner)
    }

    /// One pair in a process of its own, repeated where a kill may not be the mutant's doing.
    fn run_fork(
        &self,
        runner: &mut Runner,
        row: &Row,
        (mutant, switch): (MutantId, Switch),
        length: Length,
    ) -> Result<Ran, Error> {
        let (baseline, clock) = (row.baseline, clock(row, length));
        let run = runner.run_mutant(switch, clock)?;
        let mut ran = Ran::new(run.outcome, runner.session.trace());
        let footprint = self
            .request
            .places
            .footprint(&run.activity, Some(Vec::new()));
        self.request.history.add_footprint(row.test, &footprint);
        if let Some(reason) = run.obstacle(self.request.isolation) {
            self.note_obstacle(Obstacle::new(mutant, reason, run.denial(row.test)));
        }
        if run.outcome == Outcome::Passed && run.room.more_stack {
            ran.certainty = Certainty::MayOverflow;
        }
        let is_flaky = row.is_flaky.load(Relaxed);
        let needs_control = footprint.has_side_effects || !run.activity.programs.is_empty();
        let needs_draws = match run.outcome {
            // The deciding run is the second draw of a timeout.
            Outcome::Timeout => {
                length == Length::Deciding && (is_flaky || run.activity.communicated)
            }
            outcome => outcome.is_kill() && (needs_control || !baseline.is_deterministic),
        };
        if !needs_draws {
            return Ok(ran);
        }
        let clock = if run.outcome == Outcome::Timeout {
            TimeLimit::brief(baseline.time)
        } else {
            clock
        };
        let draws = confirm_kill(baseline.time, is_flaky, needs_control, |is_mutated| {
            if is_mutated {
                Ok::<_, Error>(runner.run_mutant(switch, clock)?.outcome)
            } else {
                Ok(runner
                    .run_unchanged(TimeLimit::patient(baseline.time), false)?
                    .outcome)
            }
        })?;
        match draws {
            KillCheck::Confirmed => {}
            KillCheck::Passed => {
                self.note_flaky(row);
                ran = Ran::new(Outcome::Passed, ran.trace);
            }
            KillCheck::Inconclusive => {
                self.note_obstacle(Obstacle::spoilt(mutant, row.test));
                ran = Ran::new(Outcome::Unmeasured, ran.trace);
            }
        }
        Ok(ran)
    }

    fn record(&self, place: usize, runs: &[(MutantId, Ran)], length: Length) {
        let (row, mut kept) = (&self.rows[place], Vec::new());
        let mut results = row.results();
        for &(mutant, mut ran) in runs {
            if length == Length::Deciding && ran.certainty == Certainty::MayBeSlow {
                ran.certainty = Certainty::Certain;
            }
            if is_failure(ran.outcome) {
                self.killers[mutant.0 as usize].fetch_min(place, Relaxed);
            }
            results.insert(mutant, (ran.outcome, ran.certainty));
            if ran.outcome != Outcome::Unmeasured {
                kept.push((self.request.keys[mutant.0 as usize], ran));
            }
        }
        self.request.history.record(row.test, &kept);
    }

    fn note_flaky(&self, row: &Row) {
        if !row.is_flaky.swap(true, Relaxed) {
            self.request.history.mark_flaky(row.test);
        }
    }

    fn note_obstacle(&self, obstacle: Obstacle) {
        let mut obstacles = self
            .obstacles
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        obstacles.insert(obstacle);
    }
}

/// A pair has no result if it needs a process of its own, or if its kill did not repeat. The
/// mutants of the latter are added to `varied`.
fn run_batch(
    runner: &mut Runner,
    row: &Row,
    pairs: &[(MutantId, Switch)],
    length: Length,
    varied: &mut Vec<MutantId>,
) -> Result<Vec<Option<Ran>>, Error> {
    let switches = Vec::from_iter(pairs.iter().map(|(_, switch)| *switch));
    let mut results = runner.run_batch(&switches, clock(row, length))?;
    for _ in (0..BATCH_REPEATS).filter(|_| !row.baseline.is_deterministic) {
        let is_kill = |ran: &Ran| ran.outcome.is_kill() && ran.certainty == Certainty::Certain;
        let kills =
            (0..results.len()).filter(|&index| results[index].as_ref().is_some_and(is_kill));
        let kills = Vec::from_iter(kills);
        let killed = Vec::from_iter(kills.iter().map(|&index| switches[index]));
        for (index, again) in kills
            .into_iter()
            .zip(runner.run_batch(&killed, clock(row, length))?)
        {
            if !again.is_some_and(|ran| ran.outcome.is_kill()) {
                results[index] = None;
                varied.push(pairs[index].0);
            }
        }
    }
    Ok(results)
}

fn clock(row: &Row, length: Length) -> TimeLimit {
    match length {
        Length::Brief => TimeLimit::brief(row.baseline.time),
        Length::Deciding => TimeLimit::deciding(row.baseline.time),
    }
}
