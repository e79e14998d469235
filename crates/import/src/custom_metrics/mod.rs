//! Custom metrics: tables that a user supplies, which are then treated like the built-in criteria.

mod columns;
mod criteria;
mod table;

use std::path::PathBuf;

use lab_model::{CRITERIA, Definition, Metric, Provenance};
use lab_store::Pooled;

pub use criteria::KnownTests;
use table::MetricTable;

use crate::error::Error;
use crate::notice::Notice;

/// Names that a metric cannot have, as JSON keys of `lab coverage` or its flags use them.
const RESERVED: [&str; 8] = [
    "all",
    "cap",
    "counts",
    "kills",
    "omissions",
    "paf",
    "provenance",
    "reads",
];

/// The metrics that a user supplies as tables, with goals or numbers for tests or for suites.
#[derive(Default)]
pub struct CustomMetrics {
    tables: Vec<MetricTable>,
}

impl CustomMetrics {
    /// Reads a user's CSV files of metrics for tests or suites, and checks that no name is taken.
    pub fn read(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let mut this = Self::default();
        for path in paths {
            let table = MetricTable::read(path, notices)?;
            let fix = "rename its column, or the file if the column is `goal` or `value`";
            let is_unfit = |name: &&String| {
                let is_ours = Definition::named(&name.to_lowercase()).is_some();
                is_ours
                    || RESERVED.contains(&name.as_str())
                    || Provenance::KEYS.contains(&name.as_str())
                    || name.is_empty()
                    || name.contains(',')
            };
            let built_in = CRITERIA.iter().map(|criterion| criterion.name);
            let names = built_in
                .chain(this.names())
                .chain(table.metrics.iter().map(|name| &**name));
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

    /// Reads a user's tables of metrics for each test, and refuses one whose rows are suites.
    pub fn read_for_tests(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let fault = "it has numbers for suites; give it to `lab correlate`";
        Self::read(paths, notices)?.refuse(MetricTable::is_about_suites, fault)
    }

    /// Reads a user's tables of metrics for each suite, and refuses one whose rows are tests.
    pub fn read_for_suites(paths: &[PathBuf], notices: &mut Vec<Notice>) -> Result<Self, Error> {
        let fault = "it is about tests; give it to `lab sample`, which makes it a column";
        Self::read(paths, notices)?.refuse(|table| !table.is_about_suites(), fault)
    }

    /// The names of the metrics of all tables, in the order of the files and their columns.
    pub fn names(&self) -> Vec<&str> {
        let metrics = self.tables.iter().flat_map(|table| &table.metrics);
        metrics.map(String::as_str).collect()
    }

    /// Checks that each table of custom metrics has rows for one of these subjects, and a column
    /// `subject` if there are several.
    pub fn check_subjects(
        &self,
        subjects: &[&str],
        notices: &mut Vec<Notice>,
    ) -> Result<(), Error> {
        let check = |table: &MetricTable| table.check_subjects(subjects, notices);
        self.tables.iter().try_for_each(check)
    }

    /// Checks the custom metrics against a subject's tests, so a mistake shows before mutants run.
    pub fn check_tests(&self, tests: &KnownTests) -> Result<(), Error> {
        self.metrics(tests, &mut Vec::new()).map(drop)
    }

    /// Turns the user's metrics for each test into criteria that score any suite of one subject.
    pub fn metrics(
        &self,
        tests: &KnownTests,
        notices: &mut Vec<Notice>,
    ) -> Result<Vec<Metric>, Error> {
        let mut metrics = Vec::new();
        for table in self.about_tests() {
            metrics.extend(criteria::metrics(table, tests, notices)?);
        }
        Ok(metrics)
    }

    /// Adds the user's metrics for each suite as columns. A suite with no row gets no value.
    pub fn add_columns(&self, pooled: &mut Pooled) -> Result<(), Error> {
        let mut tables = self.tables.iter().filter(|table| table.is_about_suites());
        tables.try_for_each(|table| columns::add(table, pooled))
    }

    /// A short hash of each table of custom metrics for tests, which suite files record.
    pub fn digests(&self) -> Vec<String> {
        let digest = |table: &MetricTable| table.sheet.digest.to_hex()[..16].into();
        self.about_tests().map(digest).collect()
    }

    fn about_tests(&self) -> impl Iterator<Item = &MetricTable> {
        self.tables.iter().filter(|table| !table.is_about_suites())
    }

    fn refuse(self, is_misplaced: fn(&MetricTable) -> bool, fault: &str) -> Result<Self, Error> {
        match self.tables.iter().find(|table| is_misplaced(table)) {
            Some(table) => Err(table.sheet.fault(fault)),
            None => Ok(self),
        }
    }
}
