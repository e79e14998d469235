//! A table with one cell for each pair of a test and a mutant.

use std::collections::HashSet;

use super::grid::{Grid, check_detail, entry_at, is_detail};
use super::words::{Entry, SUMMARY, axis_of_heading, axis_of_names, entry, is_among};
use crate::error::Error;
use crate::matrices::options::Axis;
use crate::notice::Notice;
use crate::sheet::{Row, Sheet};

/// The headings of columns that say what all tests together make of a mutant.
const OVERALL: &str = "status result outcome killed detected";

/// Reads a table whose rows are named in the column `labels`. `axis` says what they are, if known.
pub fn read(
    sheet: &Sheet,
    labels: usize,
    axis: Option<Axis>,
    notices: &mut Vec<Notice>,
) -> Result<Grid, Error> {
    let heading = |column: &usize| &sheet.headings[*column];
    let mut columns = Vec::from_iter((0..sheet.headings.len()).filter(|&column| column != labels));
    // Before the labels, a column with no heading is the index of a data frame.
    let is_blank = |column: usize| {
        column < labels || sheet.rows.iter().all(|row| row.cells[column].is_empty())
    };
    columns.retain(|column| !(heading(column).is_empty() && is_blank(*column)));
    let (rows, columns) = without_totals(sheet, labels, columns, notices);
    let axis = match axis.or(axis_of_heading(heading(&labels))) {
        Some(axis) => axis,
        None => {
            let names = columns.iter().map(heading).filter(|name| !is_detail(name));
            let of_rows = axis_of_names(rows.iter().map(|row| &row.cells[labels]));
            guess_rows(sheet, of_rows, axis_of_names(names), notices)?
        }
    };
    let describes = |column: &usize| axis == Axis::Mutants && is_detail(heading(column));
    let (details, columns): (Vec<usize>, Vec<usize>) = columns.into_iter().partition(describes);
    for &column in &details {
        check_detail(sheet, &rows, column)?;
    }
    check_names(sheet, &columns, &rows, labels)?;
    let mut grid = Grid::new();
    for row in rows {
        if axis == Axis::Mutants {
            grid.mutant(&row.cells[labels])
                .describe(sheet, row, &details)?;
        }
        for column in &columns {
            let (test, mutant) = match axis {
                Axis::Tests => (&row.cells[labels], heading(column)),
                Axis::Mutants => (heading(column), &row.cells[labels]),
            };
            let (test, entry) = (grid.draft.test(test), entry_at(sheet, row, *column)?);
            let entries = grid.mutant(mutant);
            if entry != Entry::Unreached {
                entries.set(Some(test), entry);
            }
        }
    }
    Ok(grid)
}

/// The rows, and those of the `columns`, that do not sum up the others. One that is only named like a
/// total, as a test may be called `sum`, stays.
fn without_totals<'a>(
    sheet: &'a Sheet,
    labels: usize,
    mut columns: Vec<usize>,
    notices: &mut Vec<Notice>,
) -> (Vec<&'a Row>, Vec<usize>) {
    let heading = |column: usize| sheet.headings[column].as_str();
    let mut note = |what: &str, name: &str| {
        let path = sheet.path.display();
        notices.push(Notice::Note(format!(
            "{path}: the {what} `{name}` is left out, as it sums up the others"
        )));
    };
    let is_overall = |column: usize| is_among(heading(column), OVERALL);
    let may_be_total = |row: &Row| is_among(&row.cells[labels], SUMMARY);
    let plain_rows = Vec::from_iter(sheet.rows.iter().filter(|row| !may_be_total(row)));
    let mut plain_columns = columns.clone();
    plain_columns.retain(|&column| {
        !(is_overall(column) || is_among(heading(column), SUMMARY) || is_detail(heading(column)))
    });
    columns.retain(|&column| {
        let any_kills = |row: &Row| plain_columns.iter().any(|&at| is_kill(&row.cells[at]));
        let cells = plain_rows
            .iter()
            .map(|row| (row.cells[column].as_str(), any_kills(row)));
        let is_total = is_overall(column) || is_among(heading(column), SUMMARY) && sums_up(cells);
        if is_total {
            note("column", heading(column));
        }
        !is_total
    });
    let mut rows = Vec::from_iter(&sheet.rows);
    rows.retain(|row| {
        let any_kills = |column: usize| plain_rows.iter().any(|row| is_kill(&row.cells[column]));
        let cells = plain_columns
            .iter()
            .map(|&column| (row.cells[column].as_str(), any_kills(column)));
        let is_total = may_be_total(row) && sums_up(cells);
        if is_total {
            note("row", &row.cells[labels]);
        }
        !is_total
    });
    (rows, columns)
}

/// Whether cells can be totals. Each comes with whether the cells that it would sum up have a kill.
fn sums_up<'a>(cells: impl Iterator<Item = (&'a str, bool)>) -> bool {
    let cells = Vec::from_iter(cells);
    cells.iter().any(|(cell, _)| entry(cell).is_none())
        || cells
            .iter()
            .all(|&(cell, has_kill)| is_kill(cell) == has_kill)
}

fn is_kill(cell: &str) -> bool {
    matches!(entry(cell), Some(Entry::Ran(outcome)) if outcome.is_kill())
}

/// Decides what the rows are, from what the names of the rows and of the columns look like.
fn guess_rows(
    sheet: &Sheet,
    of_rows: Option<Axis>,
    of_columns: Option<Axis>,
    notices: &mut Vec<Notice>,
) -> Result<Axis, Error> {
    let (axis, name) = match (of_rows, of_columns) {
        _ if of_rows == of_columns => {
            return Err(sheet.fault(format!(
                "no heading among {} says which are the tests and which the mutants; for one cell \
                 a pair give --rows tests or --rows mutants, and for one row a pair give \
                 --test-column and --mutant-column. Of PIT, import the XML",
                sheet.some_headings()
            )));
        }
        (Some(Axis::Tests), _) | (_, Some(Axis::Mutants)) => (Axis::Tests, "tests"),
        _ => (Axis::Mutants, "mutants"),
    };
    notices.push(Notice::Note(format!(
        "{}: by their names, its rows are taken for the {name}; --rows says otherwise",
        sheet.path.display()
    )));
    Ok(axis)
}

/// Fails unless each row and each column has a name of its own.
fn check_names(
    sheet: &Sheet,
    columns: &[usize],
    rows: &[&Row],
    labels: usize,
) -> Result<(), Error> {
    if columns.is_empty() {
        return Err(sheet.fault("it has no column of outcomes; give a table of tests by mutants, PIT's XML or Stryker's JSON"));
    }
    let mut seen = HashSet::new();
    for &column in columns {
        let name = &sheet.headings[column];
        if name.is_empty() || !seen.insert(name) {
            let number = column + 1;
            return Err(sheet.fault(format!(
                "the heading of column {number}, `{name}`, is empty or repeated; give each column a name of its own"
            )));
        }
    }
    seen.clear();
    for row in rows {
        let name = &row.cells[labels];
        if name.is_empty() || !seen.insert(name) {
            return Err(sheet.fault_in(row, format!(
                "its name, `{name}`, is empty or repeated; give each row a name of its own, or for \
                 one row a pair give --test-column and --mutant-column"
            )));
        }
    }
    Ok(())
}
