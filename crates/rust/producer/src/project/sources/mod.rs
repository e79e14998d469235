//! Parses the source files of a project, and chooses the functions that are measured.

mod compile_time;
pub(crate) mod const_calls;
pub(crate) mod crate_tree;
mod doctest_survey;
mod features;
mod file;
mod macro_rules;
pub(crate) mod quoted;
mod read;

pub(crate) use doctest_survey::DoctestSurvey;
pub(crate) use file::MISPLACED;
pub use file::{SourceFile, Sources};
pub(super) use read::read;
