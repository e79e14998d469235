//! Child processes that are confined, and never outlive their parent.
//!
//! This is the only place where `lab` starts a process. It works on Linux and macOS, and each call
//! to the system that std does not offer lies in `os`.

mod child;
mod descriptors;
mod effect;
#[allow(unsafe_code)]
mod os;
mod path_serde;
mod paths;
mod policy;
mod program;
mod sandbox;
mod shared_memory;
mod watchdog;

pub use child::{end_all, output, output_with};
pub use os::native::{KERNEL_FOLDERS, available_memory};
pub use os::posix::{append_to_inherited, free_bytes, inherited};
pub use os::posix::{receive_descriptors, send_descriptors};
pub use os::{anonymous_file, is_portable};
pub use policy::{Activity, Links, Policy, Refusal, Tier, Usage};
pub use program::Program;
pub use sandbox::{Sandbox, best_tier, folder_to_overlay, serve_if_launcher};
pub use shared_memory::{SharedMemory, contents};
