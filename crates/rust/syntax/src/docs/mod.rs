//! The doctests in documentation.

pub(crate) mod documentation;
pub(crate) mod markdown;
