//! Tables for a terminal.

use comfy_table::CellAlignment;

use crate::Table;

const GAP: u16 = 3;

/// A table that is wider than `width` goes on below, with its names again. No figure is broken.
pub fn tables(tables: &[Table], width: Option<usize>) -> String {
    super::apart(tables, |table| {
        let blocks = blocks(table, width.unwrap_or(usize::MAX)).into_iter();
        let parts = [table.title.clone()]
            .into_iter()
            .chain(blocks.map(|it| layout(table, &it).trim_fmt()))
            .chain([table.notes.join("\n")]);
        Vec::from_iter(parts.filter(|it| !it.is_empty())).join("\n\n")
    })
}

/// The columns of each block.
fn blocks(table: &Table, width: usize) -> Vec<Vec<usize>> {
    let all = Vec::from_iter(0..table.heading.len());
    let widths = layout(table, &all).column_max_content_widths();
    let (labels, figures) = all.split_at(table.labels);
    let mut blocks = vec![labels.to_vec()];
    for &column in figures {
        let last = blocks.len() - 1;
        let needed = (blocks[last]
            .iter()
            .map(|&it| usize::from(widths[it]) + usize::from(GAP)))
        .sum::<usize>()
            + usize::from(widths[column]);
        match needed > width && blocks[last].len() > labels.len() {
            true => blocks.push([labels, &[column]].concat()),
            false => blocks[last].push(column),
        }
    }
    blocks
}

fn layout(table: &Table, columns: &[usize]) -> comfy_table::Table {
    let cells = |row: &Vec<String>| Vec::from_iter(columns.iter().map(|&it| row[it].clone()));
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
