//! Runs one test on mutants, and makes sure of each kill.
//!
//! While runs that wait overlap, more are under way than there are jobs, and a test that measures
//! time may fail for that alone. So a kill in such a crowd stands only if the unchanged code passes
//! in the same crowd, between its repeats. At any doubt the pair is left to a run without a crowd.

use lab_model::{MutantId, Outcome};
use lab_mutant_generator::Switch;
use lab_producer::Error;
use lab_producer::isolation::{KillCheck, TimeLimit, confirm_kill, was_crowded};
use tracing::info;

use super::request::PairRequest;
use super::rows::Row;
use crate::matrix::obstacle::Obstacle;
use crate::run::baseline::NO_MUTANT;
use crate::run::result::{Certainty, PairResult, TestRun};
use crate::run::runner::Runner;

/// How often a batch is repeated on the mutants killed by a test that reads a clock or random numbers.
const BATCH_REPEATS: usize = 4;
/// How often a flaky test may fail on the unchanged code between the repeats of a kill: half as
/// often as that is repeated.
const FAILURES_IF_FLAKY: u32 = 10;
/// A run on a mutant that computes for twice as long as the unchanged one, and this much more, needs
/// more of a core. A crowd that spares the unchanged code may then still make it fail.
const SPARE_WORK: std::time::Duration = std::time::Duration::from_millis(50);

/// How long a run on a mutant may go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum RunLength {
    /// The run is stopped as soon as it is suspected of being endless.
    Brief,
    /// The run may make any number of calls and iterations, and is stopped only once it
    /// is a timeout.
    Deciding,
}

/// The test of one row, with a runner that is set up for it.
pub(super) struct Trial<'a, 'b> {
    pub request: &'b PairRequest<'a>,
    pub row: &'b Row<'a>,
    pub runner: &'b mut Runner<'a>,
    pub length: RunLength,
}

/// What came of running a test on a mutant in a process of its own.
pub(super) enum Verdict {
    Measured(PairResult),
    Unmeasured(PairResult, Obstacle),
    /// The test passed when its kill was repeated, so it fails by chance.
    Flaky(PairResult),
    /// The test failed in a crowd, and so it may on other mutants. The pair has no result.
    MindsCrowds,
    /// The test failed in a crowd, which proves nothing for this mutant. The pair has no result.
    NeedsCalm,
}

impl Trial<'_, '_> {
    /// Runs the test on one mutant in a forked process, and repeats a kill that may be due to chance.
    pub fn run_fork(&mut self, mutant: MutantId, switch: Switch) -> Result<Verdict, Error> {
        let (request, row, baseline) = (self.request, self.row, self.row.baseline);
        let run = self.runner.run_mutant(switch, self.time_limit())?;
        let is_crowded = was_crowded();
        let mut result = PairResult::new(run.outcome, self.runner.session.trace());
        let inputs = request.resolver.resolve(&run.activity, Some(Vec::new()));
        request.history.add_inputs(row.test, &inputs);
        if let Some(obstacle) = Obstacle::of_run(mutant, row.test, &run, request.isolation) {
            return Ok(Verdict::Unmeasured(result, obstacle));
        }
        if run.outcome == Outcome::Passed && run.caps.stack {
            result.certainty = Certainty::MayOverflow;
        }
        let needs_control = inputs.has_side_effects || !run.activity.programs.is_empty();
        let is_deciding = self.length == RunLength::Deciding;
        let may_be_chance = match run.outcome {
            Outcome::Timeout => is_deciding && !baseline.is_deterministic,
            outcome => outcome.is_kill() && (needs_control || !baseline.is_deterministic),
        };
        let (is_flaky, minds_crowds) = {
            let state = row.state();
            (state.is_flaky, state.minds_crowds)
        };
        if may_be_chance && is_crowded && (minds_crowds || self.computes_more(&run)) {
            return Ok(Verdict::NeedsCalm);
        }
        // The deciding run is already the repeat of a timeout.
        let needs_repeats = match run.outcome {
            Outcome::Timeout => is_deciding && (is_flaky || run.activity.communicated),
            _ => may_be_chance,
        };
        if !needs_repeats {
            let is_in_doubt = may_be_chance && is_crowded && !self.passes_unchanged()?;
            return Ok(if is_in_doubt {
                Verdict::MindsCrowds
            } else {
                Verdict::Measured(result)
            });
        }
        let limit = match run.outcome {
            Outcome::Timeout => TimeLimit::brief(baseline.time),
            _ => self.time_limit(),
        };
        let (check, met_crowd) = self.repeat_kill(switch, limit, is_flaky, needs_control)?;
        let changed = |outcome| PairResult::new(outcome, result.trace);
        Ok(match check {
            KillCheck::Confirmed => Verdict::Measured(result),
            KillCheck::Passed if is_flaky => Verdict::Measured(changed(Outcome::Passed)),
            _ if is_crowded || met_crowd => Verdict::MindsCrowds,
            KillCheck::Passed => Verdict::Flaky(changed(Outcome::Passed)),
            KillCheck::Inconclusive => {
                let obstacle = Obstacle::broken_test(mutant, row.test);
                Verdict::Unmeasured(changed(Outcome::Unmeasured), obstacle)
            }
        })
    }

    /// Runs the test on these mutants in one process, whose memory is reset after each. A mutant has
    /// no result if it needs its own process. The positions of the kills that did not repeat,
    /// although there was no crowd, are added to `varied`.
    pub fn run_batch(
        &mut self,
        switches: &[Switch],
        varied: &mut Vec<usize>,
    ) -> Result<Vec<Option<PairResult>>, Error> {
        let limit = self.time_limit();
        let mut results = self.runner.run_batch(switches, limit)?;
        if self.row.baseline.is_deterministic {
            return Ok(results);
        }
        let is_kill =
            |result: PairResult| result.outcome.is_kill() && result.certainty == Certainty::Certain;
        let mut met_crowd = was_crowded();
        for _ in 0..BATCH_REPEATS {
            let kills = (0..results.len()).filter(|&index| results[index].is_some_and(is_kill));
            let kills = Vec::from_iter(kills);
            if kills.is_empty() {
                break;
            }
            let killed = Vec::from_iter(kills.iter().map(|&index| switches[index]));
            let repeated = self.runner.run_batch(&killed, limit)?;
            met_crowd |= was_crowded();
            let is_in_doubt = met_crowd && {
                let control = self.runner.run_batch(&[NO_MUTANT], limit)?[0];
                self.row.state().minds_crowds || control.is_none_or(|run| run.outcome.is_kill())
            };
            for (index, again) in kills.into_iter().zip(repeated) {
                if is_in_doubt || !again.is_some_and(|result| result.outcome.is_kill()) {
                    results[index] = None;
                    if !met_crowd {
                        varied.push(index);
                    }
                }
            }
        }
        Ok(results)
    }

    /// Repeats a kill, and runs the unchanged code after each repeat that fails in a crowd. Also
    /// returns whether any run met a crowd.
    fn repeat_kill(
        &mut self,
        switch: Switch,
        limit: TimeLimit,
        is_flaky: bool,
        needs_control: bool,
    ) -> Result<(KillCheck, bool), Error> {
        let (mut met_crowd, mut has_passed, mut failed_controls) = (false, false, 0);
        let allowed_failures = if is_flaky { FAILURES_IF_FLAKY } else { 0 };
        let time = self.row.baseline.time;
        let check = confirm_kill(time, is_flaky, needs_control, |is_mutated| {
            let run = if is_mutated {
                self.runner.run_mutant(switch, limit)?
            } else {
                self.runner.run_unchanged(TimeLimit::patient(time), false)?
            };
            met_crowd |= was_crowded();
            // After a pass, the rates of failure on both sides are compared anyway.
            has_passed |= is_mutated && run.outcome == Outcome::Passed;
            if is_mutated && was_crowded() && run.outcome.is_kill() && !has_passed {
                failed_controls += u32::from(!self.passes_unchanged()?);
            }
            Ok::<_, Error>(if failed_controls > allowed_failures {
                Outcome::Unmeasured
            } else {
                run.outcome
            })
        })?;
        if check != KillCheck::Confirmed {
            let test = &self.row.test.name;
            info!(test, ?check, met_crowd, "a kill is not confirmed");
        }
        Ok((check, met_crowd))
    }

    fn passes_unchanged(&mut self) -> Result<bool, Error> {
        let limit = TimeLimit::patient(self.row.baseline.time);
        Ok(self.runner.run_unchanged(limit, false)?.outcome == Outcome::Passed)
    }

    fn computes_more(&self, run: &TestRun) -> bool {
        let unchanged = self.row.baseline.setup.pace.unwrap_or_default();
        let is_heavier = run.pace.computed > unchanged.computed * 2 + SPARE_WORK;
        // The clock of a timeout already allows for the time that it lost to others.
        unchanged.waits() && is_heavier && run.outcome != Outcome::Timeout
    }

    fn time_limit(&self) -> TimeLimit {
        match self.length {
            RunLength::Brief => TimeLimit::brief(self.row.baseline.time),
            RunLength::Deciding => TimeLimit::deciding(self.row.baseline.time),
        }
    }
}
