//! Runs the mutants that no test detects alone against all tests of a binary in one process.
//!
//! Under `cargo test` a test meets what earlier ones have left in statics and files, and sees no
//! argument. A mutant that shows only then is no survivor.

use std::collections::HashSet;

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_process::Activity;
use lab_producer::isolation::TimeLimit;
use lab_runtime::layout::Header;
use rayon::prelude::*;

use crate::build::Builder;
use crate::build::Test;
use crate::matrix::baseline::{self, Baseline};
use crate::matrix::pairs::{self, Filled, Request};
use crate::run::company::{self, Company};
use crate::run::libtest;
use crate::run::pool::Pool;
use crate::run::process::Setup;
use crate::run::runners::Runners;
use crate::run::symbols;
use crate::session::Shape;
use lab_producer::Error;

/// The tests of one binary, as one.
pub(crate) struct Joint {
    pub test: Test,
    pub setup: Setup,
    /// The id and the cases of each of them.
    members: Vec<(TestId, Vec<String>)>,
}

/// The binaries in which a test may end otherwise beside the others than alone. Each test comes
/// with what it did alone, if it passed and may do that on mutants too.
pub(crate) fn binaries<'a>(
    project: &Builder,
    tests: impl Iterator<Item = (&'a Test, (TestId, Option<&'a Activity>))>,
) -> Vec<Joint> {
    let mut texts = project.sources.files.iter().map(|file| &file.source.text);
    let reads_arguments = texts.any(|text| text.contains("args()") || text.contains("args_os()"));
    let mut joints = Vec::new();
    for group in company::by_binary(tests) {
        let passing = Vec::from_iter(group.iter().filter(|(_, (_, activity))| activity.is_some()));
        let runs_all = company::takes_all_tests(project) && passing.len() == group.len();
        let shares_state = || {
            passing
                .iter()
                .filter_map(|(_, (_, activity))| *activity)
                .any(|done| done.wrote || done.communicated)
                || symbols::abilities(&group[0].0.binary.path).keeps_state
        };
        if runs_all && reads_arguments || passing.len() > 1 && shares_state() {
            let company = if runs_all {
                Company::All
            } else {
                Company::None
            };
            joints.push(Joint {
                test: company::joined(&Vec::from_iter(passing.iter().map(|(test, _)| *test))),
                setup: Setup {
                    company,
                    ..Setup::default()
                },
                members: Vec::from_iter(
                    passing
                        .iter()
                        .map(|(test, (id, ..))| (*id, test.cases.clone())),
                ),
            });
        }
    }
    joints
}

impl Joint {
    /// The test that a run with this output failed in, or was stopped in.
    pub fn culprit(&self, output: &str) -> TestId {
        let name = libtest::failures(output)
            .first()
            .copied()
            .or(libtest::last_started(output));
        let mut members = self.members.iter();
        let found = members.find(|(_, cases)| cases.iter().any(|case| Some(case.as_str()) == name));
        found.unwrap_or(&self.members[0]).0
    }
}

/// The cells that differ from those of the tests alone. `alone` is the request that gave those.
pub(crate) fn fill(
    project: &Builder,
    pool: &Pool<Baseline>,
    alone: &Request,
    cells: &[Cell],
) -> Result<Filled, Error> {
    let detected = cells.iter().filter(|cell| cell.outcome != Outcome::Passed);
    let detected: HashSet<MutantId> = detected.map(|cell| cell.mutant).collect();
    let mut switches = alone.switches.to_vec();
    switches.retain(|(mutant, _)| !detected.contains(mutant));
    let tests = (0..).zip(&pool.tests).map(|(id, (test, trial))| {
        let is_allowed = |baseline: &&Baseline| !pool.isolation.will_deny(&baseline.setup.needs);
        let activity = trial
            .as_ref()
            .ok()
            .filter(is_allowed)
            .map(|baseline| &baseline.activity);
        (test, (TestId(id), activity))
    });
    let joints = if switches.is_empty() {
        Vec::new()
    } else {
        binaries(project, tests)
    };
    if joints.is_empty() {
        return Ok(Filled::default());
    }
    project
        .progress
        .phase("running whole binaries unchanged", None);
    let runners = Runners::new(project, alone.isolation, Shape::of_switches(alone.slots));
    let trials = joints.par_iter().map(|joint| {
        baseline::trial(
            &mut *runners.lease(&joint.test, joint.setup.clone())?,
            false,
        )
    });
    let trials: Vec<_> = trials.collect::<Result<_, _>>()?;
    let mut tests = Vec::new();
    for ((number, joint), trial) in (0..).zip(&joints).zip(&trials) {
        match trial {
            Ok(baseline) => tests.push((TestId(number), &joint.test, baseline)),
            Err(_) => project.progress.remark(&format!(
                "{} pass alone, and not one after another in one process; they are only run alone",
                joint.test.name
            )),
        }
    }
    let request = Request {
        tests,
        switches: &switches,
        stops_at_first_kill: true,
        phase: "running survivors against whole binaries",
        ..*alone
    };
    let mut filled = pairs::fill(project, &request)?;
    filled.cells.retain(|cell| cell.outcome != Outcome::Passed);
    for cell in &mut filled.cells {
        let joint = &joints[cell.test.0 as usize];
        let Ok(baseline) = &trials[cell.test.0 as usize] else {
            continue;
        };
        let position = switches.partition_point(|(mutant, _)| *mutant < cell.mutant);
        let output = output_on(&runners, joint, baseline, switches[position].1)?;
        cell.test = joint.culprit(&output);
    }
    filled.may_overflow.clear();
    filled.flaky.clear();
    Ok(filled)
}

fn output_on<'a>(
    runners: &Runners<'a>,
    joint: &'a Joint,
    baseline: &Baseline,
    switch: Switch,
) -> Result<String, Error> {
    let mut runner = runners.lease(&joint.test, baseline.setup.clone())?;
    runner.session.set(Header::Budget, baseline.budget());
    Ok(runner
        .run_mutant(switch, TimeLimit::brief(baseline.time))?
        .output)
}
