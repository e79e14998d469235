//! Runs the pairs of a test and a mutant, spread over the threads.

mod job;
mod rows;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_producer::isolation::Isolation;

use crate::build::Builder;
use crate::build::Test;
use crate::matrix::baseline::Baseline;
use crate::matrix::history::{History, Key};
use crate::run::isolation::Places;
use crate::run::trace::Certainty;
use job::Job;
use lab_producer::Error;

/// The phase in which each test runs alone on the mutants that it reaches.
pub(crate) const RUNNING_MUTANTS: &str = "running mutants";

/// Some tests, to be run on some mutants.
pub(crate) struct Request<'a> {
    pub tests: Vec<(TestId, &'a Test, &'a Baseline)>,
    pub switches: &'a [(MutantId, Switch)],
    /// The key of each mutant of the matrix.
    pub keys: &'a [Key],
    pub slots: u32,
    /// Whether a mutant needs no more runs once a test has failed on it.
    pub stops_at_first_kill: bool,
    pub phase: &'a str,
    pub history: &'a History,
    pub isolation: &'a Isolation,
    pub places: &'a Places<'a>,
}

/// What the runs of a request showed.
#[derive(Default)]
pub(crate) struct Filled {
    /// Sorted.
    pub cells: Vec<Cell>,
    /// The pairs that passed with more stack than the plain edit has.
    pub may_overflow: Vec<(MutantId, TestId)>,
    pub obstacles: BTreeSet<Obstacle>,
    /// The tests that fail by chance.
    pub flaky: Vec<TestId>,
}

/// Why a pair of a mutant is unmeasured.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Obstacle {
    pub reason: String,
    pub mutant: MutantId,
    /// What happened in this very run, if the reason does not say it all.
    pub detail: Option<String>,
}

impl Obstacle {
    pub fn new(mutant: MutantId, reason: String, detail: Option<String>) -> Self {
        Self {
            reason,
            mutant,
            detail,
        }
    }

    /// For a kill by a test that now fails without the mutant too.
    pub fn spoilt(mutant: MutantId, test: &Test) -> Self {
        Self {
            reason: "its test no longer passes on the unchanged code".into(),
            detail: Some(format!(
                "{} no longer passes on the unchanged code",
                test.name
            )),
            mutant,
        }
    }
}

/// The cells of the request. Those that the history holds are not run again.
pub(crate) fn fill(project: &Builder, request: &Request) -> Result<Filled, Error> {
    let mut rows = rows::plan(project, request);
    if request.stops_at_first_kill {
        rows.sort_by_key(|row| row.baseline.trace.steps);
    } else {
        rows.sort_by_cached_key(|row| Reverse(row.cost() * row.pending().len() as u64));
    }
    let mut filled = Filled::default();
    let kept: usize = rows.iter().map(|row| row.results().len()).sum();
    if kept > 0 && request.phase == RUNNING_MUTANTS {
        let all: usize = rows.iter().map(|row| row.mutants.len()).sum();
        project.progress.remark(&format!(
            "{kept} of {all} pairs are kept from the last run; `--no-shortcut reuse` runs them again"
        ));
    }
    let job = Job::new(project, request, &rows);
    job.run()?;
    for (place, row) in rows.iter().enumerate() {
        let results = row.results();
        for (mutant, switch) in &row.mutants {
            let Some(&(outcome, certainty)) = results.get(mutant) else {
                continue;
            };
            // A later test may have been quicker than the first killer. Dropping it makes runs agree.
            let is_needless = !job.is_needed(place, *mutant);
            let is_undecided = certainty == Certainty::MayBeSlow && job.has_killer(*mutant);
            let is_unreached = outcome == Outcome::Passed && !row.baseline.reaches(switch);
            if is_needless || is_unreached || is_undecided && request.stops_at_first_kill {
                continue;
            }
            if certainty == Certainty::MayOverflow {
                filled.may_overflow.push((*mutant, row.id));
            }
            filled.cells.push(Cell {
                mutant: *mutant,
                test: row.id,
                outcome,
            });
        }
        if row.is_flaky.load(Relaxed) {
            filled.flaky.push(row.id);
        }
    }
    filled.cells.sort();
    filled.obstacles = job.into_obstacles();
    Ok(filled)
}

/// Whether it is a kill that no other test's result could improve on.
pub(crate) fn is_failure(outcome: Outcome) -> bool {
    outcome.is_kill() && outcome != Outcome::Timeout
}
