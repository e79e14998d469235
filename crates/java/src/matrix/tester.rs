//! Finds the outcome of each test on one mutant, and makes sure that a kill is the mutant's doing.

use std::collections::BTreeMap;
use std::time::Duration;

use lab_model::Outcome;
use lab_producer::Error;
use lab_producer::isolation::{KillCheck, Permissions, TimeLimit, confirm_kill};

use super::journal::{FinishedCell, Journal};
use super::mutant::PitMutant;
use crate::run::job::{Job, JobResult};
use crate::run::{command::Mode, pool::PoolTest, runner::Runner, session::Session};

/// About what a new JVM adds to the time of its first test.
const WARM_UP: Duration = Duration::from_millis(500);
const INCONCLUSIVE: &str = "a test that fails on it also fails on the unchanged code now";

/// Runs the tests on one mutant after another, and repeats each kill to confirm it.
pub struct MutantTester<'a> {
    session: &'a Session<'a>,
    journal: &'a Journal<'a>,
    runner: Runner<'a>,
    /// A second runner for repeating kills, so that no kill is confirmed in the JVM that made it.
    repeater: Runner<'a>,
}

/// The result of one test on one mutant.
pub struct CellResult {
    pub cell: FinishedCell,
    /// Why the test could not be run on the mutant, if its outcome is `Unmeasured`.
    pub reason: Option<String>,
}

impl<'a> MutantTester<'a> {
    /// Makes a tester that skips the runs which the journal records, and adds new outcomes to it.
    pub fn new(session: &'a Session, journal: &'a Journal) -> Self {
        Self {
            runner: Runner::new(session, Mode::Steps),
            repeater: Runner::new(session, Mode::Steps),
            session,
            journal,
        }
    }

    /// Runs each test on the mutant, and returns the results in the order of the tests.
    ///
    /// A run that spends its steps or its time is only suspected of being endless. The suspects are
    /// run without the budget, the quickest test first, until one is still going when time is up.
    pub fn test(
        &mut self,
        mutant: &PitMutant,
        tests: &[&PoolTest],
    ) -> Result<Vec<CellResult>, Error> {
        let (mut results, mut suspects, mut is_endless) = (BTreeMap::new(), Vec::new(), false);
        let file = mutant.file();
        for (position, test) in tests.iter().enumerate() {
            let earlier = self.journal.get(&mutant.id, &test.case.name);
            if let Some(cell) = earlier.filter(|cell| !cell.needs_recheck(test)) {
                is_endless |= cell.outcome == Outcome::Timeout;
                results.insert(position, CellResult { cell, reason: None });
                continue;
            }
            let mut job = Job::new(&test.case, TimeLimit::patient(test.time));
            job.mutant = Some((&mutant.class, &file));
            job.step_budget = Some(test.step_budget);
            let mut permissions = test.permissions.clone();
            let first = self.runner.run(job, &mut permissions)?;
            if first.outcome == Outcome::Timeout {
                suspects.push((position, job, permissions));
            } else {
                let result = self.confirm(test, job, &mut permissions, first)?;
                self.journal.add(&mutant.id, &test.case.name, result.cell)?;
                results.insert(position, result);
            }
        }
        suspects.sort_by_key(|(position, ..)| tests[*position].time);
        for (position, job, mut permissions) in suspects {
            let test = tests[position];
            let result = if is_endless && !test.is_flaky() {
                CellResult::new(Outcome::Timeout, false)
            } else {
                self.run_suspect(test, job, &mut permissions)?
            };
            is_endless |= result.cell.outcome == Outcome::Timeout;
            self.journal.add(&mutant.id, &test.case.name, result.cell)?;
            results.insert(position, result);
        }
        Ok(results.into_values().collect())
    }

    /// Repeats a run that timed out, without a budget of steps, to tell endless from slow.
    fn run_suspect(
        &mut self,
        test: &PoolTest,
        mut job: Job,
        permissions: &mut Permissions,
    ) -> Result<CellResult, Error> {
        job.step_budget = None;
        job.limit = TimeLimit::deciding(test.time);
        job.limit_in_new_jvm = Some(TimeLimit::deciding(test.time + WARM_UP));
        // This loads the classes before the clock starts, and shows that the test still ends.
        let control = self.runner.run(control(test, job), permissions)?;
        let mutated = self.runner.run(job, permissions)?;
        if control.outcome != Outcome::Passed {
            test.mark_flaky();
        } else if mutated.outcome == Outcome::Timeout && !test.is_flaky() {
            return Ok(CellResult::new(Outcome::Timeout, false));
        }
        self.confirm(test, job, permissions, mutated)
    }

    /// Turns a test's `first` run on a mutant into a result. A kill counts only if it repeats.
    fn confirm(
        &mut self,
        test: &PoolTest,
        job: Job,
        permissions: &mut Permissions,
        first: JobResult,
    ) -> Result<CellResult, Error> {
        let (was_flaky, mut refusal, mut outcome) = (test.is_flaky(), first.refusal, first.outcome);
        if outcome.is_kill() {
            let time = first.time + WARM_UP * u32::from(first.has_ended_jvm);
            let check = confirm_kill(time, was_flaky, true, |is_mutated| {
                let job = if is_mutated { job } else { control(test, job) };
                let again = self.repeater.run(job, permissions)?;
                if !is_mutated && again.outcome != Outcome::Passed {
                    test.mark_flaky();
                    self.repeater.restart();
                }
                refusal = again.refusal;
                Ok::<_, Error>(again.outcome)
            })?;
            match check {
                KillCheck::Confirmed => {}
                KillCheck::Inconclusive => outcome = Outcome::Unmeasured,
                KillCheck::Passed => {
                    outcome = Outcome::Passed;
                    test.mark_flaky();
                    self.runner.restart();
                }
            }
        }
        let was_flaky = was_flaky || !outcome.is_kill() && test.is_flaky();
        let mut result = CellResult::new(outcome, was_flaky);
        if outcome == Outcome::Unmeasured {
            let explained = refusal.map(|refusal| self.session.isolation.explain(&refusal));
            result.reason = Some(explained.unwrap_or(INCONCLUSIVE.into()));
        }
        Ok(result)
    }
}

impl CellResult {
    fn new(outcome: Outcome, was_flaky: bool) -> Self {
        let cell = FinishedCell { outcome, was_flaky };
        Self { cell, reason: None }
    }
}

/// The control run for a job on a mutant: the same test and budget, on the unchanged code.
fn control<'a>(test: &PoolTest, job: Job<'a>) -> Job<'a> {
    Job {
        step_budget: job.step_budget,
        ..Job::new(job.test, TimeLimit::patient(test.time + WARM_UP))
    }
}
