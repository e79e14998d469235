//! Random, guided, minimal and ordered test suites. This crate does no I/O.

mod design;
mod greedy;
mod guided;

pub use design::{Design, DesignError, MAX_SUITES, random_ranks, sample};
pub use greedy::{Apfd, apfd, minimize, prioritize};
pub use guided::{Guided, guided};
