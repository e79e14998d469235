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

/// Table III, and then what goes beyond the paper.
pub fn comparison(it: &Comparison) -> Vec<Table> {
    vec![
        table_three::table(it),
        rivals::contrast(it),
        rivals::criteria(it, false),
        rivals::criteria(it, true),
        table_three::repeats(it),
    ]
}

fn p_value(p: f64) -> String {
    match p < 0.001 {
        true => "p<0.001".into(),
        false => format!("p={p:.3}"),
    }
}

/// A row's name, with the number of subjects behind it if some are missing.
pub(crate) fn of_some(name: &str, subjects: usize, all: usize) -> String {
    match (1..all).contains(&subjects) {
        true => format!("{name} ({subjects} of {all})"),
        false => name.into(),
    }
}

/// What a figure over so many subjects is.
pub(crate) fn over(subjects: usize) -> String {
    match subjects {
        1 => String::new(),
        _ => format!("; means over {subjects} subjects"),
    }
}
