//! What `lab generate` needs: a worker that makes calls, and the trail that each leaves.

mod clock;
#[allow(dead_code)] // Some of it is for the other side.
mod exchange;
pub mod fence;
#[path = "../filter.rs"]
mod filter;
pub mod gauge;
pub mod lent;
pub mod supply;
pub mod trail;
pub mod worker;
