//! Def-use associations over a subject's SQLite databases.
//!
//! The runtime logs what each statement of a test reads and writes. A [`Trace`] replays that log,
//! and pairs each read with the writes that it met. [`associate`] gives each statement to a
//! function of the subject, and makes the goals of the five criteria.

mod contents;
mod entity;
mod goals;
mod literals;
mod owners;
#[cfg(test)]
mod tests;
mod trace;
mod transactions;

pub use goals::{Associations, associate};
pub use literals::is_sql;
pub use owners::{Code, Function, TracedTest};
pub use trace::Trace;
