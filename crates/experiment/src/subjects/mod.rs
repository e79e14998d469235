//! Turns what the user names into subjects: folders, published packages, git URLs and manifests.

pub(crate) mod document;
mod manifest;
mod origins;
mod resolve;

pub use resolve::{resolve, resolve_one};
