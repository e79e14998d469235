//! What `lab generate` needs: a worker that makes calls, and the edges that each call takes.

pub mod atom;
pub mod borrowed;
pub mod distance;
pub mod edges;
#[allow(dead_code)] // Some of it is for `lab`.
mod exchange;
pub mod exclusion;
pub mod supply;
pub mod worker;
