//! Fetches a subject, and keeps a copy of it in the cache.

mod bulk;
pub(crate) mod fetch;
pub(super) mod git;
mod guard;
pub(super) mod mirror;
pub(crate) mod repository;
mod sync;
pub(crate) mod trees;

pub(crate) use bulk::Bulk;
