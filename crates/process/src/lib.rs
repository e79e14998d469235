//! Child processes that are capped, and never outlive their parent.
//!
//! This is the only place where `lab` starts a process. It works on Linux.

#![allow(unsafe_code)]

mod child;
mod memory;
mod sandbox;
mod watchdog;

pub use child::{Child, end_all, output};
pub use memory::{SharedMemory, anonymous_file};
pub use sandbox::{cap, hand_down};
