//! A subject's copy, parsed and ready to be instrumented.

pub(crate) mod changes;
pub(crate) mod copy;
pub(crate) mod digest;
pub(crate) mod lookup;
mod macro_packages;
pub(crate) mod members;
mod mutation;
mod open;
pub(crate) mod sources;
mod sqlite;

pub use open::Project;
