//! Child processes that are confined, and never outlive their parent.
//!
//! This is the only place where `lab` starts a process. It works on Linux.

#![allow(unsafe_code)]

mod child;
mod descriptors;
mod machine;
mod memory;
mod sandbox;
mod table;
mod watchdog;

pub use child::{end_all, output, output_with};
pub use machine::{available_memory, free_bytes};
pub use memory::{SharedMemory, anonymous_file, contents};
pub use sandbox::{Activity, Links, Policy, Program, Refusal, Sandbox, Tier, Usage};
pub use sandbox::{best_tier, folder_to_overlay, serve_if_launcher};
