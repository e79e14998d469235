//! The report: one page that needs no other file.

mod assets;
mod data;
mod figures;
mod goals;
mod input;
mod markup;
mod overview;
mod page;
mod summary;
mod terms;

pub use input::{Evidence, Report, Subject};
