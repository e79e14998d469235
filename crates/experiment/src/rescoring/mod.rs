//! Scores a measurement again: keeps some of its mutants, code or tests, or only some of its kills.

mod first_killer;
mod functions;
mod keep;
mod narrowing;
mod test_names;

pub use first_killer::FirstKiller;
pub use keep::Keep;
pub(crate) use narrowing::Whole;
pub use test_names::RustTestName;
