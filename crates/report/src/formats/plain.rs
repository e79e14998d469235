//! Tables for a terminal.

use comfy_table::CellAlignment;

use crate::Table;
use crate::table::render_all;

const GAP: u16 = 3;

/// Renders tables as aligned text. The columns that do not fit `width` go on below, with the names
/// of the rows again.
pub fn tables(tables: &[Table], width: Option<usize>) -> String {
    render_all(tables, |table| {
        let blocks = blocks(table, width.unwrap_or(usize::MAX)).into_iter();
        let parts = [table.title.clone()]
            .into_iter()
            .chain(blocks.map(|block| layout(table, &block).trim_fmt()))
            .chain([table.notes.join("\n")]);
        paragraphs(parts)
    })
}

/// Joins the texts that are not empty, with a blank line between two.
pub fn paragraphs(texts: impl IntoIterator<Item = String>) -> String {
    let mut texts = Vec::from_iter(texts.into_iter().map(|text| text.trim_end().to_owned()));
    texts.retain(|text| !text.is_empty());
    texts.join("\n\n")
}

/// How many rows a text without colours takes in a terminal that wraps it at `width`.
pub fn rows_of(text: &str, width: Option<usize>) -> usize {
    let rows = |line: &str| line.chars().count().div_ceil(width.unwrap_or(usize::MAX));
    text.lines().map(|line| rows(line).max(1)).sum()
}

/// Splits a table's columns into blocks that each fit `width`, and each start with the row names.
fn blocks(table: &Table, width: usize) -> Vec<Vec<usize>> {
    let all = Vec::from_iter(0..table.heading.len());
    let widths = layout(table, &all).column_max_content_widths();
    let (labels, figures) = all.split_at(table.labels);
    let mut blocks = vec![labels.to_vec()];
    for &column in figures {
        let last = blocks.len() - 1;
        let with_gap = |&other: &usize| usize::from(widths[other]) + usize::from(GAP);
        let used: usize = blocks[last].iter().map(with_gap).sum();
        let needed = used + usize::from(widths[column]);
        if needed > width && blocks[last].len() > labels.len() {
            blocks.push([labels, &[column]].concat())
        } else {
            blocks[last].push(column)
        }
    }
    blocks
}

fn layout(table: &Table, columns: &[usize]) -> comfy_table::Table {
    let cells =
        |row: &Vec<String>| Vec::from_iter(columns.iter().map(|&column| row[column].clone()));
    let mut layout = comfy_table::Table::new();
    layout.load_style(comfy_table::presets::NOTHING);
    layout.set_header(cells(&table.heading));
    layout.add_rows(table.rows.iter().map(cells));
    for (index, column) in layout.column_iter_mut().enumerate() {
        column.set_padding((if index == 0 { 0 } else { GAP }, 0));
        if index >= table.labels {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    layout
}
