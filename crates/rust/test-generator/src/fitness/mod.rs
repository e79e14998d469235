//! The fitness of a run: approach levels from control dependence, with branch distances.
//!
//! A *mark* is an inserted call on each way out of a branch, known by its number, or *slot*. A run
//! reports the edges that it took from mark to mark.

pub mod approach;
pub mod graph;
pub mod outcome;
