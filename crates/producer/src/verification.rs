//! The result of checking a measurement against plain runs.

use lab_model::MutantId;

/// The result of checking a measurement against builds without instrumentation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verification {
    /// How many mutants were checked that compile, according to the measurement.
    pub mutants: usize,
    /// How many mutants were checked that do not compile, according to the measurement.
    pub unviable: usize,
    /// How many pairs of a mutant and a test were checked.
    pub cells: usize,
    /// How many tests were checked on the unchanged code.
    pub tests: usize,
    /// Each result that differs between the measurement and the uninstrumented builds,
    /// explained or not.
    pub findings: Vec<Finding>,
}

/// A disagreement between the measurement and a build without instrumentation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The mutant whose measured and uninstrumented results differ. `None` for the unchanged code.
    pub mutant: Option<MutantId>,
    /// The test whose measured and uninstrumented results differ. `None` if the difference is in
    /// whether the mutant compiles.
    pub test: Option<String>,
    /// The result in the measurement, in words.
    pub measured: &'static str,
    /// The result of the build without instrumentation, in words.
    pub plain: &'static str,
    /// A known reason why the uninstrumented result may differ. With none, the
    /// measurement is wrong.
    pub excuse: Option<&'static str>,
}
