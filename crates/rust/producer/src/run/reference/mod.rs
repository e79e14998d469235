//! Builds and runs the tests without instrumentation: on the unchanged code, and on plain edits.
//!
//! The plain edit of a mutant is its replacement written into the source, as a person would.

mod build;
mod edit;
mod edited_doctests;
mod rejection;

pub(crate) use build::{EditedTest, ReferenceBuild, ReferenceRun};
pub(crate) use edit::{EditBuild, EditStatus, PlainEdit};
pub(crate) use rejection::is_rejected;
