//! Searches for an input that meets a goal.
//!
//! An input is a tree of numbers, lists and choices, and a fitness function tells how near an input
//! comes to the goal. This crate knows nothing of Rust or processes.

mod avm;
mod axis;
mod fitness;
mod hill_climb;
mod landscape;
mod line;
mod sampler;
mod search;
mod shrink;
mod value;

pub use fitness::Fitness;
pub use sampler::Sampler;
pub use search::{Method, Search};
pub use shrink::shrink;
pub use value::{Shape, Value};
