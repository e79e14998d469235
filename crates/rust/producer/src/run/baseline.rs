//! Runs each test on the unchanged code, in the build that holds the mutants.

use std::ffi::OsString;
use std::time::Duration;

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_process::Activity;
use lab_producer::Error;
use lab_producer::isolation::{TimeLimit, step_budget};
use lab_runtime::layout::{IN_DOUBT, REACHED, TIMED_BITS};
use tracing::debug;

use crate::build::{Builder, Compiled};
use crate::run::pool::{self, Admission, Pool};
use crate::run::runner::Runner;
use crate::run::setup::{Neighbours, Setup};
use crate::run::{library_path, temporary_files};
use crate::session::{BatchOrder, Shape, Trace};

/// The extra calls and loop iterations that a mutant may cause before lab looks for an
/// endless loop.
const HARMLESS_STEPS: u64 = 500;

/// A test that takes longer than this in a process of its own is not timed in a batch, where it
/// would take about as long.
const LONGEST_TIMED: Duration = Duration::from_millis(20);
/// The order for a run in which no mutant acts and no site records anything.
const IDLE_RUN: BatchOrder = BatchOrder {
    site: u32::MAX,
    choice: 1,
    start: 0,
    acting: 0,
};

/// What a test does in the build with mutants while no mutant is active, as seen in two runs.
pub(crate) struct Baseline {
    /// The numbers of the mutation sites that the test reached, sorted.
    pub reached: Vec<u32>,
    /// For each reached mutation site, a bit for each of its mutants that would have
    /// changed a value.
    flags: Vec<u64>,
    /// For each reached mutation site, the step at which each bit of its flag was set. It is empty
    /// unless the test is rewound.
    steps_of_bits: Vec<[u32; TIMED_BITS]>,
    /// The count of calls and loop iterations, and the entered functions, of the test's longer run.
    pub trace: Trace,
    pub time: Duration,
    /// The expected time of one run on a mutant, as measured in a batch or in the quicker process.
    pub cost: Duration,
    pub setup: Setup,
    pub activity: Activity,
    /// The environment variables that the test read. `None` if they could not all be recorded.
    pub variables: Option<Vec<OsString>>,
    /// Whether the test can run on many mutants in one process, whose memory is rewound after each.
    pub rewinds: bool,
    /// Whether the test passes without reading a clock, random numbers or its process id. Any failure
    /// on a mutant is then the mutant's doing.
    pub is_deterministic: bool,
    /// Whether two unmutated runs of the test made as many calls and iterations, in the
    /// same functions.
    pub is_steady: bool,
    /// Whether two runs wrote the same temporary paths, apart from those that `tempfile` draws.
    pub has_fixed_names: bool,
    /// Whether the test also failed in some runs.
    pub is_flaky: bool,
}

/// Runs all selected tests of the build with mutants, with no mutant active.
pub(crate) fn gather(builder: &Builder, compiled: &Compiled) -> Result<Pool<Baseline>, Error> {
    let may_rewind = builder.cargo.rewinds.get();
    Pool::gather(
        builder,
        &compiled.test_binaries,
        "running the tests unchanged",
        Shape::of_switches(compiled.slots),
        |test, setup, runners| measure(&mut *runners.lease(test, setup)?, may_rewind),
    )
}

/// Fails if mutants cannot be confined here, and a test does more than compute.
pub(crate) fn check_confinement(pool: &Pool<Baseline>) -> Result<(), Error> {
    let isolation = &pool.isolation;
    for (_, test, baseline) in pool.passing().filter(|_| !isolation.can_allow_writes()) {
        let action = if baseline.activity.wrote {
            "writes to a file"
        } else if baseline.activity.communicated {
            "uses the network"
        } else if !isolation.sees_runs() && !baseline.rewinds {
            "makes system calls"
        } else {
            continue;
        };
        return Err(isolation.cannot_confine(&format!("the test {} {action}", test.name)));
    }
    Ok(())
}

impl Pool<Baseline> {
    /// Whether any passing test reaches the mutant behind this switch.
    pub fn reaches(&self, switch: &Switch) -> bool {
        self.passing().any(|(.., run)| run.reaches(switch))
    }
}

impl Baseline {
    /// The number of calls and loop iterations after which this test on a mutant may be endless.
    pub fn budget(&self) -> u64 {
        step_budget(self.trace.steps)
    }

    /// The number of calls and loop iterations after which a mutant is watched for a
    /// repeating state.
    pub fn steps_before_cycle_check(&self) -> u64 {
        self.trace.steps + HARMLESS_STEPS
    }

    /// Whether the test may take another path with nothing changed, as timing decides some of it.
    pub fn path_may_vary(&self) -> bool {
        !self.is_steady || self.setup.pace.is_some_and(|pace| pace.waits())
    }

    pub fn reaches(&self, switch: &Switch) -> bool {
        self.reached.binary_search(&switch.reach).is_ok()
    }

    /// The flag that the test left where it reached a mutant. `None` if it did not.
    pub fn flag_at(&self, switch: &Switch) -> Option<u64> {
        Some(self.flags[self.reached.binary_search(&switch.reach).ok()?])
    }

    /// For how many steps a run on a mutant equals the unchanged one, and the bits of its site's
    /// flag that tell when that ends.
    pub fn first_act(&self, switch: &Switch) -> (u64, u64) {
        let position = self.reached.binary_search(&switch.site).ok();
        let Some(at) = position.filter(|at| *at < self.steps_of_bits.len()) else {
            return (0, REACHED);
        };
        let bit = switch.acting_bit(self.flags[at]);
        let step = match self.flags[at] & bit {
            0 => self.trace.steps,
            _ => self.steps_of_bits[at][bit.ilog2() as usize].into(),
        };
        (step, bit | IN_DOUBT)
    }
}

/// Runs a test twice with no mutant active, and notes the mutants that either run reaches.
pub(crate) fn measure(runner: &mut Runner, may_rewind: bool) -> Result<Admission<Baseline>, Error> {
    let test = runner.process.test;
    let limit = TimeLimit::fixed(test.clock);
    let (first, mut is_flaky) = match pool::run_until_passed(|| runner.run_unchanged(limit, true))?
    {
        Ok(passed) => passed,
        Err(exclusion) => return Ok(Err(exclusion)),
    };
    let (mut trace, mut time, mut activity) = (runner.session.trace(), first.time, first.activity);
    let obstacle = if !may_rewind {
        Some("rewinding is off")
    } else if test.only_case().is_none() {
        Some("it is not a single test of libtest")
    } else if runner.process.setup.neighbours != Neighbours::None {
        Some("it needs other tests in its process")
    } else if !activity.programs.is_empty() {
        Some("it starts a program")
    } else {
        activity.wrote.then_some("it writes to a file")
    };
    let may_rewind = obstacle.is_none();
    let mut orders = vec![BatchOrder::default()];
    if time <= LONGEST_TIMED {
        orders.push(IDLE_RUN);
    }
    let mut passes_rewound = |is_sealed: bool| {
        let result = runner.run_batch(&orders, limit, is_sealed)?[0];
        Ok::<_, Error>(
            result.is_some_and(|run| run.outcome == Outcome::Passed && run.trace == trace),
        )
    };
    let is_deterministic = may_rewind && !is_flaky && passes_rewound(true)?;
    let rewinds = is_deterministic || may_rewind && passes_rewound(false)?;
    let (mut is_steady, mut has_fixed_names, mut cost) = (true, true, time);
    if rewinds {
        cost = cost.min(runner.session.batch_time(orders.len() - 1));
        debug!(
            test = test.name,
            steps = trace.steps,
            ?cost,
            "a test is rewound"
        );
    } else {
        let reason = obstacle.unwrap_or("it makes a system call, or runs differently when rewound");
        debug!(test = test.name, reason, "a test is not rewound");
        let (second, has_failed) =
            match pool::run_until_passed(|| runner.run_unchanged(limit, false))? {
                Ok(passed) => passed,
                Err(exclusion) => return Ok(Err(exclusion.after_a_pass())),
            };
        let second_trace = runner.session.trace();
        is_steady = second_trace == trace;
        is_flaky |= has_failed;
        trace = std::cmp::max_by_key(trace, second_trace, |trace| trace.steps);
        (cost, time) = (time.min(second.time), time.max(second.time));
        let parent = &runner.process.isolation.temporary;
        has_fixed_names = temporary_files::has_fixed_names([&activity, &second.activity], parent);
        activity.merge(second.activity);
    }
    let reached = runner.session.flagged();
    let records = reached.iter().map(|&slot| runner.session.site_record(slot));
    let (flags, steps_of_bits) = records.unzip();
    let (mut setup, variables) = (runner.process.setup.clone(), runner.session.variables());
    let reads_library_path = |names: &Vec<OsString>| names.contains(&library_path::VARIABLE.into());
    setup.skips_library_path = runner.process.isolation.shortens_loading
        && !activity.programs.is_empty()
        && !variables.as_ref().is_none_or(reads_library_path)
        && !library_path::is_needed(test, &activity);
    Ok(Ok(Baseline {
        steps_of_bits: if rewinds { steps_of_bits } else { Vec::new() },
        flags,
        setup,
        variables,
        reached,
        trace,
        time,
        cost,
        activity,
        rewinds,
        is_deterministic,
        is_steady,
        has_fixed_names,
        is_flaky,
    }))
}
