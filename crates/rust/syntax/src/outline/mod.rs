//! The parts of a file by which cargo-mutants names its mutants, and leaves some out.

mod spacing;
pub(crate) mod visitor;

pub use spacing::respace;
