//! Gauges: edits that make comparisons and patterns report their branch distance to a search.

pub(crate) mod gauge;
pub(crate) mod nodes;
mod pattern;
