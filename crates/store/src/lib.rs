//! Measurements and suites as versioned Parquet.
//!
//! Every write is atomic: a reader sees the old result or the new one, whole. This is the only
//! crate that knows polars.

pub mod archive;
mod coverage;
mod error;
mod folder;
mod format;
mod found;
mod inputs;
mod kills;
mod listing;
mod observed;
mod parquet;
mod pooling;
mod real_faults;
mod recognize;
mod shards;
mod store;
mod suites;

pub use error::Error;
pub use format::FORMAT_VERSION;
pub use found::{FoundPart, holds_measurement, subject_folder};
pub use pooling::{Pooled, pool};
pub use recognize::is_ours;
pub use shards::ShardOutcomes;
pub use store::{Key, Store, StoredPart};
pub use suites::{Drawn, SuiteFileDesign, clashing_column};
