//! Reads files that lab did not write: kill matrices, the scores of suites, and custom metrics.
//!
//! Such files come from spreadsheets, R and Python, so some of their meaning has to be guessed. Each
//! guess is added to the caller's list of [`Notice`]s. This crate prints nothing.

mod custom_metrics;
mod error;
mod matrices;
mod notice;
mod number;
mod sheet;
mod suite_tables;
mod text_file;

pub use custom_metrics::{CustomMetrics, KnownTests};
pub use error::Error;
pub use matrices::{Axis, Imported, MatrixOptions, read_matrix};
pub use notice::Notice;
pub use suite_tables::{
    ColumnNames, column_of_heading, is_table, read_suite_tables, refuse_archive,
    setting_differences,
};
pub use text_file::read_text;
