//! Gives each run of a test the same clean start, and keeps it from harming anything or anyone.
//!
//! A run first gets the least: its temporary folder. Whatever else it tries is refused and
//! reported. If that can be allowed without harm, it is, and the run starts again. A run that shares
//! anything with others runs alone, so no test ever sees a neighbour, and runs that wait can overlap.

mod cores;
mod limits;
mod links;
mod monitor;
mod permissions;
mod policy;
mod queue;
mod repeats;

pub use cores::{can_overlap, seats_taken, uncrowded, was_crowded};
pub use limits::{TimeLimit, step_budget};
pub use links::LinkedCopy;
pub use monitor::{IsNeedless, Monitor, POLL_INTERVAL, Pace};
pub use permissions::{Code, Permissions};
pub use policy::{Isolation, best_tier};
pub use queue::{Queue, run_each};
pub use repeats::{KillCheck, Reliability, confirm_kill, try_unchanged};
