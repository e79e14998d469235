//! Decides which pairs of a test and a mutant must run.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use lab_model::{MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_runtime::layout::MAX_ORDERS;

use crate::Shortcut;
use crate::baseline::Baseline;
use crate::harness::Test;
use crate::history::{History, Key};
use crate::mutants::Built;
use crate::pool::Pool;
use crate::project::Project;

/// What a run costs besides its own steps, in steps.
const REWIND_COST: u64 = 2_000;
const FORK_COST: u64 = 100_000;
/// A row is cut into parts of about this cost, beside which the start of a process is small.
const PART_COST: u64 = 10_000_000;

/// A test with its mutants.
pub(crate) struct Row<'a> {
    pub id: TestId,
    pub test: &'a Test,
    pub baseline: &'a Baseline,
    /// Those whose outcome takes no run.
    pub known: Vec<(MutantId, Outcome)>,
    pub pending: Vec<(MutantId, Switch)>,
    /// Those that are run although the test does not reach them.
    pub unreached: HashSet<MutantId>,
    /// Held outside batches, so that a test never runs beside itself and fights over a resource.
    pub turn: Mutex<()>,
}

pub(crate) fn plan<'a>(
    project: &Project,
    built: &Built,
    pool: &'a Pool<Baseline>,
    (history, keys): (&mut History, &[Key]),
) -> Vec<Row<'a>> {
    let mut by_slot: HashMap<u32, Vec<_>> = HashMap::new();
    for &(id, switch) in &built.switches {
        by_slot.entry(switch.reach).or_default().push((id, switch));
    }
    let (mut rows, mut reused) = (Vec::new(), 0);
    for ((test, baseline), id) in pool.tests.iter().zip(0..) {
        history.renew(test, baseline);
        let mut row = Row {
            id: TestId(id),
            test,
            baseline,
            known: Vec::new(),
            pending: Vec::new(),
            unreached: HashSet::new(),
            turn: Mutex::new(()),
        };
        for &(mutant, switch) in baseline
            .reached
            .iter()
            .filter_map(|it| by_slot.get(it))
            .flatten()
        {
            if let Some(outcome) = history.outcome(test, keys[mutant.0 as usize]) {
                reused += 1;
                row.known.push((mutant, outcome));
            } else {
                row.pending.push((mutant, switch));
            }
        }
        if !project.workshop.takes(Shortcut::Reach) {
            let others = built
                .switches
                .iter()
                .filter(|it| baseline.reached.binary_search(&it.1.reach).is_err());
            row.pending.extend(others.clone());
            row.unreached.extend(others.map(|it| it.0));
        }
        rows.push(row);
    }
    if reused > 0 {
        let all: usize = rows
            .iter()
            .map(|it| it.known.len() + it.pending.len())
            .sum();
        project.progress.remark(&format!(
            "{reused} of {all} pairs are kept from the last run; `--no-shortcut reuse` runs them again"
        ));
    }
    rows
}

impl Row<'_> {
    /// What one of its runs is expected to take, in steps.
    pub fn cost(&self) -> u64 {
        self.baseline.trace.steps
            + if self.baseline.rewinds {
                REWIND_COST
            } else {
                FORK_COST
            }
    }

    pub fn work(&self) -> u64 {
        self.cost() * self.pending.len() as u64
    }

    /// How many of its runs one thread takes at a time.
    pub fn part_size(&self) -> usize {
        match self.baseline.rewinds {
            true => ((PART_COST / self.cost()) as usize).clamp(1, MAX_ORDERS),
            false => usize::MAX,
        }
    }
}
