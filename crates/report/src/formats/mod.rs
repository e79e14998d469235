//! One module for each format of a table.

pub mod csv;
pub mod latex;
pub mod markdown;
pub mod plain;
