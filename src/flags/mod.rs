//! The groups of flags that several commands share.

mod analysis;
mod cargo;
pub mod foreign;
pub mod hints;
mod measure;
mod scoring;
mod select;
mod shortcuts;

pub use analysis::AnalysisFlags;
pub use measure::{MeasureFlags, OUTSIDE, StateFlags, custom_metrics, wished_operators};
pub use scoring::{OperatorFlags, ScoringFlags};
pub use select::Select;
pub use shortcuts::Shortcuts;
