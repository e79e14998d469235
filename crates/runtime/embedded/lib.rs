//! What instrumented code calls. It has no dependencies, and does nothing outside a session.

#![feature(const_eval_select, core_intrinsics, specialization)]
#![allow(incomplete_features, internal_features, improper_ctypes_definitions)]

mod debug_text;
mod hasher;
#[allow(dead_code)] // Some of it is for the other side.
mod layout;
mod probe;
mod server;
mod session;
mod std_types;
mod switch;
mod unstable;

pub use hasher::{Fields, Hasher, Observe};
pub use probe::Entry;
pub use unstable::{scalar_state, site, state, step};

/// Each use draws a warning, which tells `lab` that the code around it is compiled in this build.
#[deprecated]
pub const COMPILED: () = ();
