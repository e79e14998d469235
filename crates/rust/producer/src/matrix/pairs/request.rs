//! Which tests are to run on which mutants, and what comes of it.

use std::collections::BTreeSet;

use lab_model::{Cell, MutantId, Outcome, TestId};
use lab_mutant_generator::Switch;
use lab_producer::isolation::Isolation;

use crate::build::Test;
use crate::matrix::obstacle::Obstacle;
use crate::reuse::{History, MutantKey};
use crate::run::baseline::Baseline;
use crate::run::test_inputs::InputResolver;

/// The name of the phase in which each test runs alone on the mutants that it reaches.
pub(crate) const RUNNING_MUTANTS: &str = "running mutants";

/// Tests to run on mutants in the instrumented build, and all that those runs need.
#[derive(Clone)]
pub(crate) struct PairRequest<'a> {
    pub tests: Vec<(TestId, &'a Test, &'a Baseline)>,
    /// The mutants, sorted, each with the switch that activates it.
    pub switches: Vec<(MutantId, Switch)>,
    /// The key under which each mutant's results are stored for later runs, by the mutant's id.
    pub keys: &'a [MutantKey],
    /// How many mutation sites, each with a run-time switch, the build has.
    pub slots: u32,
    /// Whether a mutant needs no more runs once a test has failed on it.
    pub stops_at_first_kill: bool,
    /// What the log calls these runs. Only [`RUNNING_MUTANTS`] are shown as progress.
    pub phase: &'a str,
    pub history: &'a History,
    pub isolation: &'a Isolation,
    pub resolver: &'a InputResolver<'a>,
}

/// What the requested tests make of one mutant.
#[derive(Clone, Default)]
pub(crate) struct MutantOutcomes {
    /// The mutant's cells for the kill matrix, sorted.
    pub cells: Vec<Cell>,
    /// The tests that passed with more stack than they have without instrumentation.
    pub may_overflow: Vec<TestId>,
    /// Whether a test that passed may meet others in files that only the mutant leads it to.
    pub uses_other_files: bool,
}

/// The results of running the tests of a [`PairRequest`] on its mutants.
#[derive(Default)]
pub(crate) struct PairOutcomes {
    /// The cells for the kill matrix, sorted.
    pub cells: Vec<Cell>,
    /// The pairs that passed with more stack than the test has without instrumentation.
    pub may_overflow: Vec<(MutantId, TestId)>,
    pub obstacles: BTreeSet<Obstacle>,
    /// The tests that fail by chance.
    pub flaky: Vec<TestId>,
}

impl MutantOutcomes {
    /// Whether every test that reaches the mutant has passed.
    pub fn all_passed(&self) -> bool {
        self.cells
            .iter()
            .all(|cell| cell.outcome == Outcome::Passed)
    }
}
