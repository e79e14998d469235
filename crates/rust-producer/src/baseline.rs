//! Runs each test on the unchanged code, in the build that holds the mutants.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use lab_model::Outcome;
use lab_mutant_generator::{Switch, Witness};

use crate::Error;
use crate::enclosure::Room;
use crate::pool::{self, Pool, Unfit};
use crate::project::Project;
use crate::runner::Runner;
use crate::session::Shape;
use crate::settle::Settled;
use crate::trace::Trace;

/// A mutated run may take this many times the steps and the time of the unchanged one, and then
/// the spare ones below.
pub(crate) const SLACK: u32 = 10;
const SPARE_STEPS: u64 = 1_000_000;
pub(crate) const SPARE_TIME: Duration = Duration::from_secs(5);
/// Many a mutant adds so many steps, and still ends.
const HARMLESS_STEPS: u64 = 500;
/// How many tests a remark names.
const NAMED: usize = 5;

const NO_MUTANT: Switch = Switch {
    site: 0,
    choice: 0,
    reach: 0,
    witness: Witness::None,
};

/// What two runs of a test showed.
pub(crate) struct Baseline {
    pub reached: Vec<u32>,
    /// That of each of those slots.
    pub flags: Vec<u64>,
    /// That of the run with more steps.
    pub trace: Trace,
    pub time: Duration,
    pub room: Room,
    /// Whether it does in a batch what it does under libtest.
    pub rewinds: bool,
    /// Whether both took as many steps, in the same functions.
    pub is_steady: bool,
}

pub(crate) fn gather(project: &Project, built: &Settled) -> Result<Pool<Baseline>, Error> {
    let (phase, may_rewind) = ("running the tests unchanged", project.cargo.rewinds.get());
    pool::gather(
        project,
        &built.test_binaries,
        phase,
        Shape::of_switches(built.slots),
        |test, runners| trial(&mut *runners.lease(test)?, may_rewind),
    )
}

/// Each pair runs once, so that of a test which follows threads or chance is one draw of many.
pub(crate) fn remark_on_unsteady(project: &Project, pool: &Pool<Baseline>) {
    let unsteady = pool.tests.iter().filter(|(_, it)| !it.is_steady);
    let mut names: Vec<String> = unsteady.map(|(test, _)| test.name.clone()).collect();
    let more = names.split_off(names.len().min(NAMED)).len();
    names.extend((more > 0).then(|| format!("and {more} more")));
    if !names.is_empty() {
        project.progress.remark(&format!(
            "the paths of these tests differ from run to run, so their outcomes on mutants may \
             too: {}",
            names.join(", ")
        ));
    }
}

/// The most steps of a mutated run, for those of the unchanged one.
pub(crate) fn step_budget(steps: u64) -> u64 {
    steps * u64::from(SLACK) + SPARE_STEPS
}

impl Baseline {
    /// The most steps of a mutated run.
    pub fn budget(&self) -> u64 {
        step_budget(self.trace.steps)
    }

    /// The steps after which a mutated run may well be endless.
    pub fn patience(&self) -> u64 {
        self.trace.steps + HARMLESS_STEPS
    }

    /// The most time of a mutated run.
    pub fn clock(&self) -> Duration {
        self.time * SLACK + SPARE_TIME
    }
}

/// The flags stay between the runs, so a mutant that only one of them reaches is reached.
fn trial(runner: &mut Runner, may_rewind: bool) -> Result<Result<Baseline, Unfit>, Error> {
    let test = runner.enclosure.test;
    let first = runner.run_unchanged()?;
    let (mut trace, mut time) = (runner.session.trace(), first.time);
    if first.outcome == Outcome::Timeout {
        return Ok(Err(Unfit::Ends(Outcome::Timeout)));
    }
    let is_plain = test.only_case().is_some() && !test.runs_alone.load(Relaxed);
    let rewinds = may_rewind && is_plain && first.outcome == Outcome::Passed && {
        let rewound = runner.run_batch(&[NO_MUTANT], test.clock)?[0];
        rewound.is_some_and(|it| it.outcome == Outcome::Passed && it.trace == trace)
    };
    let mut is_steady = true;
    if !rewinds {
        let second = runner.run(test.clock)?;
        match (first.outcome, second.outcome) {
            (Outcome::Passed, Outcome::Passed) => {}
            (Outcome::Passed, _) | (_, Outcome::Passed) => return Ok(Err(Unfit::Flaky)),
            (outcome, _) => return Ok(Err(Unfit::Ends(outcome))),
        }
        let second_trace = runner.session.trace();
        is_steady = second_trace == trace;
        trace = std::cmp::max_by_key(trace, second_trace, |it| it.steps);
        time = time.max(second.time);
    }
    let reached = runner.session.flagged();
    Ok(Ok(Baseline {
        flags: reached
            .iter()
            .map(|&it| runner.session.flag_of(it))
            .collect(),
        reached,
        room: runner.enclosure.room.for_mutants(),
        trace,
        time,
        rewinds,
        is_steady,
    }))
}
