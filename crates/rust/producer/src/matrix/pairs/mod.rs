//! Runs the pairs of a test and a mutant, spread over the threads.

mod job;
mod request;
mod rows;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_producer::Error;
use tracing::info;

use self::job::Job;
pub(super) use self::request::PairRequest;
use crate::build::Builder;
use crate::matrix::obstacle::Obstacle;
use crate::run::result::Certainty;

/// The name of the phase in which each test runs alone on the mutants that it reaches.
pub(super) const RUNNING_MUTANTS: &str = "running mutants";

/// The results of running the tests of a [`PairRequest`] on its mutants.
#[derive(Default)]
pub(super) struct PairOutcomes {
    /// The cells for the kill matrix, sorted.
    pub cells: Vec<Cell>,
    /// The pairs that passed with more stack than the test has without instrumentation.
    pub may_overflow: Vec<(MutantId, TestId)>,
    pub obstacles: BTreeSet<Obstacle>,
    /// The tests that fail by chance.
    pub flaky: Vec<TestId>,
}

/// Runs the requested tests on the mutants, except where the result of an earlier run still holds.
pub(super) fn run(builder: &Builder, request: &PairRequest) -> Result<PairOutcomes, Error> {
    let mut rows = rows::plan(builder, request);
    if request.stops_at_first_kill {
        rows.sort_by_key(|row| row.baseline.trace.steps);
    } else {
        rows.sort_by_cached_key(|row| Reverse(row.cost() * row.pending().len() as u64));
    }
    let mut outcomes = PairOutcomes::default();
    let kept: usize = rows.iter().map(|row| row.results().len()).sum();
    let all: usize = rows.iter().map(|row| row.mutants.len()).sum();
    info!(pairs = all, reused = kept, "{}", request.phase);
    if kept > 0 && request.phase == RUNNING_MUTANTS {
        builder.progress.remark(&format!(
            "{kept} of {all} pairs are kept from the last run; `--no-shortcut reuse` runs them again"
        ));
    }
    let job = Job::new(builder, request, &rows);
    job.run()?;
    for (rank, row) in rows.iter().enumerate() {
        let results = row.results();
        for (mutant, switch) in &row.mutants {
            let Some(&(outcome, certainty)) = results.get(mutant) else {
                continue;
            };
            // A later test may have been quicker than the first killer. Dropping it makes runs agree.
            let is_needless = !job.is_needed(rank, *mutant);
            let is_undecided = certainty == Certainty::MayBeSlow && job.has_killer(*mutant);
            let is_unreached = outcome == Outcome::Passed && !row.baseline.reaches(switch);
            if is_needless || is_unreached || is_undecided && request.stops_at_first_kill {
                continue;
            }
            if certainty == Certainty::MayOverflow {
                outcomes.may_overflow.push((*mutant, row.id));
            }
            outcomes.cells.push(Cell {
                mutant: *mutant,
                test: row.id,
                outcome,
            });
        }
        if row.is_flaky.load(Relaxed) {
            outcomes.flaky.push(row.id);
        }
    }
    outcomes.cells.sort();
    outcomes.obstacles = job.into_obstacles();
    Ok(outcomes)
}
