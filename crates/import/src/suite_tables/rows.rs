//! Which rows of a user's table are suites, and of which subject.

use std::collections::{HashMap, HashSet};

use lab_report::is_invisible;

use super::headings::{key, says_percent};
use crate::error::Error;
use crate::notice::Notice;
use crate::number::folded;
use crate::sheet::{Row, Sheet};

const MAX_SUBJECTS: usize = 1000;
/// The labels, as [`key`]s, of rows that sum up other rows.
const SUMMARIES: &str = "total totals subtotal grandtotal sum count overall mean average avg median \
    sd std stdev stddev standarddeviation variance min minimum max maximum";

/// Removes a first row that has no digit. It gives the units, so a `%` in it goes into the heading.
pub fn drop_units(sheet: &mut Sheet, notices: &mut Vec<Notice>) {
    let is_units = |row: &Row| {
        !row.cells
            .concat()
            .contains(|character: char| character.is_numeric())
    };
    if sheet.rows.first().is_some_and(is_units) {
        let row = sheet.rows.remove(0);
        notices.push(Notice::Note(format!(
            "{}: it has no number, and is left out",
            sheet.place(&row)
        )));
        for (heading, unit) in sheet.headings.iter_mut().zip(row.cells) {
            if says_percent(&unit) {
                *heading += " (%)";
            }
        }
    }
}

/// Removes rows of totals and means, whose label stands in the column of the subject or the suite,
/// or in the first. A label that is the subject of several rows is a real subject's name. So is one
/// in a first column of other names, such as those of methods, if its row has a subject.
pub fn drop_summaries(
    sheet: &mut Sheet,
    subject: usize,
    suite: Option<usize>,
    notices: &mut Vec<Notice>,
) {
    let labels = Vec::from_iter(SUMMARIES.split(' '));
    let is_summary =
        |cell: &str| cell.starts_with(char::is_alphabetic) && labels.contains(&&*key(cell));
    let mut rows_of: HashMap<String, usize> = HashMap::new();
    for row in &sheet.rows {
        *rows_of.entry(row.cells[subject].clone()).or_default() += 1;
    }
    let is_name = |cell: &str| cell.ends_with(char::is_alphabetic) && !is_summary(cell);
    let has_names_first = sheet.rows.iter().any(|row| is_name(&row.cells[0]));
    let label = |row: &Row| {
        let first = (!has_names_first || row.cells[subject].is_empty()).then_some(0);
        let is_alone = |&column: &usize| column != subject || rows_of[&row.cells[column]] == 1;
        let columns = [subject].into_iter().chain(first).chain(suite);
        columns
            .filter(is_alone)
            .find(|&column| is_summary(&row.cells[column]))
    };
    let mut doubted = HashSet::new();
    for row in std::mem::take(&mut sheet.rows) {
        match label(&row) {
            Some(column) => notices.push(Notice::Note(format!(
                "{}: the row `{}` is left out, as it is no suite",
                sheet.place(&row),
                row.cells[column]
            ))),
            None => {
                let name = &row.cells[0];
                if subject != 0 && is_summary(name) && doubted.insert(name.clone()) {
                    notices.push(Notice::Warning(format!(
                        "{}: the row `{name}` is taken for a suite; delete it if it sums up others",
                        sheet.place(&row)
                    )));
                }
                sheet.rows.push(row);
            }
        }
    }
}

/// Groups the rows by subject, in the order of the file. Names that differ only in case are one.
pub fn by_subject(
    sheet: &Sheet,
    column: usize,
    notices: &mut Vec<Notice>,
) -> Result<Vec<(String, Vec<usize>)>, Error> {
    let mut subjects: Vec<(String, Vec<usize>)> = Vec::new();
    let (mut by_spelling, mut by_key) = (HashMap::new(), HashMap::new());
    for (index, row) in sheet.rows.iter().enumerate() {
        let name = &row.cells[column];
        if !by_spelling.contains_key(name) {
            let place = *by_key.entry(folded(name)).or_insert(subjects.len());
            if name.is_empty() {
                return Err(sheet.fault_in(row, "it has no subject; fill that cell in each row"));
            } else if name.contains(is_invisible) {
                return Err(sheet.fault_in(
                    row,
                    "its subject holds a line break or another control character; remove that",
                ));
            } else if place == MAX_SUBJECTS {
                return Err(sheet.fault(format!("it has more subjects than the limit of {MAX_SUBJECTS}; check which column names them")));
            }
            match subjects.get(place) {
                Some((first, _)) => notices.push(Notice::Warning(format!(
                    "{}: `{name}` is taken for `{first}`",
                    sheet.place(row)
                ))),
                None => subjects.push((name.clone(), Vec::new())),
            }
            by_spelling.insert(name, place);
        }
        subjects[by_spelling[name]].1.push(index);
    }
    // A slip of the pen would take a suite from its subject.
    for (name, rows) in subjects.iter().filter(|(_, rows)| rows.len() == 1) {
        notices.push(Notice::Warning(format!(
            "{}: `{name}` has only this row; check its spelling",
            sheet.place(&sheet.rows[rows[0]])
        )));
    }
    Ok(subjects)
}
