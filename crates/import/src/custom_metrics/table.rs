//! Reads a user's table of metrics.

use std::path::Path;

use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::{Row, Sheet};

const MAX_METRICS: usize = 100;
const HEADINGS: [&str; 5] = ["subject", "test", "suite", "goal", "value"];
const LAYOUTS: &str = "give the columns `test,goal`, or `test` or `suite` and columns of numbers";

pub struct Table {
    pub sheet: Sheet,
    pub layout: Layout,
    pub metrics: Vec<String>,
    /// The column of each metric.
    columns: Vec<usize>,
    subject: Option<usize>,
    key: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    GoalsOfTests,
    NumbersOfTests,
    NumbersOfSuites,
}

impl Table {
    pub fn read(path: &Path, notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let sheet = Sheet::read(
            path,
            |it| HEADINGS.iter().any(|name| it.eq_ignore_ascii_case(name)),
            notices,
        )?;
        let headings = &sheet.headings;
        let [subject, test, suite, goal, value] =
            HEADINGS.map(|name| headings.iter().position(|it| it.eq_ignore_ascii_case(name)));
        let is_metric = |&it: &usize| {
            !headings[it].is_empty() && ![subject, test.or(suite)].contains(&Some(it))
        };
        let columns = Vec::from_iter((0..headings.len()).filter(is_metric));
        let (layout, key) = match (test, suite, goal, columns.len()) {
            (Some(key), None, Some(_), 1) => (Layout::GoalsOfTests, key),
            (Some(key), None, None, 1..=MAX_METRICS) => (Layout::NumbersOfTests, key),
            (None, Some(key), None, 1..=MAX_METRICS) => (Layout::NumbersOfSuites, key),
            _ => {
                return Err(sheet.fault(format!(
                    "its headings do not fit; {LAYOUTS}, up to {MAX_METRICS}"
                )));
            }
        };
        sheet.check_has_rows()?;
        let metric = |&column: &usize| match [goal, value].contains(&Some(column)) {
            true => path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            false => headings[column].clone(),
        };
        let metrics = columns.iter().map(metric).collect();
        Ok(Self {
            sheet,
            layout,
            metrics,
            columns,
            subject,
            key,
        })
    }

    /// All rows, if there is no column for the subject.
    pub fn rows_of(&self, subject: &str) -> Vec<&Row> {
        let is_own = |row: &&Row| self.subject(row).is_none_or(|it| it == subject);
        self.sheet.rows.iter().filter(is_own).collect()
    }

    pub fn subject<'a>(&self, row: &'a Row) -> Option<&'a str> {
        self.subject.map(|it| row.cells[it].as_str())
    }

    /// The test or the suite.
    pub fn key<'a>(&self, row: &'a Row) -> &'a str {
        &row.cells[self.key]
    }

    pub fn goal<'a>(&self, row: &'a Row) -> &'a str {
        &row.cells[self.columns[0]]
    }

    /// `None` if it is undefined.
    pub fn number(&self, row: &Row, metric: usize) -> Result<Option<f64>, Error> {
        Ok((self.sheet.number(row, self.columns[metric], false)?).map(|it| it.value()))
    }
}
