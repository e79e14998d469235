//! What coverage needs: probes hash the values of variables, and marks follow the flow of control.

pub mod control;
pub mod debug_text;
pub mod hasher;
pub mod mark;
pub mod pointee;
pub mod probe;
mod std_types;
mod type_names;
