//! What became of each mutant, for people and for other tools.

mod diagnostic;
mod github;
mod report;
mod stryker;
mod tables;
pub(crate) mod wording;

pub use diagnostic::Screen;
pub use report::MutantReport;
pub use wording::describe;
