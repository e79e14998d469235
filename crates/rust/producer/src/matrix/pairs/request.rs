//! Which tests are to run on which mutants.

use lab_model::{MutantId, TestId};
use lab_mutant_generator::Switch;
use lab_producer::isolation::Isolation;

use crate::build::Test;
use crate::reuse::{History, MutantKey};
use crate::run::baseline::Baseline;
use crate::run::test_inputs::InputResolver;

/// Tests to run on mutants in the instrumented build, and all that those runs need.
pub(crate) struct PairRequest<'a> {
    pub tests: Vec<(TestId, &'a Test, &'a Baseline)>,
    /// The mutants, sorted, each with the switch that activates it.
    pub switches: &'a [(MutantId, Switch)],
    /// The key under which each mutant's results are stored for later runs, by the mutant's id.
    pub keys: &'a [MutantKey],
    /// How many mutation sites, each with a run-time switch, the build has.
    pub slots: u32,
    /// Whether a mutant needs no more runs once a test has failed on it.
    pub stops_at_first_kill: bool,
    /// What the progress display calls these runs.
    pub phase: &'a str,
    pub history: &'a History,
    pub isolation: &'a Isolation,
    pub resolver: &'a InputResolver<'a>,
}
