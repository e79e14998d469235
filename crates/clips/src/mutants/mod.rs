//! The mutants of rules, and what each test makes of each.

mod constants;
pub mod matrix;
pub mod operators;
mod tester;
pub mod verify;
