//! A user's table with one row for each suite.

use std::path::Path;

use lab_model::{CRITERIA, Column, Provenance, Scores, SuiteTable};
use lab_report::counted;
use lab_store::Pooled;

use super::columns::{ColumnNames, Positions, lacks};
use super::headings::{SIZE, SUBJECT, SUITE, key};
use super::{rows, shares};
use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::Sheet;

const MAX_CUSTOM_METRICS: usize = 100;

/// Reads the suites in a CSV file. A column with an unknown heading is a metric if it is `wanted`,
/// or if the file has no built-in criterion.
pub fn read(
    path: &Path,
    wanted: &[&str],
    columns: &ColumnNames,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Pooled>, Error> {
    let mut sheet = Sheet::read(path, |heading| columns.knows(heading), notices)?;
    let positions = columns.positions(&sheet, notices)?;
    rows::drop_units(&mut sheet, notices);
    rows::drop_summaries(
        &mut sheet,
        positions[SUBJECT],
        positions.get(SUITE).copied(),
        notices,
    );
    sheet.check_has_rows()?;
    let size_column = positions.get(SIZE);
    let sizes = size_column
        .map(|&column| sizes(&sheet, column))
        .transpose()?;
    let mut column = |name: &str| {
        let values = match &sizes {
            Some(sizes) if name == SIZE => {
                Ok(sizes.iter().map(|&size| Some(size.into())).collect())
            }
            _ => shares::read(&sheet, *positions.get(name)?, notices),
        };
        Some(values.map(|values| Column {
            name: name.into(),
            values,
        }))
    };
    let metrics = CRITERIA
        .iter()
        .filter_map(|criterion| column(criterion.name));
    let mut metrics: Vec<Column> = metrics.collect::<Result<_, _>>()?;
    let scores = Scores::PREDICTED.into_iter().filter_map(column);
    let scores: Vec<Column> = scores.collect::<Result<_, _>>()?;
    let has_built_in = metrics.iter().any(|metric| metric.name != SIZE);
    let custom = custom_metrics(&sheet, &positions, wanted, has_built_in, notices)?;
    metrics.extend(custom);
    if metrics.is_empty() {
        return Err(lacks(&sheet, "metric", "LC or PSC", "--metric"));
    }
    note_gaps(&sheet, metrics.iter().chain(&scores), notices);
    let suites = positions
        .get(SUITE)
        .and_then(|&column| whole_numbers(&sheet, column));
    let subject = |(subject, rows): (String, Vec<usize>)| {
        let part = |column: &Column| Column {
            name: column.name.clone(),
            values: picked(&column.values, &rows),
        };
        Pooled {
            table: SuiteTable {
                provenance: provenance(&sheet, &subject, &rows),
                subject,
                suites: rows.len(),
                sizes: sizes.as_ref().map(|sizes| picked(sizes, &rows)),
                metrics: metrics.iter().map(part).collect(),
                scores: scores.iter().map(part).collect(),
            },
            files: vec![path.into()],
            numbers: suites.as_ref().map_or_else(
                || rows.iter().map(|&row| row as u32).collect(),
                |suites| picked(suites, &rows),
            ),
        }
    };
    let subjects = rows::by_subject(&sheet, positions[SUBJECT], notices)?;
    Ok(subjects.into_iter().map(subject).collect())
}

/// What the rows of a subject record of how they were made, if `lab` wrote the table. Rows that
/// differ in more than their seed have no provenance in common.
fn provenance(sheet: &Sheet, subject: &str, rows: &[usize]) -> Provenance {
    let unknown = Provenance::from_entries(subject, |_| None);
    let columns = provenance_columns(sheet);
    let cells = |row: usize| {
        let cells = &sheet.rows[row].cells;
        columns
            .iter()
            .map(move |&(key, column)| (key, &*cells[column]))
    };
    let mut joined: Option<Provenance> = None;
    for run in rows.chunk_by(|&one, &next| cells(one).eq(cells(next))) {
        let entry = |key: &str| Some(cells(run[0]).find(|(name, _)| *name == key)?.1);
        let next = Provenance::from_entries(subject, entry);
        let Some(known) = &mut joined else {
            joined = Some(next);
            continue;
        };
        let but_seeds = |one: &Provenance| Provenance {
            seeds: Vec::new(),
            ..one.clone()
        };
        if but_seeds(known) != but_seeds(&next) {
            return unknown;
        }
        known.join(next);
    }
    joined.unwrap_or(unknown)
}

/// The columns in which `lab` records provenance. A table that lacks one of them is a user's own.
fn provenance_columns(sheet: &Sheet) -> Vec<(&'static str, usize)> {
    let column = |key| Some((key, sheet.headings.iter().position(|name| name == key)?));
    let columns: Option<Vec<_>> = Provenance::KEYS.into_iter().map(column).collect();
    columns.unwrap_or_default()
}

fn sizes(sheet: &Sheet, column: usize) -> Result<Vec<u32>, Error> {
    let size = |row| match sheet.value(row, column)? {
        Some(number) if f64::from(number as u32) == number => Ok(number as u32),
        _ => {
            let fault = format!(
                "`{}` is no size; give the number of tests",
                row.cells[column]
            );
            Err(sheet.fault_in(row, fault))
        }
    };
    sheet.rows.iter().map(size).collect()
}

fn custom_metrics(
    sheet: &Sheet,
    positions: &Positions,
    wanted: &[&str],
    has_built_in: bool,
    notices: &mut Vec<Notice>,
) -> Result<Vec<Column>, Error> {
    let (mut metrics, mut unused) = (Vec::<Column>::new(), Vec::new());
    let recorded = provenance_columns(sheet);
    for (column, heading) in sheet.headings.iter().enumerate() {
        let is_known = positions.values().any(|&known| known == column)
            || recorded.iter().any(|&(_, known)| known == column);
        if is_known || key(heading).is_empty() {
            continue;
        }
        let values = || sheet.rows.iter().map(|row| sheet.value(row, column));
        let is_numeric = || values().any(|value| matches!(value, Ok(Some(_))));
        let name = match wanted.iter().find(|name| key(name) == key(heading)) {
            Some(name) => name.trim(),
            None if counts_rows(sheet, column) => continue,
            None if !has_built_in && is_numeric() => {
                notices.push(Notice::Note(format!(
                    "{}: `{heading}` is taken for a metric",
                    sheet.path.display()
                )));
                heading
            }
            None => {
                if is_numeric() {
                    unused.push(heading.as_str());
                }
                continue;
            }
        };
        if metrics.len() == MAX_CUSTOM_METRICS || metrics.iter().any(|metric| metric.name == name) {
            return Err(sheet.fault(format!("the column `{heading}` is one too many; give up to {MAX_CUSTOM_METRICS} metrics, each once")));
        }
        let values = values().collect::<Result<_, _>>()?;
        metrics.push(Column {
            name: lab_report::one_line(&name.replace('\n', " ")),
            values,
        });
    }
    if !unused.is_empty() {
        notices.push(Notice::Note(format!(
            "{}: not used: `{}`; --criteria or --metric takes a column as a metric",
            sheet.path.display(),
            unused.join("`, `")
        )));
    }
    Ok(metrics)
}

/// Whether a column only numbers the rows, as the index of a data frame does.
fn counts_rows(sheet: &Sheet, column: usize) -> bool {
    let numbers = whole_numbers(sheet, column).unwrap_or_default();
    let is_step = |pair: &&[u32]| pair[1].checked_sub(pair[0]) == Some(1);
    let steps = numbers.windows(2).filter(is_step);
    2 * steps.count() > numbers.len() || key(&sheet.headings[column]).starts_with("unnamed")
}

/// The cells of a column, if each is a whole number.
fn whole_numbers(sheet: &Sheet, column: usize) -> Option<Vec<u32>> {
    let cells = sheet.rows.iter().map(|row| &row.cells[column]);
    cells.map(|cell| cell.parse().ok()).collect()
}

fn note_gaps<'a>(
    sheet: &Sheet,
    columns: impl Iterator<Item = &'a Column>,
    notices: &mut Vec<Notice>,
) {
    for Column { name, values } in columns {
        if let Some(first) = values.iter().position(Option::is_none) {
            let rows = counted(values.iter().filter(|value| value.is_none()).count(), "row");
            let place = sheet.place(&sheet.rows[first]);
            notices.push(Notice::Note(format!(
                "{place}: `{name}` has no value; its τ leaves out {rows}"
            )));
        }
    }
}

fn picked<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}
