//! The calls that a Rust library allows from outside, as a driver and as tests.
//!
//! It reads rustdoc's JSON and writes source. Which calls compile is left to the compiler. This
//! crate does no I/O.

mod assertion;
mod builder;
mod call;
mod declaration;
mod generics;
mod library;
mod literal;
mod names;
mod signature;
mod suite;
mod types;
mod way;

pub use builder::CallBuilder;
pub use call::{Call, driver};
pub use declaration::Declaration;
pub use library::Library;
pub use signature::Signature;
pub use suite::{Expectation, Test, suite, test_name};
