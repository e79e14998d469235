//! What the user says about a kill matrix that its file does not.

use std::path::PathBuf;

/// What the user says about a kill matrix that its file does not.
#[derive(Clone, Default)]
pub struct MatrixOptions {
    /// The LCOV files, and folders of them, that hold the lines of each test.
    pub lcov: Vec<PathBuf>,
    /// Whether the tool went on after a mutant's first kill. `None` leaves that to the file.
    pub is_full: Option<bool>,
    /// What the rows of a wide table are.
    pub rows: Option<Axis>,
    /// The heading of a table's column of tests.
    pub test_column: Option<String>,
    /// The heading of a table's column of mutants.
    pub mutant_column: Option<String>,
    /// The heading of a long table's column of outcomes.
    pub outcome_column: Option<String>,
}

/// One of the two sides of a kill matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Axis {
    /// The side that lists the tests.
    Tests,
    /// The side that lists the mutants.
    Mutants,
}

impl MatrixOptions {
    pub(super) fn describes_a_table(&self) -> bool {
        self.rows.is_some() || self.named_columns().next().is_some()
    }

    /// The headings that the user has named.
    pub(super) fn named_columns(&self) -> impl Iterator<Item = &String> {
        [&self.test_column, &self.mutant_column, &self.outcome_column]
            .into_iter()
            .flatten()
    }
}
