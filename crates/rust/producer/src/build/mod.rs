//! Builds the instrumented copy, and lists its tests.

pub mod builder;
pub mod compile;
pub mod doctests;
pub mod embedded;
pub mod freshness;
pub mod reads;
pub mod tests;
pub mod trim;
