//! Searches for an input that meets a goal.
//!
//! An input is a tree of numbers, lists and choices, and a goal is a function that tells how near
//! an input comes. This crate knows nothing of Rust or processes.

mod avm;
mod axis;
mod hill_climb;
mod line;
mod sampler;
mod search;
mod shrink;
mod value;

pub use sampler::Sampler;
pub use search::{Fitness, Method, Search};
pub use shrink::shrink;
pub use value::{Shape, Value};
