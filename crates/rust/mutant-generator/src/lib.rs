//! Mutants of Rust source, and the switches that put them all in one build.
//!
//! [`Mutator`] lists the textual edits of a function. [`Switches`] writes them into the source,
//! each behind a run-time switch, and lets the compiler decide which are viable. This crate does
//! no I/O.
//!
//! An operator is a variant in `operator.rs` and a rule in `finding/rules.rs`. The edits of
//! SQL lie in `sql/`.

mod finding;
mod mutant;
mod naming;
mod operator;
mod sql;
mod switching;

pub use finding::mutator::Mutator;
pub use finding::skips::SkipError;
pub use lab_model::OperatorSet;
pub use mutant::{EditedSql, Mutant, padded};
pub use naming::filter::{MutantFilter, PatternError, Patterns};
pub use naming::names::{FunctionName, MutantName, MutantNames};
pub use operator::{OPERATORS_VERSION, Operator};
pub use switching::fate::{Fate, Judgement, Obstacle};
pub use switching::switch::{Switch, Witness};
pub use switching::switches::Switches;
