//! One module for each command, with its arguments, its JSON and the function that runs it.

pub mod clean;
pub mod completions;
pub mod correlate;
pub mod coverage;
pub mod faults;
pub mod generate;
pub mod import;
pub mod measure;
pub mod merge;
pub mod mutants;
pub mod pack;
pub mod report;
pub mod run;
pub mod sample;
pub mod schedule;
pub mod unpack;
pub mod verify;
