//! The goals of test generation. Each lists its targets, and gives each a fitness function.

pub mod decisions;
pub mod mutants;
pub mod states;
