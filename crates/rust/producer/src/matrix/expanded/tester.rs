//! Runs the tests of one binary on a mutant, whose switch is also on while they run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use lab_model::{Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_process::Activity;
use lab_producer::Error;
use lab_producer::isolation::{Code, KillCheck, TimeLimit, confirm_kill};

use crate::build::{Binary, Test};
use crate::run::baseline::Baseline;
use crate::run::libtest;
use crate::run::pool::Pool;
use crate::run::process::TestProcess;
use crate::run::result::{TestRun, is_failure};
use crate::run::setup::Setup;
use crate::session::{Session, Shape};

/// Gives the program that holds the same tests and was built in the same way, with no mutant.
/// `None` if that build fails.
pub(super) type Control<'a> = &'a dyn Fn() -> Result<Option<PathBuf>, Error>;

/// Runs the tests in one program on one mutant.
pub(super) struct Tester<'a> {
    pub pool: &'a Pool<Baseline>,
    pub slots: u32,
    pub switch: Switch,
    pub program: &'a Path,
    /// It must pass a test that fails on the mutant. `None` if `program` is cargo's own.
    pub control: Option<Control<'a>>,
    /// What the runs of each test have read.
    pub activities: &'a mut BTreeMap<TestId, Activity>,
}

/// One test, or several of one binary in one process.
struct Selected {
    ids: Vec<TestId>,
    test: Test,
    setup: Setup,
    time: Duration,
    is_flaky: bool,
    communicates: bool,
}

impl Tester<'_> {
    /// The outcomes of some tests of the program. `shared` is the setup with which they all run in
    /// one process, if they may end otherwise there than alone. An outcome is `Unmeasured` where
    /// only the plain edit can tell.
    pub fn run_all(
        &mut self,
        tests: &[TestId],
        shared: Option<&Setup>,
        stops_at_first_kill: bool,
    ) -> Result<Vec<(TestId, Outcome)>, Error> {
        let (mut order, mut outcomes) = (tests.to_vec(), Vec::new());
        let mut together = self.select(tests);
        together.setup = shared.cloned().unwrap_or_default();
        if tests.len() > 1 && shared.is_none() {
            let run = self.run(&together, true)?;
            if run.outcome == Outcome::Passed && !run.caps.stack {
                return Ok(tests.iter().map(|&test| (test, Outcome::Passed)).collect());
            }
            let failed = self.failed_among(tests, &run.output);
            order.sort_by_key(|test| !failed.contains(test));
        }
        for test in order {
            let (outcome, _) = self.judge(&self.select(&[test]))?;
            outcomes.push((test, outcome));
            if stops_at_first_kill && is_failure(outcome) {
                return Ok(outcomes);
            }
        }
        let all_pass = outcomes.iter().all(|(_, end)| *end == Outcome::Passed);
        if all_pass && (tests.len() > 1 || shared.is_some()) {
            let (outcome, output) = self.judge(&together)?;
            let failed = self.failed_among(tests, &output).first().copied();
            if outcome.is_kill() {
                outcomes.push((failed.unwrap_or(tests[0]), outcome));
            }
        }
        Ok(outcomes)
    }

    /// Runs a test on the mutant, and makes sure of a failure. Also returns what it printed.
    fn judge(&mut self, selected: &Selected) -> Result<(Outcome, String), Error> {
        let run = self.run(selected, true)?;
        let mut outcome = run.outcome;
        if outcome == Outcome::Passed && run.caps.stack {
            outcome = Outcome::Unmeasured;
        } else if is_failure(outcome) {
            let needs_control = self.control.is_some() || selected.communicates;
            let again = |is_mutated| self.run(selected, is_mutated).map(|run| run.outcome);
            match confirm_kill(selected.time, selected.is_flaky, needs_control, again)? {
                KillCheck::Confirmed => {}
                KillCheck::Passed => outcome = Outcome::Passed,
                KillCheck::Inconclusive => outcome = Outcome::Unmeasured,
            }
        }
        Ok((outcome, run.output))
    }

    fn run(&mut self, selected: &Selected, is_mutated: bool) -> Result<TestRun, Error> {
        let session = Session::new(Shape::of_switches(self.slots))?;
        let mut path = self.program.to_owned();
        if is_mutated {
            session.activate(self.switch);
        } else if let Some(control) = self.control {
            match control()? {
                Some(unchanged) => path = unchanged,
                None => return Ok(TestRun::not_started(Outcome::Unmeasured)),
            }
        }
        let Test {
            name,
            binary,
            cases,
            clock,
        } = &selected.test;
        let test = Test {
            name: name.clone(),
            binary: Arc::new(Binary {
                path,
                ..Binary::clone(binary)
            }),
            cases: cases.clone(),
            clock: *clock,
        };
        let limit = TimeLimit::deciding(selected.time);
        let mut process = TestProcess::new(&test, selected.setup.clone(), &self.pool.isolation)?;
        let run = process.run(Code::Mutated, |process, policy| {
            let mut sandbox = process.spawn(&policy, &[session.descriptor()])?;
            let ending = process.monitor(limit).wait(&mut sandbox)?;
            Ok((ending, sandbox.finish()?))
        })?;
        for id in &selected.ids {
            self.activities
                .entry(*id)
                .or_default()
                .merge(run.activity.clone());
        }
        Ok(run)
    }

    fn select(&self, ids: &[TestId]) -> Selected {
        let passing = self.pool.passing().filter(|(id, ..)| ids.contains(id));
        let (tests, runs): (Vec<&Test>, Vec<&Baseline>) =
            passing.map(|(_, test, run)| (test, run)).unzip();
        Selected {
            ids: ids.into(),
            test: Test {
                name: tests[0].name.clone(),
                binary: Arc::clone(&tests[0].binary),
                cases: tests.iter().flat_map(|test| test.cases.clone()).collect(),
                clock: tests[0].clock,
            },
            setup: runs[0].setup.clone(),
            time: runs.iter().map(|run| run.time).sum(),
            is_flaky: runs.iter().any(|run| run.is_flaky),
            communicates: runs.iter().any(|run| run.activity.communicated),
        }
    }

    /// The tests that failed in a run with this output, or that was under way when it ended.
    fn failed_among(&self, tests: &[TestId], output: &str) -> Vec<TestId> {
        let mut names = libtest::failures(output);
        if names.is_empty() {
            names.extend(libtest::last_started(output));
        }
        let has_failed = |test: &TestId| {
            let mut cases = self.pool.tests[test.0 as usize].0.cases.iter();
            cases.any(|case| names.contains(&case.as_str()))
        };
        tests.iter().copied().filter(has_failed).collect()
    }
}
