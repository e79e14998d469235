//! Finds the files of a rule base and its tests in a subject's folder, and reads them.

pub mod base;
pub mod digest;
pub mod folder;
mod program;
pub mod suite;
