//! Finds the outcome of each test on one mutant, and makes sure that a kill is the mutant's doing.

use std::time::Duration;

use lab_model::Outcome;
use lab_producer::Error;
use lab_producer::isolation::{KillCheck, Permissions, TimeLimit, confirm_kill};

use crate::harness::Mode;
use crate::jobs::{Job, Ran, Runner};
use crate::journal::{Finished, Journal};
use crate::pit::Mutation;
use crate::pool::Test;
use crate::project::Project;

/// About what a new JVM adds to the time of its first test.
const WARM_UP: Duration = Duration::from_millis(500);
const SPOILT: &str = "a test that fails on it also fails on the unchanged code now";

/// Runs the tests on one mutant after another.
pub struct Judge<'a> {
    project: &'a Project<'a>,
    journal: &'a Journal<'a>,
    first: Runner<'a>,
    /// Repeats the kills, in a JVM of its own.
    second: Runner<'a>,
}

/// A cell, with the reason if it is unmeasured.
pub struct Verdict {
    pub cell: Finished,
    pub reason: Option<String>,
}

impl<'a> Judge<'a> {
    pub fn new(project: &'a Project, journal: &'a Journal) -> Self {
        Self {
            first: Runner::new(project, Mode::Steps),
            second: Runner::new(project, Mode::Steps),
            project,
            journal,
        }
    }

    /// The verdict of each test, in their order.
    ///
    /// A run that spends its steps or its time is only suspected of being endless. The suspects are
    /// run without the budget, the quickest test first, until one is still going when time is up.
    pub fn judge(&mut self, mutation: &Mutation, tests: &[&Test]) -> Result<Vec<Verdict>, Error> {
        let (mut verdicts, mut suspects, mut is_endless) = (Vec::new(), Vec::new(), false);
        let file = mutation.file();
        for (position, test) in tests.iter().enumerate() {
            let earlier = self.journal.get(&mutation.id, &test.case.name);
            if let Some(cell) = earlier.filter(|cell| is_settled(*cell, test)) {
                is_endless |= cell.outcome == Outcome::Timeout;
                verdicts.push((position, Verdict { cell, reason: None }));
                continue;
            }
            let job = Job {
                test: &test.case,
                mutant: Some((&mutation.class, &file)),
                budget: Some(test.budget),
                clock: TimeLimit::patient(test.time),
                first_clock: None,
            };
            let mut needs = test.needs.clone();
            let ran = self.first.run(job, &mut needs)?;
            if ran.outcome == Outcome::Timeout {
                suspects.push((position, job, needs));
            } else {
                let verdict = self.confirm(test, job, &mut needs, &ran)?;
                verdicts.push((position, self.record(mutation, test, verdict)?));
            }
        }
        suspects.sort_by_key(|(position, ..)| tests[*position].time);
        for (position, job, mut needs) in suspects {
            let test = tests[position];
            let verdict = if is_endless && !test.is_flaky() {
                Verdict::of(Outcome::Timeout, false)
            } else {
                self.decide(test, job, &mut needs)?
            };
            is_endless |= verdict.cell.outcome == Outcome::Timeout;
            verdicts.push((position, self.record(mutation, test, verdict)?));
        }
        verdicts.sort_by_key(|(position, _)| *position);
        Ok(verdicts.into_iter().map(|(_, verdict)| verdict).collect())
    }

    /// Runs a suspect again, with no budget of steps.
    fn decide(&mut self, test: &Test, job: Job, needs: &mut Permissions) -> Result<Verdict, Error> {
        let job = Job {
            budget: None,
            clock: TimeLimit::deciding(test.time),
            first_clock: Some(TimeLimit::deciding(test.time + WARM_UP)),
            ..job
        };
        // This loads the classes before the clock starts, and shows that the test itself still ends.
        let control = self.first.run(control(test, job), needs)?;
        let ran = self.first.run(job, needs)?;
        if control.outcome != Outcome::Passed {
            test.mark_flaky();
        } else if ran.outcome == Outcome::Timeout && !test.is_flaky() {
            return Ok(Verdict::of(Outcome::Timeout, false));
        }
        self.confirm(test, job, needs, &ran)
    }

    /// Repeats a run that has detected the mutant.
    fn confirm(
        &mut self,
        test: &Test,
        job: Job,
        needs: &mut Permissions,
        ran: &Ran,
    ) -> Result<Verdict, Error> {
        let (was_flaky, mut refusal) = (test.is_flaky(), ran.refusal.clone());
        let mut outcome = ran.outcome;
        if outcome.is_kill() {
            let time = ran.time + WARM_UP * u32::from(ran.has_ended_jvm);
            let draws = confirm_kill(time, was_flaky, true, |is_mutated| {
                let job = if is_mutated { job } else { control(test, job) };
                let again = self.second.run(job, needs)?;
                if !is_mutated && again.outcome != Outcome::Passed {
                    test.mark_flaky();
                    self.second.restart();
                }
                refusal = again.refusal;
                Ok::<_, Error>(again.outcome)
            })?;
            match draws {
                KillCheck::Confirmed => {}
                KillCheck::Inconclusive => outcome = Outcome::Unmeasured,
                KillCheck::Passed => {
                    outcome = Outcome::Passed;
                    test.mark_flaky();
                    self.first.restart();
                }
            }
        }
        let mut verdict = Verdict::of(outcome, was_flaky || !outcome.is_kill() && test.is_flaky());
        if outcome == Outcome::Unmeasured {
            let explained = refusal.map(|refusal| self.project.isolation.explain(&refusal));
            verdict.reason = Some(explained.unwrap_or(SPOILT.into()));
        }
        Ok(verdict)
    }

    /// Keeps a measured cell for a later command.
    fn record(&self, mutation: &Mutation, test: &Test, verdict: Verdict) -> Result<Verdict, Error> {
        if verdict.cell.outcome != Outcome::Unmeasured {
            self.journal
                .add(&mutation.id, &test.case.name, verdict.cell)?;
        }
        Ok(verdict)
    }
}

impl Verdict {
    fn of(outcome: Outcome, was_flaky: bool) -> Self {
        Self {
            cell: Finished { outcome, was_flaky },
            reason: None,
        }
    }
}

/// False for a kill that was repeated too seldom, as its test has been seen to vary since.
pub fn is_settled(cell: Finished, test: &Test) -> bool {
    !cell.outcome.is_kill() || cell.was_flaky || !test.is_flaky()
}

/// The same job on the unchanged code.
fn control<'a>(test: &Test, job: Job<'a>) -> Job<'a> {
    Job {
        mutant: None,
        clock: TimeLimit::patient(test.time + WARM_UP),
        first_clock: None,
        ..job
    }
}
