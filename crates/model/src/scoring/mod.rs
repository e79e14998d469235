//! Turns a measurement into the scores of suites.

pub mod faults;
mod narrowing;
pub mod paf;
pub mod ratio;
pub mod scorer;
pub mod state_mutants;
pub mod suite;
