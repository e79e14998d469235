//! Runs a program so that it can alter no file and signal no process outside what a policy names,
//! and reports what it did.
//!
//! A **supervisor** process starts the program behind a seccomp filter, which shows it each system
//! call that names a file, an address or a process. It refuses what the policy does not allow, so
//! every refusal is known. The kernel enforces the same policy, by read-only mounts or by Landlock,
//! as a supervisor alone could be outrun by another thread.
//!
//! On the portable path, a preloaded library takes the place of the filter.

mod family;
#[cfg(target_os = "linux")]
mod filtered;
mod guard;
mod handle;
mod launcher;
mod messages;
mod moves;
mod overlay_folder;
mod preloaded;
mod supervisor;
mod tier;
mod undo;
mod watcher;

pub use handle::Sandbox;
pub(crate) use launcher::end_all;
pub use launcher::serve_if_launcher;
pub use overlay_folder::folder_to_overlay;
pub use tier::best_tier;
