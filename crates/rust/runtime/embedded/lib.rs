//! What instrumented code calls. It has no dependencies, and does nothing outside a session.
//!
//! `--cfg probes` adds what only the observation of states needs, which is most of the code.
//! `--cfg search` goes with it, and makes marks lead a search for inputs.
//! `--cfg stable` does without unstable features, for a compiler in which they have changed.

#![cfg_attr(
    not(stable),
    feature(const_eval_select, core_intrinsics, linkage, specialization)
)]
#![cfg_attr(stable, allow(dead_code))] // Nothing reads values.
#![allow(incomplete_features, internal_features, improper_ctypes_definitions)]

mod casting;
#[cfg(probes)]
mod debug_text;
#[cfg(probes)]
mod frame;
#[cfg(probes)]
mod hasher;
#[cfg_attr(stable, path = "stable.rs")]
#[cfg_attr(not(stable), path = "unstable.rs")]
mod hooks;
#[allow(dead_code)] // Some of it is for the other side.
mod layout;
#[cfg(probes)]
#[cfg_attr(search, allow(dead_code))] // A search has no program.
mod mark;
#[cfg(probes)]
mod pointee;
mod pristine;
#[cfg(probes)]
mod probe;
mod scalar;
#[cfg(search)]
mod search;
mod server;
#[allow(dead_code)] // Some of it is for the rewinder.
mod session;
mod sleep;
#[cfg(probes)]
mod std_types;
mod switch;
#[cfg(probes)]
mod type_names;
mod variables;

pub use hooks::{decided, enter, operands, site, step};
pub use sleep::ASLEEP;
#[cfg(probes)]
pub use {
    frame::tried,
    hasher::{Fields, Hasher, Observe},
    hooks::probes::{mark, scalar_state, state},
    mark::watch,
    pointee::Pointee,
    probe::Entry,
};
#[cfg(search)]
pub use {
    hooks::search::{apart, gauge, least, patterns},
    search::{fence::raise as filter_system_calls, gauge::FAR, lent::lend, supply::Supply, worker::serve},
};

/// Each use draws a warning, which tells `lab` that the code around it is compiled in this build.
#[deprecated]
pub const COMPILED: () = ();
