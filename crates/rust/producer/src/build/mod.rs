//! Builds the instrumented copy, and lists its tests.

mod builder;
mod compile;
pub(crate) mod doctests;
mod embedded;
mod examples;
mod freshness;
mod listing;
pub(crate) mod original_path;
mod reads;
mod trim;

pub(crate) use crate::project::digest::context as context_digest;
pub use builder::Builder;
pub use compile::{Compiled, build_plain, compile_and_withdraw};
pub use listing::TestTarget;
pub(crate) use listing::{Harness, Test, list_tests};
pub(crate) use original_path::Originals;
