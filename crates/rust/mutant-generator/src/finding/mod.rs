//! Lists the mutants of a function, as textual edits.

mod binary;
mod captures;
mod errors;
mod finder;
mod inference;
pub(crate) mod mutator;
mod recursion;
mod returns;
mod rules;
pub(crate) mod skips;
mod tables;
mod values;
