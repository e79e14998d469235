//! Metrics from outside: tables that a user supplies, which are then treated like our criteria.

mod of_suites;
mod of_tests;
mod table;

use std::path::PathBuf;

use lab_model::{CRITERIA, Definition};
use lab_report::counted;

pub use of_tests::KnownTests;
use table::{Layout, Table};

use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::Row;

/// The keys of `lab coverage` and the names on the command line that are no columns.
const RESERVED: [&str; 7] = ["all", "cap", "counts", "kills", "omissions", "paf", "reads"];

/// The tables of metrics that the user supplies.
#[derive(Default)]
pub struct CustomMetrics {
    tables: Vec<Table>,
}

impl CustomMetrics {
    /// Reads tables of any layout.
    pub fn read(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let mut this = Self::default();
        for path in paths {
            let table = Table::read(path, notices)?;
            let fix = "rename its column, or the file if the column is `goal` or `value`";
            let is_unfit = |it: &&String| {
                let is_ours = Definition::named(&it.to_lowercase()).is_some();
                is_ours || RESERVED.contains(&it.as_str()) || it.is_empty() || it.contains(',')
            };
            let built_in = CRITERIA.iter().map(|it| it.name);
            let names = built_in
                .chain(this.names())
                .chain(table.metrics.iter().map(|it| &**it));
            let unfit = table.metrics.iter().find(is_unfit).cloned();
            if let Some(name) = unfit.or_else(|| lab_store::clashing_column(names)) {
                return Err(table.sheet.fault(format!(
                    "a metric cannot have the name `{name}`, which is taken or unfit; {fix}"
                )));
            }
            this.tables.push(table);
        }
        Ok(this)
    }

    /// Likewise, for a command that scores tests.
    pub fn read_for_tests(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let this = Self::read(paths, notices)?;
        let misplaced = this.of_suites().next();
        match misplaced {
            Some(it) => Err(it
                .sheet
                .fault("it has numbers for suites; give it to `lab correlate`")),
            None => Ok(this),
        }
    }

    /// Likewise, for a command that has only suites.
    pub fn read_for_suites(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let this = Self::read(paths, notices)?;
        let misplaced = this.of_tests().next();
        match misplaced {
            Some(it) => Err(it
                .sheet
                .fault("it is about tests; give it to `lab sample`, which makes it a column")),
            None => Ok(this),
        }
    }

    /// The names of the metrics.
    pub fn names(&self) -> Vec<&str> {
        let metrics = self.tables.iter().flat_map(|it| &it.metrics);
        metrics.map(String::as_str).collect()
    }

    /// Checks that each table can tell the subjects apart, and is about one of them.
    pub fn check_subjects(
        &self,
        subjects: &[&str],
        notices: &mut Vec<Notice>,
    ) -> Result<(), Error> {
        for table in &self.tables {
            let is_foreign =
                |it: &&Row| table.subject(it).is_some_and(|it| !subjects.contains(&it));
            let foreign: Vec<&Row> = table.sheet.rows.iter().filter(is_foreign).collect();
            if let Some(row) = foreign.iter().find(|it| table.subject(it) == Some("")) {
                return Err(table
                    .sheet
                    .fault_in(row, "it has no subject; fill that cell in each row"));
            } else if let Some(first) = foreign
                .first()
                .filter(|_| foreign.len() < table.sheet.rows.len())
            {
                let (path, count) = (table.sheet.path.display(), counted(foreign.len(), "row"));
                notices.push(Notice::Warning(format!(
                    "{path}: {count} of other subjects left out, from line {} on",
                    first.line
                )));
            }
            let lacking = subjects.iter().filter(|it| table.rows_of(it).is_empty());
            let lacking: Vec<&str> = lacking.copied().collect();
            match table.subject(&table.sheet.rows[0]) {
                None if subjects.len() > 1 => {
                    return Err(table
                        .sheet
                        .fault("there are several subjects; add a column `subject`"));
                }
                Some(other) if lacking == subjects => {
                    let fault = format!(
                        "there is no subject `{other}`; name one of {}",
                        subjects.join(", ")
                    );
                    return Err(table.sheet.fault_in(&table.sheet.rows[0], fault));
                }
                _ if lacking.is_empty() => {}
                _ => notices.push(Notice::Warning(format!(
                    "{} has no row for {}",
                    table.sheet.path.display(),
                    lacking.join(", ")
                ))),
            }
        }
        Ok(())
    }

    /// Of the tables that become columns of suite files.
    pub fn digests(&self) -> Vec<String> {
        self.of_tests()
            .map(|it| it.sheet.digest.to_hex()[..16].into())
            .collect()
    }

    fn of_tests(&self) -> impl Iterator<Item = &Table> + use<'_> {
        self.tables
            .iter()
            .filter(|it| it.layout != Layout::NumbersOfSuites)
    }

    fn of_suites(&self) -> impl Iterator<Item = &Table> + use<'_> {
        self.tables
            .iter()
            .filter(|it| it.layout == Layout::NumbersOfSuites)
    }
}
