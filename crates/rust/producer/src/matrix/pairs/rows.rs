//! Decides which pairs of a test and a mutant must run, and holds their results.

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lab_model::{MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_runtime::layout::MAX_ORDERS;

use super::Request;
use crate::build::Builder;
use crate::build::Test;
use crate::matrix::baseline::Baseline;
use crate::run::trace::Certainty;
use lab_producer::Shortcut;

/// What a run costs besides its own steps, in steps.
const REWIND_COST: u64 = 2_000;
const FORK_COST: u64 = 100_000;
/// A row is cut into parts of about this cost, beside which the start of a process is small.
const PART_COST: u64 = 10_000_000;

type Results = BTreeMap<MutantId, (Outcome, Certainty)>;

/// A test with its mutants.
pub(super) struct Row<'a> {
    pub id: TestId,
    pub test: &'a Test,
    pub baseline: &'a Baseline,
    pub mutants: Vec<(MutantId, Switch)>,
    /// Whether the test is known to fail by chance.
    pub is_flaky: AtomicBool,
    /// Held outside batches, as all runs of a test have the same temporary folder.
    pub turn: Mutex<()>,
    results: Mutex<Results>,
}

/// The rows, with the results that the history holds.
pub(super) fn plan<'a>(project: &Builder, request: &Request<'a>) -> Vec<Row<'a>> {
    let mut by_slot: HashMap<u32, Vec<_>> = HashMap::new();
    for &(id, switch) in request.switches {
        by_slot.entry(switch.reach).or_default().push((id, switch));
    }
    let mut rows = Vec::new();
    for &(id, test, baseline) in &request.tests {
        let mutants = if project.context.takes(Shortcut::Reach) {
            let reached = baseline.reached.iter().filter_map(|slot| by_slot.get(slot));
            reached.flatten().copied().collect()
        } else {
            request.switches.to_vec()
        };
        let footprint = request
            .places
            .footprint(&baseline.activity, baseline.variables.clone());
        let is_flaky = request.history.renew(test, baseline, &footprint);
        let recall = |&(mutant, _): &(MutantId, Switch)| {
            Some((
                mutant,
                request
                    .history
                    .result(test, request.keys[mutant.0 as usize])?,
            ))
        };
        rows.push(Row {
            results: Mutex::new(mutants.iter().filter_map(recall).collect()),
            is_flaky: is_flaky.into(),
            turn: Mutex::new(()),
            id,
            test,
            baseline,
            mutants,
        });
    }
    rows
}

impl Row<'_> {
    pub fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The mutants that have no result yet.
    pub fn pending(&self) -> Vec<(MutantId, Switch)> {
        let results = self.results();
        let pending = self
            .mutants
            .iter()
            .filter(|(id, _)| !results.contains_key(id));
        pending.copied().collect()
    }

    /// What one of its runs is expected to take, in steps.
    pub fn cost(&self) -> u64 {
        let start = if self.baseline.rewinds {
            REWIND_COST
        } else {
            FORK_COST
        };
        self.baseline.trace.steps + start
    }

    /// How many of its runs one thread takes at a time.
    pub fn part_size(&self) -> usize {
        if self.baseline.rewinds {
            ((PART_COST / self.cost()) as usize).clamp(1, MAX_ORDERS)
        } else {
            usize::MAX
        }
    }
}
