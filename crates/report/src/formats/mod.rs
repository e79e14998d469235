//! One module for each format of a table.

pub mod csv;
pub mod latex;
pub mod markdown;
pub mod plain;

use crate::Table;

/// The tables that have a row, with a blank line between.
fn apart(tables: &[Table], render: impl Fn(&Table) -> String) -> String {
    let filled = tables.iter().filter(|it| !it.rows.is_empty());
    Vec::from_iter(filled.map(|it| render(it).trim_end().to_owned())).join("\n\n")
}
