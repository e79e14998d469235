//! Fits a table to a column or a page, by breaking its cells and splitting it into parts.
//!
//! All widths are in points, and hold for IEEEtran and for acmart.

use super::text::{width, wrapped};
use crate::{Table, names};

/// The width of a column of acmart's `sigconf`. That of IEEEtran is 252.
const COLUMN: f64 = 241.0;
/// The width of the text in acmart's `acmsmall`, the narrowest format with one column.
const PAGE: f64 = 395.0;
/// The least gap between two columns of a table, and the gap where there is room.
const GAP: f64 = 6.0;
const WIDE_GAP: f64 = 12.0;
/// The widest line of a name, and the narrower one that is tried if a table does not fit.
const NAME_WIDTHS: [f64; 2] = [100.0, 80.0];
/// The most lines of a name. Any more are left out of its middle.
const MAX_NAME_LINES: usize = 20;
/// The most lines in a float, with its caption and notes, that fit the shortest page.
const MAX_LINES: usize = 48;

/// The lines of a cell.
pub type Cell = Vec<String>;

/// What one float shows of a table.
pub struct Part {
    /// The width of the table, with the gaps between its columns.
    pub width: f64,
    pub gap: f64,
    /// Whether the float spans both columns of the page.
    pub is_wide: bool,
    pub heading: Vec<Cell>,
    pub rows: Vec<Vec<Cell>>,
    pub notes: Vec<String>,
}

/// One column of a table, with its cells broken into lines.
#[derive(Clone)]
struct Column {
    heading: Cell,
    cells: Vec<Cell>,
    width: f64,
}

/// Lays a table out in one column if it fits there, and else across the page. What is too wide or
/// too long even for that goes on in further parts.
pub fn parts(table: &Table, caption: &str, notes: &[String]) -> Vec<Part> {
    let [loose, tight] = [false, true].map(|is_tight| columns(table, is_tight));
    let fitting = [(&loose, COLUMN), (&tight, COLUMN), (&loose, PAGE)]
        .into_iter()
        .find(|(columns, room)| total(columns) <= *room);
    let blocks = match fitting {
        Some((columns, _)) => vec![columns.clone()],
        None => blocks(tight, table.labels),
    };
    let mut parts = Vec::new();
    for (number, columns) in blocks.iter().enumerate() {
        let is_last = number + 1 == blocks.len();
        parts.extend(pages(columns, caption, if is_last { notes } else { &[] }));
    }
    parts
}

/// Breaks each cell into lines. A tight figure has its interval and its p-value below it.
fn columns(table: &Table, is_tight: bool) -> Vec<Column> {
    let name_width = NAME_WIDTHS[usize::from(is_tight)];
    let column = |index: usize| {
        let cell = |row: &Vec<String>| {
            let mut text = row[index].trim().to_owned();
            if index == 0 && table.lists_criteria {
                text = in_words(&text);
            } else if is_tight && index >= table.labels {
                text = text.replace(" [", "\n[").replace(" (p", "\n(p");
            }
            let lines = text.split('\n').flat_map(|line| wrapped(line, name_width));
            abridged(lines.collect())
        };
        let cells = Vec::from_iter(table.rows.iter().map(cell));
        let heading = names::in_text(&table.heading[index]);
        let pieces = heading
            .split_inclusive([' ', '-'])
            .map(|piece| width(piece.trim_end()));
        let longest_word = pieces.fold(0.0, f64::max).min(name_width);
        let heading = abridged(wrapped(
            &heading,
            widest(cells.iter().flatten()).max(longest_word),
        ));
        Column {
            width: widest(cells.iter().flatten().chain(&heading)),
            heading,
            cells,
        }
    };
    (0..table.heading.len()).map(column).collect()
}

/// Replaces the name of a column at the start of a row's name, as in `all_defs (3 of 4)`.
fn in_words(name: &str) -> String {
    let column = name.split(" (").next().unwrap_or(name);
    format!("{}{}", names::short(column), &name[column.len()..])
}

fn abridged(mut lines: Cell) -> Cell {
    if lines.len() > MAX_NAME_LINES {
        lines.splice(MAX_NAME_LINES - 2..lines.len() - 1, ["…".into()]);
    }
    lines
}

fn widest<'a>(lines: impl Iterator<Item = &'a String>) -> f64 {
    lines.map(|line| width(line)).fold(0.0, f64::max)
}

fn total(columns: &[Column]) -> f64 {
    columns.iter().map(|column| column.width + GAP).sum::<f64>() - GAP
}

/// Splits the columns into blocks that each fit a page, and each start with the names of the rows.
fn blocks(mut columns: Vec<Column>, labels: usize) -> Vec<Vec<Column>> {
    let figures = columns.split_off(labels);
    let (mut blocks, mut block) = (Vec::new(), columns.clone());
    for column in figures {
        if block.len() > labels && total(&block) + GAP + column.width > PAGE {
            blocks.push(std::mem::replace(&mut block, columns.clone()));
        }
        block.push(column);
    }
    blocks.push(block);
    blocks
}

/// Splits the rows and the notes into parts that each fit a page.
fn pages(columns: &[Column], caption: &str, notes: &[String]) -> Vec<Part> {
    let heading = Vec::from_iter(columns.iter().map(|column| column.heading.clone()));
    let (least, gaps) = (total(columns), columns.len() as f64 - 1.0);
    let is_wide = least > COLUMN;
    let spare = if is_wide { PAGE } else { COLUMN } - least;
    let more = (spare / gaps).floor().clamp(0.0, WIDE_GAP - GAP);
    let empty = || Part {
        width: least + more * gaps,
        gap: GAP + more,
        is_wide,
        heading: heading.clone(),
        rows: Vec::new(),
        notes: Vec::new(),
    };
    let lines_of = |text: &str| wrapped(text, COLUMN).len();
    let height = |row: &[Cell]| row.iter().map(Vec::len).max().unwrap_or(1);
    // A caption is set larger than the table, and the rules take room too.
    let above = 3 * lines_of(caption) / 2 + height(&heading) + 2;
    let (mut parts, mut part, mut used) = (Vec::new(), empty(), above);
    let mut make_room = |part: &mut Part, lines: usize| {
        if used > above && used + lines > MAX_LINES {
            parts.push(std::mem::replace(part, empty()));
            used = above;
        }
        used += lines;
    };
    for index in 0..columns[0].cells.len() {
        let row = Vec::from_iter(columns.iter().map(|column| column.cells[index].clone()));
        make_room(&mut part, height(&row));
        part.rows.push(row);
    }
    for note in notes {
        make_room(&mut part, lines_of(note));
        part.notes.push(note.clone());
    }
    parts.push(part);
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(name: &str, figures: usize, rows: usize) -> Table {
        let row = [
            vec![name.to_owned()],
            vec!["-0.12 [-0.30, 0.05]".into(); figures],
        ]
        .concat();
        Table::new(&vec!["Gap"; figures + 1], 1, vec![row; rows])
    }

    #[test]
    fn a_table_takes_a_column_then_the_page_and_then_several_floats() {
        let shape = |figures| {
            Vec::from_iter(
                parts(&table("json", figures, 1), "", &[])
                    .iter()
                    .map(|part| part.is_wide),
            )
        };
        assert_eq!(
            [shape(2), shape(5), shape(12)],
            [vec![false], vec![true], vec![true, true]]
        );
    }

    #[test]
    fn a_long_table_with_long_names_loses_no_row_and_no_letter() {
        let name = "W".repeat(100);
        let parts = parts(&table(&name, 2, 30), "", &["A note.".into()]);
        assert!(parts.len() > 1 && parts.iter().all(|part| part.width <= PAGE));
        let rows = Vec::from_iter(parts.iter().flat_map(|part| &part.rows));
        assert!(rows.len() == 30 && rows.iter().all(|row| row[0].concat() == name));
        assert_eq!(parts[parts.len() - 1].notes, ["A note."]);
    }
}
