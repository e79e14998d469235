//! Measurements and suites as versioned Parquet.
//!
//! Every write is atomic: a reader sees the old result or the new one, whole. This is the only
//! crate that knows polars.

mod columns;
mod coverage;
mod draft;
mod error;
mod inputs;
mod kills;
mod listing;
mod measurement;
mod observed;
mod pooling;
mod shards;
mod suites;
mod table;

pub use error::Error;
pub use measurement::{Provenance, Store, StoredPart};
pub use pooling::{Pooled, pool};
pub use shards::ShardOutcomes;
pub use suites::{Drawn, clashing_column};
pub use table::{FORMAT_VERSION, is_ours};
