//! Logs which tables, columns and rows each statement reads and writes.
//!
//! SQLite's preupdate hook reports the rows that are written. No hook reports those that are read,
//! so a query of our own asks for them, on the same connection and unseen by the subject's callbacks.

mod accesses;
mod bindings;
mod callbacks;
pub mod callers;
mod changes;
mod connection;
mod entry;
mod log;
mod query;
mod rows;
mod run;
mod shape;
