//! What instrumented code calls. It has no dependencies, and does nothing unless `lab` started the
//! process.
//!
//! Without a feature it runs mutants. The features are:
//! - `probes`: adds the observation of states and of control flow, which is most of the code.
//! - `search`: needs `probes`, and makes marks guide a search for inputs.
//! - `sqlite`: stands between the subject and SQLite. It needs Linux, and excludes `stable`.
//! - `stable`: does without unstable Rust, for a compiler in which that has changed.

#![cfg_attr(
    not(feature = "stable"),
    feature(const_eval_select, core_intrinsics, specialization)
)]
#![cfg_attr(all(not(feature = "stable"), target_os = "linux"), feature(linkage))]
#![cfg_attr(feature = "sqlite", feature(link_arg_attribute))]
#![cfg_attr(feature = "stable", allow(dead_code))] // Nothing reads values.
#![allow(incomplete_features, internal_features, improper_ctypes_definitions)]

mod expansion;
#[cfg_attr(feature = "stable", path = "stable.rs")]
#[cfg_attr(not(feature = "stable"), path = "unstable.rs")]
mod hooks;
#[allow(dead_code)] // Some of it is for `lab`.
mod layout;
/// Every call to the operating system and to the C library.
mod os {
    #[cfg(feature = "search")]
    pub mod clock;
    #[allow(dead_code)] // Some of it is for a search, or for the rewinder.
    pub mod process;
    #[cfg(feature = "search")]
    mod seccomp;
    #[cfg(feature = "search")]
    pub mod worker_filter;
}
mod pristine;
#[cfg(feature = "probes")]
mod probes;
mod scalar;
#[cfg(feature = "search")]
mod search;
mod server;
#[allow(dead_code)] // Some of it is for probes, or for the rewinder.
mod session;
mod sleep;
#[cfg(feature = "sqlite")]
mod sqlite;
mod steps;
mod switch;
mod test_name;
#[cfg_attr(not(target_os = "linux"), allow(dead_code))] // Only Linux reuses results.
mod variables;

pub use expansion::run_expansion;
#[cfg(all(feature = "probes", not(feature = "stable")))]
pub use hooks::shared;
pub use hooks::{condition, decided, enter, operands, site, step};
pub use sleep::ASLEEP;
#[cfg(all(feature = "probes", feature = "sqlite"))]
pub use sqlite::trace::callers::{Caller, Task};
#[cfg(feature = "probes")]
pub use {
    hooks::probes::{mark, scalar_state, state},
    probes::control::{tried, watch},
    probes::hasher::{Fields, Hasher, Observe},
    probes::pointee::Pointee,
    probes::probe::Entry,
};
#[cfg(feature = "search")]
pub use {
    hooks::search::{apart, gauge, least, patterns},
    os::worker_filter::filter_system_calls,
    search::{borrowed::lend, distance::FAR, supply::Supply, worker::serve},
};

/// Each use draws a warning, which tells `lab` that the code around it is compiled in this build.
#[deprecated]
pub const COMPILED: () = ();
