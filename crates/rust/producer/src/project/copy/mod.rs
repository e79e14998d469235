//! Fetches a subject, and keeps a copy of it in the cache.

mod bulk;
pub(crate) mod fetch;
mod guard;
pub(super) mod mirror;
mod prune;
pub(crate) mod repository;
mod sync;
mod trees;

pub(crate) use bulk::Bulk;
pub(crate) use trees::Trees;
