//! Child processes that are capped, and never outlive their parent.
//!
//! This is the only place where `lab` starts a process. It works on Linux.

#![allow(unsafe_code)]

mod child;
mod descriptors;
mod memory;
mod watchdog;

pub use child::{Child, end_all, output, output_with};
pub use memory::{SharedMemory, anonymous_file};
