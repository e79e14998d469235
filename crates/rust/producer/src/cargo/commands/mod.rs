//! The cargo commands that run in the copy of a project.

pub(super) mod build;
mod build_folder;
mod documentation;
pub(super) mod driver;
pub(super) mod features;
mod launch;
pub(super) mod recording;
mod runner;
pub(super) mod targets;
