//! Finds the outcome of each test on one mutant, and makes sure that a kill is the mutant's doing.

use std::collections::BTreeSet;

use lab_model::{Outcome, TestId};
use lab_producer::isolation::{Code, KillCheck, TimeLimit, confirm_kill};
use lab_producer::{Error, Shortcut};

use super::operators::RuleMutant;
use crate::pool::PoolTest;
use crate::run::budget;
use crate::session::Session;

const INCONCLUSIVE: &str = "a test that fails on it also fails on the unchanged code now";

/// Runs tests on one mutant.
pub struct Tester<'a> {
    session: &'a Session<'a>,
    mutant: &'a RuleMutant<'a>,
    /// Why some test could not be run on the mutant.
    pub reasons: BTreeSet<String>,
}

impl<'a> Tester<'a> {
    pub fn new(session: &'a Session<'a>, mutant: &'a RuleMutant<'a>) -> Self {
        let reasons = BTreeSet::new();
        Self {
            session,
            mutant,
            reasons,
        }
    }

    /// The outcomes of the tests that reach the mutant, which run the quickest first.
    ///
    /// A run that spends its firings is only suspected of being endless. The suspects are run again
    /// without a budget, until one is still going when its time is up.
    pub fn test(
        &mut self,
        tests: &[PoolTest],
        stops_at_kill: bool,
    ) -> Result<Vec<(TestId, Outcome)>, Error> {
        let mut order = Vec::from_iter((0..).map(TestId).zip(tests));
        order.sort_by_key(|(_, test)| test.trace.firings.count);
        let session = self.session;
        let may_show_unreached = session.reveals_rules
            || session.names_templates && self.mutant.mutant.original.contains("assert");
        let skips = session.context.takes(Shortcut::Reach) && !may_show_unreached;
        let (mut row, mut is_endless) = (Vec::new(), false);
        for (id, test) in order {
            // The engine matches conditions whether or not their rule fires.
            let action = self.mutant.action;
            let is_reached = action.is_none_or(|action| test.trace.reached.contains(&action));
            if !is_reached && skips {
                continue;
            }
            let outcome = match self.run_under_budget(test)? {
                Some(outcome) => self.confirm(test, outcome)?,
                None if is_endless && test.takes_budget => Outcome::Timeout,
                None => {
                    let outcome = self.run(test, true)?;
                    self.confirm(test, outcome)?
                }
            };
            is_endless |= outcome == Outcome::Timeout;
            if is_reached || outcome != Outcome::Passed {
                row.push((id, outcome));
            }
            // After a timeout, a test that fails is still looked for.
            if stops_at_kill && outcome.is_kill() && outcome != Outcome::Timeout {
                break;
            }
        }
        row.sort();
        Ok(row)
    }

    /// The outcome of a test, or `None` if only a run without a budget can tell.
    fn run_under_budget(&mut self, test: &PoolTest) -> Result<Option<Outcome>, Error> {
        if !test.takes_budget {
            return Ok(None);
        }
        let (runner, firings) = (&self.session.runner, test.trace.firings.count);
        let is_decided = |so_far: &str| {
            let (own, is_spent) = budget::read(so_far, &runner.marker);
            is_spent || test.oracle.rules_out(&own)
        };
        let mut job = test.job(TimeLimit::deciding(test.time));
        job.code = Code::Mutated;
        job.is_decided = Some(&is_decided);
        for source in test.sources(self.session) {
            let is_mutated = source.name == self.mutant.source.name;
            let mut edits = Vec::from_iter(is_mutated.then(|| self.mutant.edit.clone()));
            let most = budget::for_mutants(firings);
            edits.extend(budget::edits(source, most, &runner.marker));
            job.edit(source, edits);
        }
        let run = runner.run(&job, &mut test.permissions.clone())?;
        let (own, is_spent) = budget::read(&run.output, &runner.marker);
        if is_spent && run.denial.is_none() {
            return Ok(test.oracle.rules_out(&own).then_some(Outcome::Failed));
        }
        self.reasons.extend(run.denial);
        Ok(Some(test.oracle.judge(&own, run.ending)))
    }

    /// Runs a test without a budget, on the mutant or else on the unchanged code.
    fn run(&mut self, test: &PoolTest, is_mutated: bool) -> Result<Outcome, Error> {
        let is_decided = |so_far: &str| test.oracle.rules_out(so_far);
        let mut job = test.job(TimeLimit::deciding(test.time));
        job.is_decided = Some(&is_decided);
        if is_mutated {
            job.code = Code::Mutated;
            job.edit(self.mutant.source, vec![self.mutant.edit.clone()]);
        }
        let runner = &self.session.runner;
        let run = runner.run(&job, &mut test.permissions.clone())?;
        self.reasons.extend(run.denial.clone());
        Ok(test.judge(&run))
    }

    /// Checks a kill that chance may have caused. A timeout needs the unchanged code to pass now.
    fn confirm(&mut self, test: &PoolTest, outcome: Outcome) -> Result<Outcome, Error> {
        let is_certain = outcome == Outcome::Failed && !self.session.may_vary;
        if !outcome.is_kill() || is_certain {
            return Ok(outcome);
        }
        let check = if ![Outcome::Timeout, Outcome::Memory].contains(&outcome) {
            confirm_kill(test.time, false, true, |is_mutated| {
                self.run(test, is_mutated)
            })?
        } else if self.run(test, false)? == Outcome::Passed {
            KillCheck::Confirmed
        } else {
            KillCheck::Inconclusive
        };
        Ok(match check {
            KillCheck::Confirmed => outcome,
            KillCheck::Passed => Outcome::Passed,
            KillCheck::Inconclusive => {
                self.reasons.insert(INCONCLUSIVE.into());
                Outcome::Unmeasured
            }
        })
    }
}
