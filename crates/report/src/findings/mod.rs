//! The results of a study as tables.

mod faults;
mod replication;
mod rivals;
mod sweep;
mod table_three;

use lab_analysis::Comparison;

pub use faults::faults;
pub use replication::replication;
pub use sweep::sweep;

use crate::Table;

/// The tables of a comparison: the paper's Table III, the contrast, all criteria, and the repeats.
pub fn comparison(comparison: &Comparison) -> Vec<Table> {
    vec![
        table_three::table(comparison),
        rivals::contrast(comparison),
        rivals::criteria(comparison, false),
        rivals::criteria(comparison, true),
        table_three::repeats(comparison),
    ]
}
