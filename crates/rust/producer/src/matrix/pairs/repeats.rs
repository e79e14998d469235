//! Repeats a kill, to see that it is the mutant's doing.
//!
//! While runs that wait overlap, more are under way than there are jobs, and a test that measures
//! time may fail for that alone. So in such a crowd, each repeat goes with a run on the unchanged code.

use std::time::Duration;

use lab_model::Outcome;
use lab_mutant_generator::Switch;
use lab_producer::Error;
use lab_producer::isolation::{KillCheck, TimeLimit, confirm_kill};
use lab_producer::isolation::{can_overlap, run_each, was_crowded};

use super::trial::Trial;
use crate::run::runner::Runner;

/// The repeats of a test that waits for longer than this are started together.
const LONG_WAIT: Duration = Duration::from_millis(200);
/// How many runs of each side are started together: at first, and if the test has varied.
const USUAL_DRAWS: usize = 4;
const MANY_DRAWS: usize = 10;
/// How often a test that is known to vary may fail on the unchanged code beside the 20 repeats of a
/// kill. Chance alone hardly ever fails all of one side, and so few of the other.
const FAILURES_IF_VARYING: u32 = 8;

/// How the repeats of one kill are to be run.
#[derive(Clone, Copy)]
pub(super) struct Repeats {
    pub switch: Switch,
    pub limit: TimeLimit,
    /// Whether the test is known to vary, so that the kill must repeat many times.
    pub varies: bool,
    /// Whether the test must pass on the unchanged code first, as the kill may have spoilt something.
    pub needs_control: bool,
    /// Whether the run that killed met a crowd.
    pub is_crowded: bool,
}

/// What the repeats of a kill have shown.
pub(super) struct Repeated {
    pub check: KillCheck,
    /// Whether any of the runs met a crowd.
    pub met_crowd: bool,
    /// Whether the unchanged code failed in a crowd too often for the kill to count.
    pub fails_unchanged: bool,
}

/// The outcome of one run, and whether it met a crowd.
type Draw = (Outcome, bool);

impl Repeats {
    pub fn run(self, trial: &mut Trial) -> Result<Repeated, Error> {
        let (mut met_crowd, mut has_passed, mut failed_controls) = (false, false, 0);
        let allowed_failures = if self.varies { FAILURES_IF_VARYING } else { 0 };
        let (mut time, mut drawn) = (trial.row.baseline.time, [Vec::new(), Vec::new()]);
        // A slow test is repeated less often, which a crowd does not allow, and a wait does not need.
        if self.is_crowded && !trial.row.waited().is_zero() {
            time = Duration::ZERO;
        }
        let check = confirm_kill(time, self.varies, self.needs_control, |is_mutated| {
            let needs_many = self.varies || has_passed;
            let mut draw = |is_mutated| self.draw(trial, &mut drawn, is_mutated, needs_many);
            let (outcome, is_crowded) = draw(is_mutated)?;
            met_crowd |= is_crowded;
            // After a pass, the rates of failure on both sides are compared anyway.
            has_passed |= is_mutated && outcome == Outcome::Passed;
            if is_mutated && is_crowded && outcome.is_kill() && !has_passed {
                failed_controls += u32::from(draw(false)?.0 != Outcome::Passed);
            }
            Ok::<_, Error>(if failed_controls > allowed_failures {
                Outcome::Unmeasured
            } else {
                outcome
            })
        })?;
        Ok(Repeated {
            fails_unchanged: failed_controls > allowed_failures,
            check,
            met_crowd,
        })
    }

    /// The next run on the mutant or on the unchanged code. `drawn` holds the runs of each side
    /// that were started beside earlier ones, and are yet to be used.
    fn draw(
        self,
        trial: &mut Trial,
        drawn: &mut [Vec<Draw>; 2],
        is_mutated: bool,
        needs_many: bool,
    ) -> Result<Draw, Error> {
        let patient = TimeLimit::patient(trial.row.baseline.time);
        let run = |runner: &mut Runner, is_mutated: bool| {
            let run = if is_mutated {
                runner.run_mutant(self.switch, self.limit)?
            } else {
                runner.run_unchanged(patient, false)?
            };
            Ok((run.outcome, was_crowded()))
        };
        let side = usize::from(is_mutated);
        if drawn[side].is_empty() && trial.row.waited() > LONG_WAIT && can_overlap() {
            let count = if needs_many { MANY_DRAWS } else { USUAL_DRAWS };
            let mut sides = [true, false].repeat(count);
            if self.needs_control {
                sides.push(false);
            }
            let (runners, row, length) = (trial.runners, trial.row, trial.length);
            let is_needless = &trial.runner.process.is_needless;
            let draws = run_each(&sides, |&is_mutated| {
                let mut runner = length.lease(runners, row)?;
                runner.process.is_needless = is_needless.clone();
                run(&mut runner, is_mutated)
            })?;
            for (is_mutated, draw) in sides.into_iter().zip(draws) {
                drawn[usize::from(is_mutated)].push(draw);
            }
        }
        drawn[side]
            .pop()
            .map_or_else(|| run(trial.runner, is_mutated), Ok)
    }
}
