//! Gives each run of a test the same clean start, and keeps it from harming anything or anyone.
//!
//! A run first gets the least: its temporary folder. Whatever else it tries is refused and
//! reported. If that can be allowed without harm, it is, and the run starts again. A run that shares
//! anything with others runs alone, so no test ever sees a neighbour.

mod limits;
mod links;
mod permissions;
mod policy;
mod repeats;

pub use limits::{Monitor, POLL_INTERVAL, TimeLimit, step_budget};
pub use links::LinkedCopy;
pub use permissions::{Code, Permissions};
pub use policy::{Isolation, best_tier};
pub use repeats::{KillCheck, Reliability, confirm_kill, try_unchanged};
