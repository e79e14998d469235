//! Runs one test on mutants, and makes sure of each kill.

use std::time::Duration;

use lab_model::{MutantId, Outcome};
use lab_mutant_generator::Switch;
use lab_producer::Error;
use lab_producer::isolation::{KillCheck, TimeLimit, was_crowded};

use super::repeats::Repeats;
use super::trial::{RunLength, Trial};
use crate::matrix::obstacle::Obstacle;
use crate::run::result::{Certainty, PairResult, TestRun};
use crate::session::BatchOrder;

/// How often a batch is repeated on the mutants killed by a test that reads a clock or random numbers.
const BATCH_REPEATS: usize = 4;
/// A test that waits for longer than this gets its full time in the first run. That is little more
/// than the time after which it would be stopped, only to start again.
const FULL_TIME_FROM: Duration = Duration::from_millis(700);
/// A run on a mutant that computes for twice as long as the unchanged one, and this much more, needs
/// more of a core. A crowd that spares the unchanged code may then still make it fail.
const SPARE_WORK: Duration = Duration::from_millis(50);

/// What came of running a test on a mutant in a process of its own.
pub(super) enum Verdict {
    Measured(PairResult),
    Unmeasured(PairResult, Obstacle),
    /// The test passed when its kill was repeated, so it fails by chance.
    Flaky(PairResult),
    /// The test varied in a crowd, and so it may on other mutants. The pair has a result if it passed.
    Doubtful(Option<PairResult>),
    /// The test often fails in a crowd on the unchanged code. The pair has no result.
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
        let inputs =
            request
                .resolver
                .resolve_beyond(&run.activity, &baseline.activity, Some(Vec::new()));
        request.history.add_inputs(row.test, &inputs);
        if let Some(obstacle) = Obstacle::of_run(mutant, row.test, &run, request.isolation) {
            return Ok(Verdict::Unmeasured(result, obstacle));
        }
        if run.outcome == Outcome::Passed && run.caps.stack {
            result.certainty = Certainty::MayOverflow;
        } else if run.outcome == Outcome::Passed && !inputs.temporary.is_within(&row.temporary) {
            result.certainty = Certainty::MayMeetOthers;
        }
        let needs_control = inputs.has_side_effects || !run.activity.programs.is_empty();
        // A deadlock ends a run early, and is repeated, as it may be due to chance.
        let had_full_time = row.waited() > FULL_TIME_FROM
            && result.trace.steps <= baseline.budget()
            && self.time_limit().is_used_up_by(run.time);
        let is_deciding = self.length == RunLength::Deciding || had_full_time;
        if is_deciding && result.certainty == Certainty::MayBeSlow {
            result.certainty = Certainty::Certain;
        }
        let may_be_chance = match run.outcome {
            Outcome::Timeout => is_deciding && !baseline.is_deterministic,
            outcome => outcome.is_kill() && (needs_control || !baseline.is_deterministic),
        };
        let (varies, minds_crowds) = {
            let state = row.state();
            (state.is_flaky || state.is_doubted, state.minds_crowds)
        };
        // A whole binary runs on few mutants, so no other pair would show that it varies in a crowd.
        let varies = varies || is_crowded && row.test.cases.len() > 1;
        if may_be_chance && is_crowded && (minds_crowds || self.computes_more(&run)) {
            return Ok(Verdict::NeedsCalm);
        }
        // The deciding run is already the repeat of a timeout.
        let needs_repeats = match run.outcome {
            Outcome::Timeout => is_deciding && (varies || run.activity.communicated),
            _ => may_be_chance,
        };
        if !needs_repeats {
            let is_in_doubt = may_be_chance && is_crowded && !self.passes_unchanged()?;
            return Ok(if is_in_doubt {
                Verdict::Doubtful(None)
            } else {
                Verdict::Measured(result)
            });
        }
        let limit = match run.outcome {
            Outcome::Timeout => TimeLimit::brief(baseline.time),
            _ => self.time_limit(),
        };
        let repeats = Repeats {
            switch,
            limit,
            varies,
            needs_control,
            is_crowded,
        };
        let repeated = repeats.run(self)?;
        let met_crowd = is_crowded || repeated.met_crowd;
        let changed = |outcome| PairResult::new(outcome, result.trace);
        Ok(match repeated.check {
            _ if repeated.fails_unchanged && varies => Verdict::MindsCrowds,
            _ if repeated.fails_unchanged => Verdict::Doubtful(None),
            KillCheck::Confirmed => Verdict::Measured(result),
            KillCheck::Passed if varies => Verdict::Measured(changed(Outcome::Passed)),
            KillCheck::Passed if met_crowd => Verdict::Doubtful(Some(changed(Outcome::Passed))),
            KillCheck::Inconclusive if met_crowd => Verdict::NeedsCalm,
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
        let (limit, baseline) = (self.time_limit(), self.row.baseline);
        let orders = |switches: &[Switch]| self.branching.orders(baseline, switches);
        let is_sealed = baseline.is_deterministic;
        let mut results = self.runner.run_batch(&orders(switches), limit, is_sealed)?;
        self.branching.count(&self.runner.session, &results);
        if is_sealed {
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
            let repeated = self.runner.run_batch(&orders(&killed), limit, false)?;
            met_crowd |= was_crowded();
            let is_in_doubt = met_crowd && {
                let control = self
                    .runner
                    .run_batch(&[BatchOrder::default()], limit, false)?[0];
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
            RunLength::Brief if self.row.waited() <= FULL_TIME_FROM => {
                TimeLimit::brief(self.row.baseline.time)
            }
            _ => TimeLimit::deciding(self.row.baseline.time),
        }
    }
}
