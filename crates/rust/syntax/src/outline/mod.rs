//! The parts of a file by which cargo-mutants names mutants, and other tools leave code out.

mod modules;
mod opt_outs;
mod spacing;
pub(crate) mod visitor;

pub use spacing::respace;
