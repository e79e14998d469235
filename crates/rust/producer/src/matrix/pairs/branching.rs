//! Chooses the steps of a test's unchanged run from which its runs on mutants branch.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use lab_mutant_generator::Switch;

use crate::run::baseline::Baseline;
use crate::run::result::PairResult;
use crate::session::{BatchOrder, Session};

/// About what a checkpoint of a run costs, with the return to the one before.
const CHECKPOINT_COST: Duration = Duration::from_micros(60);

/// Plans how the runs of batches share their work, and counts those that did.
#[derive(Default)]
pub(super) struct Branching {
    is_on: bool,
    branched: AtomicUsize,
    merged: AtomicUsize,
}

impl Branching {
    /// Unless it `is_on`, each run starts with its test.
    pub fn new(is_on: bool) -> Self {
        Self {
            is_on,
            ..Self::default()
        }
    }

    /// The orders for a batch of mutants, which should be sorted by [`Baseline::first_act`].
    pub fn orders(&self, baseline: &Baseline, switches: &[Switch]) -> Vec<BatchOrder> {
        let steps = u128::from(baseline.trace.steps);
        let least_gap = CHECKPOINT_COST.as_nanos() * steps / baseline.cost.as_nanos().max(1);
        let (mut orders, mut start) = (Vec::new(), 0);
        for (position, switch) in switches.iter().enumerate() {
            let (step, acting) = baseline.first_act(switch);
            let is_shared = position + 1 < switches.len();
            if self.is_on && is_shared && u128::from(step.saturating_sub(start)) > least_gap {
                start = step;
            }
            orders.push(BatchOrder {
                site: switch.site,
                choice: switch.choice,
                start: start.min(step),
                acting,
            });
        }
        orders
    }

    /// Counts the shared runs of the batch that has just given these results.
    pub fn count(&self, session: &Session, results: &[Option<PairResult>]) {
        for number in (0..results.len()).filter(|number| results[*number].is_some()) {
            if session.batch_time(number).is_zero() {
                self.merged.fetch_add(1, Relaxed);
            } else if session.has_branched(number) {
                self.branched.fetch_add(1, Relaxed);
            }
        }
    }

    pub fn log(&self) {
        let (branched, merged) = (self.branched.load(Relaxed), self.merged.load(Relaxed));
        tracing::debug!(branched, merged, "pairs that shared a run");
    }
}
