//! Runs the driver in a sandbox, and has it make one call after another.

pub mod confinement;
pub mod ending;
pub mod worker;
