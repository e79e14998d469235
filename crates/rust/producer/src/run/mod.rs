//! Runs tests in sandboxes, and says how each ended.
//!
//! A `TestProcess` starts one test and judges its exit. A `Runner` forks an instrumented test again
//! and again, and `reference` builds and runs the tests without instrumentation. `pool` decides
//! which tests a measurement can use.

pub mod added_tests;
pub mod baseline;
mod batch;
pub mod binaries;
mod fork_server;
mod library_path;
pub mod libtest;
pub mod pool;
pub mod process;
pub mod reference;
pub mod rejections;
pub mod result;
pub mod runner;
pub mod runner_cache;
pub mod setup;
pub(crate) mod symbols;
mod temporary;
pub mod temporary_files;
pub mod test_inputs;
