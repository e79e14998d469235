//! What leads a search through Rust source: approach levels, and branch distances.
//!
//! A [`Map`] says which decisions control a mark, and a [`Gauge`] makes the code tell how near a
//! decision came to its other outcome. This crate does no I/O.

mod approach;
mod gauge;
mod map;
mod nodes;
mod outcome;
mod pattern;

pub use approach::{Approach, Turn};
pub use gauge::{Gauge, gauges};
pub use map::{Chart, Map};
pub use nodes::callees;
pub use outcome::Outcome;
