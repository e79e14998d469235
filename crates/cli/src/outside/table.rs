//! Reads a user's table of metrics.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::failure::Failure;

const MAX_BYTES: u64 = 256 << 20;
const MAX_METRICS: usize = 100;
const LAYOUTS: &str = "give the columns `test,goal`, or `test` or `suite` and columns of numbers";

pub struct Table {
    pub path: PathBuf,
    pub layout: Layout,
    /// One for each cell of a row.
    pub metrics: Vec<String>,
    pub rows: Vec<Row>,
    pub digest: blake3::Hash,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    GoalsOfTests,
    NumbersOfTests,
    NumbersOfSuites,
}

pub struct Row {
    pub line: u64,
    pub subject: Option<String>,
    /// The test or the suite.
    pub key: String,
    pub cells: Vec<String>,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self, Failure> {
        let fault = |fault: &dyn Display| Failure::input(fault).about(path.display());
        let text = match path.metadata().is_ok_and(|it| it.len() > MAX_BYTES) {
            true => Err(std::io::Error::other(format!(
                "it is over {} MiB",
                MAX_BYTES >> 20
            ))),
            false => std::fs::read_to_string(path),
        };
        let text =
            text.map_err(|it| fault(&format!("cannot read it: {it}; name a CSV file in UTF-8")))?;
        // The reader's line numbers lag behind a carriage return.
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let heading = text
            .lines()
            .find(|it| !it.trim().is_empty())
            .unwrap_or_default();
        let delimiter = heading
            .bytes()
            .find(|it| b",\t;".contains(it))
            .unwrap_or(b',');
        let mut reader = csv::ReaderBuilder::new();
        let reader = reader.delimiter(delimiter).trim(csv::Trim::All);
        let mut reader = reader.from_reader(text.as_bytes());
        let damaged = |it| fault(&format!("{it}; give each row one cell for each heading"));
        let headings = reader.headers().map_err(damaged)?.clone();

        let place = |name: &str| headings.iter().position(|it| it.eq_ignore_ascii_case(name));
        let (subject, key) = (place("subject"), place("test").or(place("suite")));
        let is_cell = |it: &usize| ![subject, key].contains(&Some(*it));
        let cells: Vec<usize> = (0..headings.len()).filter(is_cell).collect();
        let layout = match (place("test"), place("suite"), place("goal"), cells.len()) {
            (Some(_), None, Some(_), 1) => Layout::GoalsOfTests,
            (Some(_), None, None, 1..=MAX_METRICS) => Layout::NumbersOfTests,
            (None, Some(_), None, 1..=MAX_METRICS) => Layout::NumbersOfSuites,
            _ => {
                return Err(fault(&format!(
                    "its headings do not fit; {LAYOUTS}, up to {MAX_METRICS}"
                )));
            }
        };
        let metric = |&cell: &usize| match [place("goal"), place("value")].contains(&Some(cell)) {
            true => path
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            false => headings[cell].to_owned(),
        };
        let mut rows = Vec::new();
        for record in reader.records() {
            let record = record.map_err(damaged)?;
            let line = record.position().map_or(0, csv::Position::line);
            if record.iter().any(|it| it.contains('\n')) {
                return Err(fault(&format!(
                    "a cell on line {line} goes on below it; close its quote"
                )));
            }
            rows.extend(record.iter().any(|it| !it.is_empty()).then(|| Row {
                line,
                subject: subject.map(|it| record[it].into()),
                key: key.map(|it| record[it].into()).unwrap_or_default(),
                cells: cells.iter().map(|&it| record[it].into()).collect(),
            }));
        }
        if rows.is_empty() {
            return Err(fault(&"it has no row; add some below its headings"));
        }
        Ok(Self {
            path: path.into(),
            metrics: cells.iter().map(metric).collect(),
            digest: blake3::hash(text.as_bytes()),
            layout,
            rows,
        })
    }

    /// All rows, if there is no column for the subject.
    pub fn rows_of(&self, subject: &str) -> Vec<&Row> {
        let is_own = |row: &&Row| row.subject.as_ref().is_none_or(|it| it == subject);
        self.rows.iter().filter(is_own).collect()
    }

    /// `None` for an empty cell.
    pub fn number(&self, row: &Row, cell: usize) -> Result<Option<f64>, Failure> {
        let text = &row.cells[cell];
        match text.parse().ok().filter(|it: &f64| it.is_finite()) {
            None if !text.is_empty() => Err(self.fault_in(
                row,
                format!("`{text}` is no number; write one such as 0.25"),
            )),
            number => Ok(number),
        }
    }

    pub fn fault(&self, fault: impl Display) -> Failure {
        Failure::input(fault).about(self.path.display())
    }

    pub fn fault_in(&self, row: &Row, fault: impl Display) -> Failure {
        Failure::input(fault).about(format!("{}, line {}", self.path.display(), row.line))
    }
}
