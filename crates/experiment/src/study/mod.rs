//! Draws and scores suites, and compares the criteria on them.

mod behind;
mod benchmark;
mod comparing;
mod pairs;
mod replacing;
mod report_input;
mod run;
mod sampling;

pub(crate) use behind::measurement_behind;
pub use comparing::{AnalysisOptions, read_suites};
pub use report_input::ReportInput;
pub use run::{Study, StudyResults, Variant};
pub use sampling::{SampleSummary, Sampled, Sampling};
