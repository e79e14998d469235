//! Marks, which record the decisions, paths and data flow of Rust source.
//!
//! A mark is an inserted call that passes its slot and a *frame*, a few words on the caller's
//! stack. What it does with the frame is not compiled in: it is a small program in shared memory,
//! written once the compiler has said which code exists. The program *notes* (logs) words of the
//! frame, and then writes to it. A *routine* is the body of a function or of a closure.

mod frame;
mod goals;
mod graph;
pub(crate) mod marked;
mod meaning;
pub(crate) mod placement;
pub(crate) mod program;
mod segment;
