//! Builds the instrumented copy, and lists its tests.

mod blame;
mod builder;
mod compile;
mod diagnostics;
pub(crate) mod doctests;
mod entry_points;
mod examples;
mod freshness;
mod instrumented;
mod listing;
mod macros;
mod original_path;
mod pristine;
mod reads;
mod settling;
mod test_binary;
mod timestamps;
mod trim;

pub use builder::Builder;
pub use compile::{Compiled, build_plain, compile_and_withdraw};
pub(crate) use instrumented::link as runtime_link;
pub(crate) use listing::list_tests;
pub(crate) use original_path::Originals;
pub use test_binary::TestTarget;
pub(crate) use test_binary::{Binary, Case, Harness, LISTING_OPTIONS, Test};
