//! Runs tests in sandboxes, and says how each ended.

pub mod company;
pub mod isolation;
pub mod libtest;
pub mod pool;
pub mod process;
pub mod reference;
pub mod runner;
pub mod runners;
pub mod servers;
pub mod symbols;
pub mod trace;
