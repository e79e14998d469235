//! The third stage: runs a built subject's tests in sandboxed JVMs, and finds those that pass.

pub mod command;
pub mod job;
pub mod jvm;
pub mod lines;
pub mod listing;
pub mod parallel;
pub mod pool;
mod reads;
pub mod runner;
pub mod session;
pub mod table;
