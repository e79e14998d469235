//! What instrumented code calls. It has no dependencies, and does nothing outside a session.
//!
//! `--cfg probes` adds what only the observation of states needs, which is most of the code.
//! `--cfg search` goes with it, and makes marks lead a search for inputs.

#![feature(const_eval_select, core_intrinsics, linkage, specialization)]
#![cfg_attr(probes, feature(try_trait_v2))]
#![allow(incomplete_features, internal_features, improper_ctypes_definitions)]

mod casting;
#[cfg(probes)]
mod debug_text;
#[cfg(probes)]
mod hasher;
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
mod unstable;
mod variables;

pub use sleep::ASLEEP;
pub use unstable::{decided, enter, operands, site, step};
#[cfg(probes)]
pub use {
    hasher::{Fields, Hasher, Observe},
    mark::watch,
    pointee::Pointee,
    probe::Entry,
    unstable::probes::{mark, scalar_state, state, tried},
};
#[cfg(search)]
pub use {
    search::{fence, gauge::FAR, lent::lend, supply::Supply, worker::serve},
    unstable::search::{apart, gauge, least, patterns},
};

/// Each use draws a warning, which tells `lab` that the code around it is compiled in this build.
#[deprecated]
pub const COMPILED: () = ();
