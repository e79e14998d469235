//! Stands between the subject and SQLite, by the linker's `--wrap`.
//!
//! The linker's options travel in this crate's metadata, so they apply to just the programs that
//! link it. It makes no difference through which crate the subject calls SQLite.

#[macro_use]
#[allow(dead_code)] // Most of it is for tracing.
mod library;
mod prepare;
mod rejections;
#[cfg(feature = "probes")]
#[allow(dead_code)] // Some of it is for `lab`.
mod sql;
#[cfg(feature = "probes")]
pub mod trace;
