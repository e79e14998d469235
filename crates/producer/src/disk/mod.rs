//! The user's files, the build cache, and git.

pub mod bulk;
pub mod cache;
pub mod checkout;
pub mod files;
pub mod git;
pub mod inputs;
