//! Turns a measurement into the scores of suites.

pub mod faults;
pub mod paf;
pub mod ratio;
pub mod scorer;
pub mod suite;
