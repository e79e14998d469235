//! Marks that record the decisions, paths and data flow of Rust source.
//!
//! A mark is a call with a number. What it does is in a [`Program`], which is written once the
//! compiler has said which code it compiles.

mod frame;
mod goals;
mod graph;
mod meaning;
mod placement;
mod program;
mod segment;

pub(crate) use placement::place_marks;
pub use program::{Assembled, Marked, Program};
