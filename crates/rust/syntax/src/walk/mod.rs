//! The one walk of a function's control flow, in the order of evaluation.
//!
//! A `Walker` follows blocks, branches, loops, labels, jumps, closures and `cfg` attributes. It
//! keeps the variables in scope and the edges of a graph. An `Analysis` adds the nodes that it
//! cares about: see `points` and `branching`.

pub(crate) mod analysis;
mod control;
pub(crate) mod scope;
mod statements;
pub(crate) mod walker;
