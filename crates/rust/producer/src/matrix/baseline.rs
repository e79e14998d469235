//! Runs each test on the unchanged code, in the build that holds the mutants.

use std::ffi::OsString;
use std::time::Duration;

use lab_model::Outcome;
use lab_mutant_generator::{Switch, Witness};
use lab_process::Activity;
use lab_producer::isolation::{TimeLimit, step_budget};
use lab_runtime::layout::Header;

use crate::build::Builder;
use crate::build::Compiled;
use crate::run::company::Company;
use crate::run::pool::{self, Pool, Trial};
use crate::run::process::Setup;
use crate::run::runner::Runner;
use crate::session::Shape;
use crate::session::Trace;
use lab_producer::Error;

/// Many a mutant adds so many steps, and still ends.
const HARMLESS_STEPS: u64 = 500;

const NO_MUTANT: Switch = Switch {
    site: 0,
    choice: 0,
    reach: 0,
    witness: Witness::None,
};

/// What two runs of a test showed.
pub(crate) struct Baseline {
    /// The slots that ran, sorted.
    pub reached: Vec<u32>,
    /// The flag of each reached slot.
    pub flags: Vec<u64>,
    /// The trace of the run with more steps.
    pub trace: Trace,
    pub time: Duration,
    pub setup: Setup,
    pub activity: Activity,
    /// The variables that it read, unless the runtime lost count.
    pub variables: Option<Vec<OsString>>,
    /// Whether it does in a batch what it does under libtest.
    pub rewinds: bool,
    /// Whether it also does so without a clock, random numbers or a process id. Any failure on a
    /// mutant is then the mutant's doing.
    pub is_deterministic: bool,
    /// Whether both runs took as many steps, in the same functions.
    pub is_steady: bool,
    /// Whether it failed on the way.
    pub is_flaky: bool,
}

pub(crate) fn gather(project: &Builder, built: &Compiled) -> Result<Pool<Baseline>, Error> {
    let (phase, may_rewind) = ("running the tests unchanged", project.cargo.rewinds.get());
    pool::gather(
        project,
        &built.test_binaries,
        phase,
        Shape::of_switches(built.slots),
        |test, setup, runners| trial(&mut *runners.lease(test, setup)?, may_rewind),
    )
}

/// Fails if mutants cannot be confined here, and a test does more than compute.
pub(crate) fn check_confinement(pool: &Pool<Baseline>) -> Result<(), Error> {
    let isolation = &pool.isolation;
    for (_, test, baseline) in pool.usable().filter(|_| !isolation.can_allow_writes()) {
        let deed = if baseline.activity.wrote {
            "writes to a file"
        } else if baseline.activity.communicated {
            "uses the network"
        } else if !isolation.sees_runs() && !baseline.rewinds {
            "makes system calls"
        } else {
            continue;
        };
        return Err(isolation.cannot_confine(&format!("the test {} {deed}", test.name)));
    }
    Ok(())
}

impl Baseline {
    /// The steps after which a mutated run is suspected of being endless.
    pub fn budget(&self) -> u64 {
        step_budget(self.trace.steps)
    }

    /// The steps after which a mutated run is watched for a state that repeats.
    pub fn patience(&self) -> u64 {
        self.trace.steps + HARMLESS_STEPS
    }

    pub fn reaches(&self, switch: &Switch) -> bool {
        self.reached.binary_search(&switch.reach).is_ok()
    }
}

/// The flags stay between the runs, so a mutant that only one of them reaches is reached.
pub(crate) fn trial(runner: &mut Runner, may_rewind: bool) -> Result<Trial<Baseline>, Error> {
    let clock = TimeLimit::fixed(runner.enclosure.test.clock);
    let (first, mut is_flaky) = match pool::pass(|| runner.run_unchanged(clock, true))? {
        Ok(passed) => passed,
        Err(unfit) => return Ok(Err(unfit)),
    };
    let (mut trace, mut time, mut activity) = (runner.session.trace(), first.time, first.activity);
    let may_rewind = may_rewind
        && runner.enclosure.test.only_case().is_some()
        && runner.enclosure.setup.company == Company::None
        && !activity.wrote;
    let mut passes_rewound = |is_sealed: bool| {
        runner.session.set(Header::IsSealed, is_sealed.into());
        let ran = runner.run_batch(&[NO_MUTANT], clock)?[0];
        runner.session.set(Header::IsSealed, 0);
        Ok::<_, Error>(ran.is_some_and(|ran| ran.outcome == Outcome::Passed && ran.trace == trace))
    };
    let is_deterministic = may_rewind && !is_flaky && passes_rewound(true)?;
    let rewinds = is_deterministic || may_rewind && passes_rewound(false)?;
    let mut is_steady = true;
    if !rewinds {
        let (second, has_failed) = match pool::pass(|| runner.run_unchanged(clock, false))? {
            Ok(passed) => passed,
            Err(unfit) => return Ok(Err(unfit.after_a_pass())),
        };
        let second_trace = runner.session.trace();
        is_steady = second_trace == trace;
        is_flaky |= has_failed;
        trace = std::cmp::max_by_key(trace, second_trace, |trace| trace.steps);
        time = time.max(second.time);
        activity.merge(second.activity);
    }
    let reached = runner.session.flagged();
    Ok(Ok(Baseline {
        flags: Vec::from_iter(reached.iter().map(|&slot| runner.session.flag_of(slot))),
        setup: runner.enclosure.setup.clone(),
        variables: runner.session.variables(),
        reached,
        trace,
        time,
        activity,
        rewinds,
        is_deterministic,
        is_steady,
        is_flaky,
    }))
}
