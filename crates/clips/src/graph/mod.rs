//! The logical path graph: which rule can enable which, and a basis of the paths through them.

pub mod basis;
pub mod effects;
pub mod enabling;
mod needs;
mod scope;
mod shape;
