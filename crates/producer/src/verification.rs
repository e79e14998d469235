//! The result of checking a measurement against plain runs.

use lab_model::MutantId;

/// What was checked, and what did not agree.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verification {
    /// Mutants that the measurement calls viable.
    pub mutants: usize,
    /// Mutants that it calls unviable.
    pub unviable: usize,
    /// Pairs of a mutant and a test.
    pub cells: usize,
    /// Tests on the unchanged code.
    pub tests: usize,
    /// The disagreements, excused or not.
    pub findings: Vec<Finding>,
}

/// A disagreement between the measurement and a plain build.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// `None` on the unchanged code.
    pub mutant: Option<MutantId>,
    /// `None` if it is about whether the mutant compiles.
    pub test: Option<String>,
    /// What the measurement says.
    pub measured: &'static str,
    /// What the plain build does.
    pub plain: &'static str,
    /// Why the two may differ. With none, the measurement is wrong.
    pub excuse: Option<&'static str>,
}
