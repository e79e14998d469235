//! A baseline: the mutants that no test detects and that a project has accepted for now.

mod comparison;
mod file;

pub use comparison::{Comparison, Extent, Run};
pub use file::{BASELINE_HEADING, Baseline, Entry};
