//! Measures subjects, whole or as shards, and reuses what is stored.
//!
//! A measurement is stored in two parts, each under a key of its own: the states that each test
//! reaches, and the outcomes of the tests on the mutants.

mod catalog;
mod measured;
mod measurer;
mod real_faults;
mod rescored;
mod reuse;
pub(crate) mod shards;
mod stored;

pub(crate) use catalog::Catalog;
pub use catalog::{Wanted, Wish};
pub(crate) use measured::key_of;
pub use measured::{
    IdentifiedSubject, Measured, MeasuredShard, Stored, all_omissions, provenance_of,
};
pub use measurer::{Measurer, whole_matrix};
pub use real_faults::FoundFaults;
pub(crate) use real_faults::version_label;
pub use shards::merge;
pub use stored::load_subject;
pub(crate) use stored::{load, load_folder};
