//! A table with one row for each pair of a test and a mutant.

use lab_model::Outcome;

use super::grid::{Grid, entry_at, is_detail};
use super::words::{Entry, OUTCOME, SUMMARY, entry, is_among, is_yes_or_no};
use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::{Row, Sheet};

/// Reads a table whose tests and mutants are in these two columns, and its outcomes in `named`.
pub fn read(
    sheet: &Sheet,
    [tests, mutants]: [usize; 2],
    named: Option<usize>,
    notices: &mut Vec<Notice>,
) -> Result<Grid, Error> {
    let others = (0..sheet.headings.len())
        .filter(|column| ![Some(tests), Some(mutants), named].contains(&Some(*column)));
    let (details, others): (Vec<usize>, _) =
        others.partition(|&column| is_detail(&sheet.headings[column]));
    let outcomes = match named {
        Some(column) => Some(column),
        None => outcome_column(sheet, &others, notices)?,
    };
    let mut grid = Grid::new();
    for row in &sheet.rows {
        let (test, mutant) = (&row.cells[tests], &row.cells[mutants]);
        let is_total = |label: &str, other: &str| is_among(label, SUMMARY) && other.is_empty();
        if is_total(test, mutant) || is_total(mutant, test) {
            let note = format!(
                "{}: it sums up the others, and is left out",
                sheet.place(row)
            );
            notices.push(Notice::Note(note));
            continue;
        }
        let test =
            (!["", "none", "-", "NA"].contains(&test.as_str())).then(|| grid.draft.test(test));
        let entry = match outcomes {
            Some(column) => entry_at(sheet, row, column)?,
            None => Entry::Ran(test.map_or(Outcome::Passed, |_| Outcome::Failed)),
        };
        // A row with only a test adds one that kills nothing.
        if mutant.is_empty()
            && (outcomes.is_none() || !matches!(entry, Entry::Ran(outcome) if outcome.is_kill()))
        {
            continue;
        } else if mutant.is_empty() {
            return Err(sheet.fault_in(row, "it has no mutant; fill that cell in each row"));
        }
        let entries = grid.mutant(mutant);
        entries.describe(sheet, row, &details)?;
        if !entries.set(test, entry) {
            let fault =
                "an earlier row gives this test another outcome on this mutant; keep one of them";
            return Err(sheet.fault_in(row, fault));
        }
    }
    if outcomes.is_none() {
        notices.push(Notice::Note(format!(
            "{}: it has no column of outcomes, so each pair is a kill; a survivor needs a row with no test",
            sheet.path.display()
        )));
    }
    Ok(grid)
}

/// Finds the outcomes among these columns by their heading, or else by words such as `FAIL`.
fn outcome_column(
    sheet: &Sheet,
    columns: &[usize],
    notices: &mut Vec<Notice>,
) -> Result<Option<usize>, Error> {
    let with = |holds: &dyn Fn(usize) -> bool| {
        Vec::from_iter(columns.iter().copied().filter(|&column| holds(column)))
    };
    let is_filled = |column: usize| sheet.rows.iter().any(|row| !row.cells[column].is_empty());
    let has_entries = |column: usize| {
        let is_entry = |row: &Row| entry(&row.cells[column]).is_some();
        is_filled(column) && sheet.rows.iter().all(is_entry)
    };
    let headed = with(&|column| is_among(&sheet.headings[column], OUTCOME));
    let unknown = with(&|column| !sheet.headings[column].is_empty() && is_filled(column));
    let fitting = with(&has_entries);
    let is_in_words = |column: usize| {
        !sheet
            .rows
            .iter()
            .any(|row| is_yes_or_no(&row.cells[column]))
    };
    match (&headed[..], &fitting[..]) {
        (&[column], _) => Ok(Some(column)),
        ([], &[column]) if is_in_words(column) => {
            let (path, heading) = (sheet.path.display(), &sheet.headings[column]);
            notices.push(Notice::Note(format!(
                "{path}: `{heading}` is taken for the outcome"
            )));
            Ok(Some(column))
        }
        _ if unknown.is_empty() => Ok(None),
        _ => {
            let headings = Vec::from_iter(unknown.iter().map(|&column| &*sheet.headings[column]));
            Err(sheet.fault(format!(
                "it is not clear whether the outcomes are in `{}`; name their column, in which 1 is \
                 a kill, with --outcome-column. If each row is a kill, delete the other columns",
                headings.join("` or `")
            )))
        }
    }
}
