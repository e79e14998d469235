//! The public functions of a library and their types, read from rustdoc's JSON. Nothing here does
//! I/O.

pub mod declaration;
mod generics;
pub mod library;
pub mod names;
pub mod signature;
pub mod types;
