//! What leads a search through Rust source: approach levels, and branch distances.

mod approach;
mod map;
mod outcome;

pub use approach::{Approach, Turn};
pub use map::{Chart, Map};
pub use outcome::Outcome;
