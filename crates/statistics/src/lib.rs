//! Rank correlation between coverage and mutation score. This crate does no I/O.

mod kendall;

pub use kendall::{Kendall, kendall};
