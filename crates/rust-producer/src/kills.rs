//! Runs each test against each mutant that it reaches.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use lab_model::{Cell, KillMatrix, MutantId, Outcome, Progress, TestId};
use lab_mutant_generator::{Preset, Switch};
use lab_runtime::layout::Header;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::enclosure::Room;
use crate::harness::Test;
use crate::pool::{self, Unfit};
use crate::project::Project;
use crate::runner::Runner;
use crate::session::Session;
use crate::stage::Stage;
use crate::{Error, Sample, mutants};

/// A mutated run may take this many times the steps and the time of the unchanged one, and then
/// the spare ones below.
pub(crate) const SLACK: u32 = 10;
const SPARE_STEPS: u64 = 1_000_000;
pub(crate) const SPARE_TIME: Duration = Duration::from_secs(5);

/// What the kill matrix of a subject depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KillSettings {
    /// The operators.
    pub operators: Preset,
    /// How much of the matrix is filled.
    pub effort: Effort,
}

/// How much of the matrix is filled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Effort {
    /// None: mutants are only compiled.
    List,
    /// Each mutant's cells up to its first kill, the tests with the fewest steps first.
    FirstKill,
    /// The cells of the mutants that a verification picks.
    Sample(Sample),
    /// All of it.
    Matrix,
}

/// A test's run on the unchanged code.
struct Baseline {
    reached: Vec<u32>,
    steps: u64,
    time: Duration,
    room: Room,
}

/// A test, with the mutants that it reaches.
struct Row<'a> {
    id: TestId,
    test: &'a Test,
    baseline: &'a Baseline,
    mutants: Vec<(MutantId, Switch)>,
}

/// The filling of one matrix.
struct Job<'a> {
    stage: &'a Stage,
    progress: &'a dyn Progress,
    slots: u32,
    stops_at_first_kill: bool,
    /// For each mutant, the place among the rows of its first killer so far.
    killers: Vec<AtomicUsize>,
}

pub(crate) fn mutate(project: &Project, settings: &KillSettings) -> Result<KillMatrix, Error> {
    let mut built = mutants::build(project, settings.operators)?;
    if settings.effort == Effort::List {
        return Ok(built.matrix);
    }
    let (slots, artifacts) = (built.settled.slots, &built.settled.test_binaries);
    let trial =
        |test: &Test, stage: &Stage| trial(Runner::new(test, stage, Session::new(slots, 0)?)?);
    let pool = pool::gather(project, artifacts, "running the tests unchanged", trial)?;
    built.withdraw_build_time_mutants(project, pool.tests.iter().flat_map(|(_, it)| &it.reached));
    if let Effort::Sample(sample) = settings.effort {
        let chosen = sample.choose(&built.matrix);
        built
            .switches
            .retain(|(id, _)| chosen.binary_search(id).is_ok());
    }
    let mut by_slot: HashMap<u32, Vec<_>> = HashMap::new();
    for &(id, switch) in &built.switches {
        by_slot.entry(switch.reach).or_default().push((id, switch));
    }
    let rows = pool
        .tests
        .iter()
        .zip(0..)
        .map(|((test, baseline), id)| Row {
            id: TestId(id),
            test,
            baseline,
            mutants: (baseline
                .reached
                .iter()
                .filter_map(|it| by_slot.get(it))
                .flatten()
                .copied())
            .collect(),
        });
    let mut matrix = built.matrix;
    let job = Job {
        stops_at_first_kill: settings.effort == Effort::FirstKill,
        killers: matrix
            .mutant_ids()
            .map(|_| AtomicUsize::new(usize::MAX))
            .collect(),
        stage: &pool.stage,
        progress: project.progress,
        slots,
    };
    matrix.cells = job.fill(rows.collect())?;
    matrix.tests = pool.tests.into_iter().map(|(test, _)| test.name).collect();
    matrix.omissions.extend(pool.omissions);
    matrix.omissions.sort();
    Ok(matrix)
}

fn trial(mut runner: Runner) -> Result<Result<Baseline, Unfit>, Error> {
    let first = runner.run_unchanged()?;
    let first_steps = runner.session.get(Header::Steps);
    // The flags stay, so a mutant that only one of the two runs reaches is reached.
    let second = match first.outcome {
        Outcome::Timeout => return Ok(Err(Unfit::Ends(Outcome::Timeout))),
        _ => runner.run(runner.enclosure.test.clock)?,
    };
    Ok(match (first.outcome, second.outcome) {
        (Outcome::Passed, Outcome::Passed) => Ok(Baseline {
            reached: runner.session.flagged(),
            steps: first_steps.max(runner.session.get(Header::Steps)),
            time: first.time.max(second.time),
            room: runner.enclosure.room.for_mutants(),
        }),
        (Outcome::Passed, _) | (_, Outcome::Passed) => Err(Unfit::Flaky),
        (outcome, _) => Err(Unfit::Ends(outcome)),
    })
}

impl Job<'_> {
    /// Each test stays on one thread, so it never runs beside itself and fights over a resource.
    fn fill(&self, mut rows: Vec<Row>) -> Result<Vec<Cell>, Error> {
        let work = |row: &Row| row.cost() * row.mutants.len() as u64;
        match self.stops_at_first_kill {
            true => rows.sort_by_key(|row| row.baseline.steps),
            false => rows.sort_by_key(|row| Reverse(work(row))),
        }
        self.progress
            .phase("running mutants", Some(rows.iter().map(work).sum()));
        let runs = rows
            .iter()
            .enumerate()
            .par_bridge()
            .map(|(place, row)| Ok((place, self.run(place, row)?)));
        let mut cells = Vec::new();
        for (place, row) in runs.collect::<Result<Vec<_>, Error>>()? {
            // A later test may have been quicker than the first killer. Dropping it makes runs agree.
            cells.extend(
                row.into_iter()
                    .filter(|it| self.is_needed(place, it.mutant)),
            );
        }
        cells.sort();
        Ok(cells)
    }

    fn run(&self, place: usize, row: &Row) -> Result<Vec<Cell>, Error> {
        let mut runner = Runner::new(row.test, self.stage, Session::new(self.slots, 0)?)?;
        runner.enclosure.room = row.baseline.room;
        let budget = row.baseline.steps * u64::from(SLACK) + SPARE_STEPS;
        runner.session.set(Header::Budget, budget);
        let mut cells = Vec::new();
        for &(mutant, switch) in &row.mutants {
            if self.is_needed(place, mutant) {
                runner.session.set(Header::Site, switch.site.into());
                runner.session.set(Header::Choice, switch.choice.into());
                let outcome = runner.run(row.baseline.time * SLACK + SPARE_TIME)?.outcome;
                if outcome != Outcome::Passed {
                    self.killers[mutant.0 as usize].fetch_min(place, Relaxed);
                }
                let test = row.id;
                cells.push(Cell {
                    mutant,
                    test,
                    outcome,
                });
            }
            self.progress.advance(row.cost());
        }
        Ok(cells)
    }

    fn is_needed(&self, place: usize, mutant: MutantId) -> bool {
        !self.stops_at_first_kill || place <= self.killers[mutant.0 as usize].load(Relaxed)
    }
}

impl Row<'_> {
    /// The microseconds that one of its runs is expected to take.
    fn cost(&self) -> u64 {
        self.baseline.time.as_micros() as u64 + 1
    }
}
