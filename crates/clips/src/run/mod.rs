//! Runs the engine on a copy of the rule base, in a sandbox.

pub mod budget;
pub mod driver;
pub mod engine;
pub mod loading;
pub mod output;
pub mod runner;
