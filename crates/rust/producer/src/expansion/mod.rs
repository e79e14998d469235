//! Measures code that runs inside the compiler, as a proc macro or as a library that one calls.
//!
//! The macro is built once, with its probes or switches. A **user** is a crate that is compiled
//! with it: a library, a program, a test binary or a doctest. Lab repeats the user's call of rustc
//! on the unchanged source, in a sandbox, and the runtime in the macro reports each expansion.

pub(crate) mod compiler;
mod credit;
pub(crate) mod screen;
mod statics;
pub(crate) mod survey;
pub(crate) mod users;
