//! Turns the inputs that a search found into a small file of tests that pass.

mod assertion;
pub mod selection;
mod source;
mod validation;
