//! Instruments Rust source to record what a test covers. This crate does no I/O.
//!
//! - A *probe* is an inserted call that hashes the variables in scope at a line, for PSC.
//! - A *mark* is an inserted call on each way out of a branch, for decisions, paths and data flow.
//! - A *hook* tells of an access to shared state, or of a callback, for data flow across calls.
//! - A *gauge* reports the branch distance of a comparison, for test generation.
//!
//! Each probe, mark and hook has a *slot*, its number in the memory that the test shares with `lab`.
//! [`Probes`] first reads every variable everywhere, and withdraws each read that rustc rejects.

mod article;
mod callers;
pub mod database;
mod field_checks;
mod fields_impl;
mod function;
mod gauges;
mod marks;
mod placed;
mod placement;
mod probes;
mod shared;
mod withdrawal;

pub use callers::Caller;
pub use gauges::nodes::callees;
pub use marks::marked::MarkedFunction;
pub use marks::program::{Assembled, Program};
pub use placed::Probe;
pub use probes::Probes;
pub use shared::goals::SharedGoals;
pub use shared::plan::SharedState;
