//! Reads the public functions of a library and their types from rustdoc's JSON, with no I/O.

pub mod declaration;
mod generics;
pub mod library;
pub mod names;
pub mod signature;
pub mod types;
