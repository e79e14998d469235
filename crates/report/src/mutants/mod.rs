//! What became of each mutant, for people and for other tools.

mod diagnostic;
mod github;
mod kinds;
mod markdown;
mod operators;
mod priorities;
mod ranking;
mod report;
mod stryker;
mod tables;
pub(crate) mod wording;

pub use diagnostic::Screen;
pub use kinds::Kind;
pub use operators::OperatorScore;
pub use report::MutantReport;
pub use wording::describe;
