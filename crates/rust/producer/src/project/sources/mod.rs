//! Parses the source files of a project, and chooses the functions that are measured.

mod compile_time;
pub(crate) mod const_calls;
mod crate_tree;
mod doctest_survey;
mod file;
mod read;

pub(crate) use doctest_survey::DoctestSurvey;
pub use file::{SourceFile, Sources};
pub(super) use read::read;
