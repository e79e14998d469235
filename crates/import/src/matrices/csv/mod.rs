//! A user's table of tests by mutants, long or wide.

mod grid;
mod long;
mod wide;
mod words;

use std::path::Path;

use super::draft::Draft;
use super::options::{Axis, MatrixOptions};
use crate::error::Error;
use crate::notice::Notice;
use crate::number::key;
use crate::sheet::Sheet;
use words::{MUTANT, TEST, axis_of_heading, is_among};

/// The most cells of a table, as each is held in memory as a text.
const MAX_CELLS: usize = 30_000_000;

/// Reads a table. It is long if it has a column of tests and one of mutants, and else wide.
pub fn read(
    path: &Path,
    text: &str,
    options: &MatrixOptions,
    notices: &mut Vec<Notice>,
) -> Result<Draft, Error> {
    if text.bytes().filter(|byte| b",;\t\n".contains(byte)).count() > MAX_CELLS {
        let fault = format!(
            "it has more than {MAX_CELLS} cells; save only the pairs that ran, one in each row"
        );
        return Err(Error::in_file(path, fault));
    } else if text.trim_start().starts_with("TN:") || text.trim_start().starts_with("SF:") {
        return Err(Error::in_file(
            path,
            "it is LCOV, which has no mutants; name a report of mutants, and this file after --lcov",
        ));
    }
    let named = Vec::from_iter(options.named_columns().map(|name| key(name)));
    let is_known =
        |heading: &str| axis_of_heading(heading).is_some() || named.contains(&key(heading));
    let sheet = Sheet::parse(path, text, is_known, notices)?;
    sheet.check_has_rows()?;
    let column = |named: &Option<String>, words: &str| match named {
        Some(name) => sheet.column_named(name).map(Some),
        None => Ok(sheet
            .headings
            .iter()
            .position(|heading| is_among(heading, words))),
    };
    let tests = column(&options.test_column, TEST)?;
    let mut mutants = column(&options.mutant_column, MUTANT)?;
    if tests.is_some() && mutants.is_none() {
        mutants = column(&None, "id")?.filter(|_| options.rows.is_none() && has_outcomes(&sheet));
    }
    let outcomes = options
        .outcome_column
        .as_ref()
        .map(|name| sheet.column_named(name))
        .transpose()?;
    let grid = match (tests, mutants) {
        (Some(tests), Some(mutants)) if tests == mutants => {
            return Err(sheet.fault("one column cannot hold the tests and the mutants; name two"));
        }
        (Some(_), Some(_)) if options.rows.is_some() => {
            return Err(sheet.fault("it has a column of tests and one of mutants, so each row is a pair; leave out --rows"));
        }
        (Some(tests), Some(mutants)) => long::read(&sheet, [tests, mutants], outcomes, notices)?,
        _ if outcomes.is_some() => {
            return Err(sheet.fault("--outcome-column is for a table with one row a pair; also give --test-column and --mutant-column"));
        }
        (Some(labels), None) => {
            wide::read(&sheet, labels, options.rows.or(Some(Axis::Tests)), notices)?
        }
        (None, Some(labels)) => wide::read(
            &sheet,
            labels,
            options.rows.or(Some(Axis::Mutants)),
            notices,
        )?,
        (None, None) => wide::read(&sheet, 0, options.rows, notices)?,
    };
    grid.finish(&sheet, options, notices)
}

/// Whether a heading names the outcomes, as in a long table and never in a wide one of tests.
fn has_outcomes(sheet: &Sheet) -> bool {
    sheet
        .headings
        .iter()
        .any(|heading| is_among(heading, words::OUTCOME))
}
