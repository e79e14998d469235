//! The groups of flags that several commands share.

mod analysis;
mod cargo;
pub mod foreign;
pub mod hints;
mod measure;
mod select;
mod shortcuts;

pub use analysis::AnalysisFlags;
pub use measure::{MeasureFlags, OUTSIDE, StateFlags, custom_metrics};
pub use select::Select;
pub use shortcuts::Shortcuts;
