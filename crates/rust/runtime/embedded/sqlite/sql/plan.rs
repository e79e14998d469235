//! What one statement may read and write.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::schema::{Name, Table};

/// The tables and columns of a statement, with those of its views and triggers.
#[derive(Debug, Default)]
pub struct Plan {
    /// Each mention of a table from which the statement may read.
    pub reads: Vec<Read>,
    /// Each mention of a table that the statement may change.
    pub writes: Vec<Write>,
    /// A `SELECT` whose last column says from which rows each row of the statement's result is made,
    /// as in `0:17,1:4,`: the position of a read, and a row's key. The key of a table `WITHOUT ROWID`
    /// is its columns in hexadecimal, each after a dot.
    pub query: Option<String>,
    /// Whether the rows of `query` may differ from the statement's in their order or their number.
    pub is_reordered: bool,
    /// The names of the functions that `query` may call, in lower case.
    pub functions: BTreeSet<String>,
    /// Why some of the statement cannot be traced, each as a clause for the user.
    pub gaps: BTreeSet<&'static str>,
}

/// A mention of a table from which a statement may read.
#[derive(Debug)]
pub struct Read {
    /// The table.
    pub table: Arc<Table>,
    /// The stored columns that the statement names.
    pub columns: BTreeSet<Name>,
    /// How the rows that are read can be found.
    pub rows: Rows,
    /// The position of the write that must change a row for this read to happen.
    pub after: Option<usize>,
}

/// How the rows that a statement reads can be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// [`Plan::query`] gives the rows.
    Queried,
    /// The rows are those that the write at this position changes.
    Changed(usize),
    /// The rows cannot be found.
    Unknown,
}

/// A mention of a table that a statement may change.
#[derive(Debug)]
pub struct Write {
    /// The table.
    pub table: Arc<Table>,
    /// What is done to its rows.
    pub action: Action,
    /// The columns that get a value.
    pub columns: Vec<Name>,
    /// Whether the statement itself makes the change, and not a trigger.
    pub is_direct: bool,
    /// Whether this is a `DELETE` of all rows.
    pub empties: bool,
}

/// What a statement does to a row, or to a whole table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Adds a row.
    Insert,
    /// Sets some columns of a row.
    Update,
    /// Removes a row.
    Delete,
    /// Removes rows without defining anything, as a conflict under `REPLACE` and `DROP TABLE` do.
    Discard,
    /// Gives a table another name.
    Rename,
}

impl Read {
    /// Whether this is a use of the table. Changing a row without looking at a column is none.
    pub fn is_use(&self) -> bool {
        !self.columns.is_empty() || !matches!(self.rows, Rows::Changed(_))
    }
}

/// The reasons why a statement, or the rows that it reads, cannot be traced.
#[allow(missing_docs)] // Each text is its own documentation.
pub mod gap {
    pub const UNKNOWN_TABLE: &str = "it names a table that is not known";
    pub const VIRTUAL: &str = "the rows of a virtual table cannot be told apart";
    pub const TRIGGER: &str = "the rows that its trigger reads are not known";
    pub const LATE_SUBQUERY: &str =
        "the rows of a subquery in an upsert or RETURNING are not known";
    pub const RECURSIVE: &str = "the rows behind a recursive query are not known";
    pub const WINDOW: &str = "the rows behind a window function are not known";
    pub const RANDOM: &str = "its rows may depend on a random number";
    pub const SHAPE: &str = "the rows behind a query of this shape are not known";
    pub const OWN_CODE: &str = "finding its rows would call the subject's code again";
    pub const LOCKED: &str = "finding its rows would wait for a lock, or take one too early";
    pub const QUERY_FAILED: &str = "the query for its rows failed";
    pub const TOO_MANY: &str = "the test reads too many rows";
    pub const NO_HOOK: &str = "SQLite's preupdate hook is missing, or cannot be set unnoticed";
    pub const AMBIGUOUS: &str = "several of its triggers may have changed a row";
    pub const NESTED: &str = "it runs inside another statement";
    pub const BULK: &str = "it moves values in a way that no hook reports";
}
