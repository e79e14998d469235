//! Marks that record the decisions, paths and data flow of Rust source.
//!
//! A mark is a call with a number. What it does is in a [`Program`], which is written once the
//! compiler has said which code it compiles. This crate does no I/O.

mod frame;
mod goals;
mod graph;
mod marks;
mod meaning;
mod program;
mod segment;

pub use marks::place_marks;
pub use program::{Assembled, Marked, Program};
