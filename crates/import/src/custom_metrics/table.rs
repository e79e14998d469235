//! Reads a user's table of metrics.

use std::path::Path;

use lab_report::counted;

use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::{Row, Sheet};

const MAX_METRICS: usize = 100;
const HEADINGS: [&str; 5] = ["subject", "test", "suite", "goal", "value"];
const LAYOUTS: &str = "give the columns `test,goal`, or `test` or `suite` and columns of numbers";

pub struct MetricTable {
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

impl MetricTable {
    pub fn read(path: &Path, notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let is_known = |heading: &str| HEADINGS.contains(&&*heading.to_ascii_lowercase());
        let sheet = Sheet::read(path, is_known, notices)?;
        let headings = &sheet.headings;
        let [subject, test, suite, goal, value] = HEADINGS.map(|name| {
            headings
                .iter()
                .position(|heading| heading.eq_ignore_ascii_case(name))
        });
        let is_metric = |&column: &usize| {
            !headings[column].is_empty() && ![subject, test.or(suite)].contains(&Some(column))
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
        let file_stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let metric = |&column: &usize| {
            if [goal, value].contains(&Some(column)) {
                file_stem.to_string()
            } else {
                headings[column].clone()
            }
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

    /// Whether the rows are about suites. Otherwise they are about tests.
    pub fn is_about_suites(&self) -> bool {
        self.layout == Layout::NumbersOfSuites
    }

    /// Checks that the table has rows for one of these subjects, and a column `subject` if several.
    pub fn check_subjects(
        &self,
        subjects: &[&str],
        notices: &mut Vec<Notice>,
    ) -> Result<(), Error> {
        let (sheet, path) = (&self.sheet, self.sheet.path.display());
        let is_foreign = |row: &&Row| {
            self.subject(row)
                .is_some_and(|name| !subjects.contains(&name))
        };
        let foreign: Vec<&Row> = sheet.rows.iter().filter(is_foreign).collect();
        if let Some(row) = foreign.iter().find(|row| self.subject(row) == Some("")) {
            return Err(sheet.fault_in(row, "it has no subject; fill that cell in each row"));
        } else if (1..sheet.rows.len()).contains(&foreign.len()) {
            let (count, line) = (counted(foreign.len(), "row"), foreign[0].line);
            let warning =
                format!("{path}: {count} of other subjects left out, from line {line} on");
            notices.push(Notice::Warning(warning));
        }
        let mut lacking = subjects.to_vec();
        lacking.retain(|subject| self.rows_of(subject).is_empty());
        let names = lacking.join(", ");
        match self.subject(&sheet.rows[0]) {
            None if subjects.len() > 1 => {
                return Err(sheet.fault("there are several subjects; add a column `subject`"));
            }
            Some(other) if lacking == subjects => {
                let fault = format!("there is no subject `{other}`; name one of {names}");
                return Err(sheet.fault_in(&sheet.rows[0], fault));
            }
            _ if lacking.is_empty() => {}
            _ => notices.push(Notice::Warning(format!("{path} has no row for {names}"))),
        }
        Ok(())
    }

    /// The rows about this subject, which are all rows if there is no column `subject`.
    pub fn rows_of(&self, subject: &str) -> Vec<&Row> {
        let is_own = |row: &&Row| self.subject(row).is_none_or(|name| name == subject);
        self.sheet.rows.iter().filter(is_own).collect()
    }

    pub fn subject<'a>(&self, row: &'a Row) -> Option<&'a str> {
        self.subject.map(|column| row.cells[column].as_str())
    }

    /// The test or the suite that a row is about.
    pub fn key<'a>(&self, row: &'a Row) -> &'a str {
        &row.cells[self.key]
    }

    pub fn goal<'a>(&self, row: &'a Row) -> &'a str {
        &row.cells[self.columns[0]]
    }

    /// A row's value for the metric at this position, or `None` if it is undefined.
    pub fn number(&self, row: &Row, metric: usize) -> Result<Option<f64>, Error> {
        self.sheet.value(row, self.columns[metric])
    }
}
