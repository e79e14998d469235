//! What coverage needs: probes hash the values of variables, and marks follow the flow of control.

#[allow(dead_code)] // Some of it is for `lab`.
pub mod access;
pub mod control;
pub mod debug_text;
pub mod hasher;
pub mod last_writer;
pub mod mark;
mod moved_values;
pub mod pointee;
pub mod probe;
mod std_types;
mod type_names;
