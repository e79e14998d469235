//! The report: one page that needs no other file.

mod data;
mod input;
mod overview;
mod page;

pub use input::{Evidence, Report, Subject};
