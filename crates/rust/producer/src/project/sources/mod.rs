//! Parses the source files of a project, and chooses the functions that are measured.

mod compile_time;
pub(crate) mod const_calls;
mod crate_tree;
pub(crate) mod doctest_survey;
mod read;

pub(crate) use read::read;
pub use read::{SourceFile, Sources};
