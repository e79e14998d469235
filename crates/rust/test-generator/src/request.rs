//! What a caller asks of the test generator.

use lab_model::{Coverage, Mutant};
use lab_mutant_generator::OperatorSet;
use lab_producer::StateSettings;
use lab_search::Search;

/// The settings of one run of the test generator.
pub struct Request {
    /// What the generated tests are to reach.
    pub goal: Goal,
    /// The search method, and its budget for each target.
    pub search: Search,
    /// The seed of all random choices. The same seed finds the same inputs.
    pub seed: u64,
    /// Whether the source of the tests is written, and checked on the unchanged code.
    pub emits: bool,
}

/// What generated tests are to reach.
pub enum Goal {
    /// Every outcome of each decision.
    Decisions,
    /// Program states on each line that the given coverage of the existing tests does not have.
    States(StateSettings, Coverage),
    /// A kill of each of these surviving mutants, which the given operators made.
    Mutants(OperatorSet, Vec<Mutant>),
}
