//! Searches for the call and the input that meet one target.

pub mod candidates;
pub mod case;
pub mod examples;
pub mod failures;
pub mod searcher;
