//! Gauges: edits that make comparisons and patterns report their branch distance to a search.

mod gauge;
mod nodes;
mod pattern;

pub(crate) use gauge::{Gauge, gauges};
pub use nodes::callees;
