//! Puts all the mutants of a file in one build, each behind a run-time switch.

mod blame;
mod candidate;
mod conditions;
mod embedding;
pub(crate) mod fate;
mod foresight;
mod jumps;
mod plain_macros;
pub(crate) mod switch;
pub(crate) mod switches;
#[cfg(test)]
mod tests;
mod trials;
