//! Decides which pairs of a test and a mutant must run, and holds their results.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lab_model::{MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_producer::Shortcut;
use lab_runtime::layout::MAX_ORDERS;

use super::request::PairRequest;
use crate::build::{Builder, Test};
use crate::run::baseline::Baseline;
use crate::run::result::Certainty;

/// The overhead of a run in a reused process, in steps (calls and loop iterations) of the test.
const REWIND_COST: u64 = 2_000;
/// The overhead of a run in a fork of its own, in steps (calls and loop iterations) of the test.
const FORK_COST: u64 = 100_000;
/// The work, in calls and loop iterations, that a thread takes at a time. It dwarfs a
/// process start.
const PART_COST: u64 = 10_000_000;

type RowResults = BTreeMap<MutantId, (Outcome, Certainty)>;

/// One row of the kill matrix: a test, the mutants that it must run on, and its results so far.
pub(super) struct Row<'a> {
    pub id: TestId,
    pub test: &'a Test,
    pub baseline: &'a Baseline,
    pub mutants: Vec<(MutantId, Switch)>,
    /// Whether the test is known to fail by chance.
    pub is_flaky: AtomicBool,
    /// A lock that is held while the test runs in a fork, as its runs share one temporary folder.
    pub folder_lock: Mutex<()>,
    results: Mutex<RowResults>,
}

/// Makes a row of the kill matrix for each requested test, with the reusable results of
/// earlier runs.
pub(super) fn plan<'a>(builder: &Builder, request: &PairRequest<'a>) -> Vec<Row<'a>> {
    let mut by_slot: HashMap<u32, Vec<_>> = HashMap::new();
    for &(id, switch) in request.switches {
        by_slot.entry(switch.reach).or_default().push((id, switch));
    }
    let mut rows = Vec::new();
    for &(id, test, baseline) in &request.tests {
        let mutants = if builder.context.takes(Shortcut::Reach) {
            let reached = baseline.reached.iter().filter_map(|slot| by_slot.get(slot));
            reached.flatten().copied().collect()
        } else {
            request.switches.to_vec()
        };
        let variables = baseline.variables.clone();
        let inputs = request.resolver.resolve(&baseline.activity, variables);
        let is_flaky = request.history.revalidate(test, baseline, &inputs);
        let recall = |&(mutant, _): &(MutantId, Switch)| {
            let key = request.keys[mutant.0 as usize];
            Some((mutant, request.history.result(test, key)?))
        };
        rows.push(Row {
            results: Mutex::new(mutants.iter().filter_map(recall).collect()),
            is_flaky: is_flaky.into(),
            folder_lock: Mutex::new(()),
            id,
            test,
            baseline,
            mutants,
        });
    }
    rows
}

impl Row<'_> {
    pub fn results(&self) -> MutexGuard<'_, RowResults> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The mutants that have no result yet.
    pub fn pending(&self) -> Vec<(MutantId, Switch)> {
        let (results, mut pending) = (self.results(), self.mutants.clone());
        pending.retain(|(id, _)| !results.contains_key(id));
        pending
    }

    /// The expected cost of one run of the test on a mutant, in steps (calls and loop iterations).
    pub fn cost(&self) -> u64 {
        let start = if self.baseline.rewinds {
            REWIND_COST
        } else {
            FORK_COST
        };
        self.baseline.trace.steps + start
    }

    /// How many of the row's mutants one thread takes at a time.
    pub fn part_size(&self) -> usize {
        if self.baseline.rewinds {
            ((PART_COST / self.cost()) as usize).clamp(1, MAX_ORDERS)
        } else {
            usize::MAX
        }
    }
}
