//! Measures subjects, whole or as shards, and reuses what is stored.
//!
//! A measurement is stored in two parts, each under a key of its own: the states that each test
//! reaches, and the outcomes of the tests on the mutants.

mod measured;
mod measurer;
mod reuse;
pub(crate) mod shards;
mod stored;

pub use measured::{
    IdentifiedSubject, Measured, MeasuredShard, Stored, all_omissions, provenance_of,
};
pub(crate) use measured::{key_of, provenance};
pub use measurer::{Measurer, whole_matrix};
pub use shards::merge;
pub(crate) use stored::load_stored;
