//! Probes that record the program state at each line of Rust source.
//!
//! [`Probes`] first reads every variable in scope at every point. The compiler then decides: each
//! read that it rejects is withdrawn, and counted. This crate does no I/O.

mod field_checks;
mod fields_impl;
mod gauges;
mod marks;
mod placement;
mod probes;

pub use gauges::callees;
pub use marks::{Assembled, Marked, Program};
pub use probes::{Probe, Probes};
