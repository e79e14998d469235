//! A table as HTML.

use maud::{Markup, html};

use crate::{Table, visible};

/// The table under its title, or nothing if it has no row.
pub fn table(table: &Table) -> Markup {
    html! { @if !table.rows.is_empty() {
        h4 { (table.title) }
        div.scrolls tabindex="0" role="group" aria-label=(table.title) { table {
            thead { tr { @for (index, name) in table.heading.iter().enumerate() {
                th.name[index < table.labels] scope="col" { (visible(name.trim())) }
            } } }
            tbody { @for row in &table.rows { tr { @for (index, cell) in row.iter().enumerate() {
                @if index < table.labels { th.name scope="row" { (cell) } } @else { td { (visible(cell)) } }
            } } } }
        } }
        @for note in &table.notes { p.small { (note) } }
    } }
}
