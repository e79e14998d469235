//! The results of a study as tables.

mod benchmark;
mod controls;
mod digest;
mod faults;
mod replication;
mod rivals;
mod sweep;
mod table_three;
mod verdict;

use lab_analysis::Comparison;

pub use benchmark::benchmark;
pub use controls::controls;
pub use digest::Digest;
pub use faults::faults;
pub use replication::{readings, replication};
pub use sweep::sweep;
pub(crate) use verdict::overall as verdict;

use crate::Table;

/// The tables on how well criteria predict the mutation score: τ on each subject, the gap between
/// the two chosen criteria, τ of all criteria, two more coefficients, and the spread of τ over small studies.
pub fn comparison(comparison: &Comparison) -> Vec<Table> {
    vec![
        table_three::table(comparison),
        rivals::contrast(comparison),
        rivals::criteria(comparison, false),
        rivals::criteria(comparison, true),
        table_three::coefficients(comparison),
        table_three::repeats(comparison),
    ]
}
