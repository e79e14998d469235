//! A kill matrix while it is read, in the order of its file.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use indexmap::IndexSet;
use lab_model::{Cell, Completeness, KillMatrix, Mutant, MutantId, Omission, Omitted};
use lab_model::{Outcome, Status, TestId, Viability};

use crate::error::Error;
use crate::notice::Notice;

/// The most pairs of a mutant and a test that may have a result, as all are held in memory.
const MAX_CELLS: usize = 100_000_000;
const KILLERS_UNKNOWN: &str = "the report says that they are detected, but not by which tests, so only the score of all tests counts them";
/// Where a test has several runs on a mutant, its outcome is the first of these that one has.
const PRECEDENCE: [Outcome; 6] = [
    Outcome::Failed,
    Outcome::Crashed,
    Outcome::Memory,
    Outcome::Timeout,
    Outcome::Unmeasured,
    Outcome::Passed,
];

/// The tests and mutants of a report, before they are sorted and numbered.
#[derive(Default)]
pub struct Draft {
    pub tool: String,
    pub completeness: Completeness,
    /// Why the file is taken to have only first kills, and how to get a full matrix.
    pub why_first_kills: String,
    /// The text of each mutated file, if the report has it.
    pub sources: BTreeMap<String, String>,
    pub tests: IndexSet<String>,
    pub rows: Vec<Row>,
    cells: usize,
}

/// A mutant with its results. A test is a position in [`Draft::tests`].
pub struct Row {
    pub mutant: Mutant,
    pub cells: Vec<(u32, Outcome)>,
    /// Why the mutant has no result, if it is unmeasured.
    pub reason: Option<String>,
}

impl Row {
    /// A viable mutant of which only the id is known.
    pub fn new(id: &str) -> Self {
        let mutant = Mutant {
            id: id.into(),
            file: String::new(),
            line: Mutant::NO_LINE,
            column: 1,
            covering_line: Mutant::NO_LINE,
            function: String::new(),
            operator: String::new(),
            original: String::new(),
            replacement: String::new(),
            viability: Viability::Viable,
            compile_error: None,
        };
        Self {
            mutant,
            cells: Vec::new(),
            reason: None,
        }
    }

    /// Gives each of these tests this outcome.
    pub fn add(&mut self, tests: &[u32], outcome: Outcome) {
        self.cells.extend(tests.iter().map(|&test| (test, outcome)));
    }

    /// Records a detection for which no test is named. It is a cell only if just one test ran.
    pub fn detected_among(&mut self, tests: &[u32], outcome: Outcome) {
        match tests {
            [only, others @ ..] if others.iter().all(|other| other == only) => {
                self.cells.push((*only, outcome));
            }
            _ if outcome == Outcome::Timeout => self.mutant.viability = Viability::TimedOut,
            _ if outcome == Outcome::Failed => self.mutant.viability = Viability::Killed,
            _ => self.mutant.viability = Viability::Crashed,
        }
    }

    /// Records that these tests ran on the mutant, and that none failed. They may be unknown.
    pub fn survived(&mut self, tests: &[u32]) {
        self.add(tests, Outcome::Passed);
        if tests.is_empty() {
            self.mutant.viability = Viability::Survived;
        }
    }

    /// Takes the mutant out of every score.
    pub fn unmeasured(&mut self, reason: &str) {
        self.mutant.viability = Viability::Unmeasured;
        self.reason = Some(reason.into());
    }
}

impl Draft {
    pub fn new(tool: &str) -> Self {
        Self {
            tool: tool.into(),
            ..Self::default()
        }
    }

    /// The position of the test with this name, which is added if it is new.
    pub fn test(&mut self, name: &str) -> u32 {
        let known = self.tests.get_index_of(name);
        known.unwrap_or_else(|| self.tests.insert_full(name.into()).0) as u32
    }

    /// Adds a mutant, unless that makes the matrix too large.
    pub fn push(&mut self, row: Row) -> Result<(), String> {
        self.cells += row.cells.len();
        if self.cells > MAX_CELLS {
            return Err(format!(
                "it has results for more than {MAX_CELLS} pairs; run its tool on fewer files"
            ));
        }
        self.rows.push(row);
        Ok(())
    }

    /// Marks the matrix as one that may lack killers. `why` gives the evidence and the fix.
    pub fn has_first_kills(&mut self, why: &str) {
        self.completeness = Completeness::FirstKills;
        self.why_first_kills = why.into();
    }

    /// Sorts the tests by name and the mutants by place. Mutants in one place keep their order.
    pub fn finish(mut self, path: &Path, notices: &mut Vec<Notice>) -> Result<KillMatrix, Error> {
        let mut tests = Vec::from_iter(self.tests.iter().cloned());
        tests.sort();
        let id_of = |name| TestId(tests.partition_point(|test| test < name) as u32);
        let ids = Vec::from_iter(self.tests.iter().map(id_of));
        self.rows.sort_by_cached_key(|Row { mutant, .. }| {
            (mutant.file.clone(), mutant.line, mutant.column)
        });
        let mut matrix = KillMatrix {
            tests,
            completeness: self.completeness,
            ..KillMatrix::default()
        };
        let mut taken = HashSet::new();
        for mut row in self.rows {
            row.mutant.id = unique(&row.mutant.id, &mut taken);
            add_row(&mut matrix, row, &ids);
        }
        matrix.omissions.sort();
        if matrix.mutants.is_empty() {
            let fault = "it has no mutant; check what its tool was told to mutate";
            return Err(Error::in_file(path, fault));
        } else if matrix.count(Status::Unmeasured) == matrix.mutants.len() {
            let fault = "none of its mutants has a result, as in a dry run; give the report of a finished run";
            return Err(Error::in_file(path, fault));
        }
        if !self.why_first_kills.is_empty() {
            notices.push(Notice::Warning(format!(
                "{} is marked as having only first kills, so no suite can be scored on it: {}",
                path.display(),
                self.why_first_kills
            )));
        }
        Ok(matrix)
    }
}

fn add_row(matrix: &mut KillMatrix, mut row: Row, ids: &[TestId]) {
    let mutant = MutantId(matrix.mutants.len() as u32);
    let rank = |outcome| PRECEDENCE.iter().position(|&known| known == outcome);
    row.cells
        .sort_by_key(|&(test, outcome)| (ids[test as usize], rank(outcome)));
    row.cells.dedup_by_key(|(test, _)| *test);
    matrix
        .cells
        .extend(row.cells.iter().map(|&(test, outcome)| Cell {
            mutant,
            test: ids[test as usize],
            outcome,
        }));
    if row.mutant.viability.lacks_killers() && matrix.completeness != Completeness::FirstKills {
        row.reason = Some(KILLERS_UNKNOWN.into());
    }
    if let Some(reason) = row.reason {
        let mut omission = Omission::new(Omitted::Mutant, &row.mutant.id, reason);
        if row.mutant.line != Mutant::NO_LINE {
            omission = omission.at(&row.mutant.file, row.mutant.line, 1);
        }
        matrix.omissions.push(omission);
    }
    matrix.mutants.push(row.mutant);
}

/// Returns `name`, with a number after it if it is among the `taken`, and adds the result to those.
pub fn unique(name: &str, taken: &mut HashSet<String>) -> String {
    let mut candidate = name.to_string();
    // Starting past the taken names keeps many equal ones from taking quadratic time.
    let mut number = taken.len();
    while !taken.insert(candidate.clone()) {
        number += 1;
        candidate = format!("{name} #{number}");
    }
    candidate
}
