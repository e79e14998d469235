//! Mutants of Rust source, and the switches that put them all in one build.
//!
//! [`Mutator`] lists the textual edits of a function. [`Switches`] writes them into the source,
//! each behind a run-time switch, and lets the compiler decide which are viable. This crate does
//! no I/O.

mod binary;
mod embedding;
mod fate;
mod finder;
mod infection;
mod inference;
mod mutant;
mod mutator;
mod operator;
mod recursion;
mod returns;
mod switches;
mod values;

pub use fate::{Fate, Judgement, Obstacle};
pub use infection::Witness;
pub use lab_model::OperatorSet;
pub use mutant::{Mutant, padded};
pub use mutator::{Mutator, SkipError};
pub use operator::Operator;
pub use switches::{Switch, Switches};
