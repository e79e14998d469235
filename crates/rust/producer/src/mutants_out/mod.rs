//! Writes results as the folder `mutants.out` of cargo-mutants, for the scripts that read it.

mod contents;
mod diff;
mod folder;

pub use contents::MutantsOut;
pub use folder::OutputFolder;
