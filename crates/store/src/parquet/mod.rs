//! Reads and writes single Parquet files. This is the only module that knows polars.

mod columns;
pub mod draft;
pub mod table;
