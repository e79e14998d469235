//! Decides which pairs of a test and a mutant must run, and holds their results.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lab_model::{MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_producer::Shortcut;

use super::request::PairRequest;
use crate::build::{Builder, Test};
use crate::run::baseline::Baseline;
use crate::run::result::{Certainty, PairResult};
use crate::run::temporary_files::TemporaryFiles;

/// Tests are sorted by how many of these times their waiting exceeds. The classes are few, and part
/// at times that tests seldom choose, so that two runs of lab agree on the order.
const WAITING_CLASSES: [Duration; 2] = [Duration::from_millis(170), Duration::from_millis(1700)];

/// One row of the kill matrix: a test, the mutants that it must run on, and its results so far.
pub(super) struct Row<'a> {
    pub id: TestId,
    pub test: &'a Test,
    pub baseline: &'a Baseline,
    pub mutants: Vec<(MutantId, Switch)>,
    /// What the test does in its temporary folder on the unchanged code.
    pub temporary: TemporaryFiles,
    state: Mutex<RowState>,
}

/// What the runs of one test on its mutants have shown so far.
#[derive(Default)]
pub(super) struct RowState {
    pub results: BTreeMap<MutantId, (Outcome, Certainty)>,
    /// Whether the test is known to fail by chance.
    pub is_flaky: bool,
    /// Whether the test has varied in a crowd. Its kills must then repeat as often as a flaky one's.
    pub is_doubted: bool,
    /// Whether the test often fails only because more runs than jobs are under way.
    pub minds_crowds: bool,
    /// The mutants on which the test runs only while no more runs than jobs are under way.
    pub uncrowded: BTreeSet<MutantId>,
}

/// Makes a row of the kill matrix for each requested test, with the reusable results of
/// earlier runs.
pub(super) fn plan<'a>(builder: &Builder, request: &PairRequest<'a>) -> Vec<Row<'a>> {
    let mut by_slot: HashMap<u32, Vec<_>> = HashMap::new();
    for &(id, switch) in &request.switches {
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
        let state = RowState {
            results: mutants.iter().filter_map(recall).collect(),
            is_flaky,
            ..RowState::default()
        };
        rows.push(Row {
            state: Mutex::new(state),
            temporary: inputs.temporary,
            id,
            test,
            baseline,
            mutants,
        });
    }
    rows
}

impl Row<'_> {
    pub fn state(&self) -> MutexGuard<'_, RowState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn result(&self, mutant: MutantId) -> Option<(Outcome, Certainty)> {
        self.state().results.get(&mutant).copied()
    }

    /// Whether the test runs on many mutants in one process.
    pub fn is_batched(&self) -> bool {
        let state = self.state();
        self.baseline.rewinds && !state.is_flaky && !state.is_doubted
    }

    /// Enters a pass for each mutant that would change nothing in the test's unchanged run, which is
    /// then its run on that mutant too. That holds for a test whose path varies as well: one of its
    /// runs on the mutant has passed, and no more is asked of any other pair.
    pub fn pass_uninfected(&self, request: &PairRequest) {
        let (baseline, mut state) = (self.baseline, self.state());
        // With more stack, or more rights than a mutant gets, a pass does not settle a pair.
        let is_privileged =
            baseline.setup.caps.stack || request.isolation.will_deny(&baseline.setup.permissions);
        if is_privileged || state.is_flaky {
            return;
        }
        let (pass, mut passes) = (PairResult::new(Outcome::Passed, baseline.trace), Vec::new());
        for (mutant, switch) in &self.mutants {
            let is_inert = baseline
                .flag_at(switch)
                .is_some_and(|flag| switch.was_inert(flag));
            if is_inert && !state.results.contains_key(mutant) {
                state
                    .results
                    .insert(*mutant, (pass.outcome, pass.certainty));
                passes.push((request.keys[mutant.0 as usize], pass));
            }
        }
        request.history.record(self.test, &passes);
    }

    /// A coarse price of the test, the lowest first. Unlike its measured cost, it hardly depends on
    /// the load of the machine, so each run of lab finds the same first killers.
    pub fn price(&self) -> (usize, bool, u64) {
        let class = WAITING_CLASSES.partition_point(|least| *least < self.waited());
        // Steps miss the start of a program, which costs as much as a hundred thousand of them.
        let starts_program = !self.baseline.activity.programs.is_empty();
        (class, starts_program, self.baseline.trace.steps)
    }

    /// How long the test sleeps or blocks on the unchanged code.
    pub fn waited(&self) -> Duration {
        self.baseline.setup.pace.unwrap_or_default().waited
    }

    /// Whether the mutant never gives another value than the original in the test's unchanged run.
    pub fn never_differs(&self, switch: &Switch) -> bool {
        let flag = self.baseline.flag_at(switch);
        flag.is_some_and(|flag| switch.kept_value(flag))
    }
}
