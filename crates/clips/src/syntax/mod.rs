//! Reads CLIPS source as lists and tokens, and finds the rules and the actions among them.

pub mod actions;
pub mod form;
pub mod reader;
pub mod rule;
pub mod source;
