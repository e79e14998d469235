//! What SQL statements read and write, and the log in which the runtime tells `lab` of them.
//!
//! The runtime analyses the statements that run, and `lab` the string literals that do not. The
//! runtime can have no dependencies, so this reads SQL by its tokens and brackets, without a parser.

mod changes;
pub mod events;
mod expressions;
pub mod plan;
mod planner;
pub mod schema;
mod selects;
mod sources;
#[cfg(test)]
mod tests;
pub mod tokens;

pub use planner::plan;
