//! The entries of a table by mutant and test, whichever shape the table has.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use lab_model::{Completeness, Mutant, Outcome, Viability};

use super::words::{Entry, entry, is_among, is_yes_or_no};
use crate::error::Error;
use crate::matrices::draft::{Draft, Row};
use crate::matrices::options::MatrixOptions;
use crate::notice::Notice;
use crate::number::folded;
use crate::sheet::{self, Sheet};

const LINE: &str = "line linenumber lineno";
const COLUMN: &str = "column col";
/// The headings of the columns that describe a mutant in words, each with the field that it fills.
const TEXTS: [(&str, Field); 5] = [
    ("file filename sourcefile path", |mutant| &mut mutant.file),
    ("function method mutatedmethod", |mutant| {
        &mut mutant.function
    }),
    ("operator mutator mutatorname", |mutant| {
        &mut mutant.operator
    }),
    ("original", |mutant| &mut mutant.original),
    ("replacement description", |mutant| &mut mutant.replacement),
];
const ONE_KILLER: &str = "no mutant has two killers, as when a tool stops at the first; if every \
    test did run on every mutant that it reaches, import it with --full-matrix";

/// Picks one of a mutant's texts.
type Field = fn(&mut Mutant) -> &mut String;

/// The entries of a table. Its tests are those of the draft.
pub struct Grid {
    pub draft: Draft,
    mutants: IndexMap<String, Entries>,
}

/// What a table says of one mutant.
pub struct Entries {
    row: Row,
    /// The entry of each test. Under `None` is that of a row which names no test.
    by_test: BTreeMap<Option<u32>, Entry>,
    /// The cells that have described the mutant, by their columns.
    details: HashMap<usize, String>,
}

/// Whether a column with this heading describes the mutant of its row.
pub fn is_detail(heading: &str) -> bool {
    let texts = TEXTS.iter().map(|(words, _)| *words);
    texts
        .chain([LINE, COLUMN])
        .any(|words| is_among(heading, words))
}

/// Fails if a column that is headed like a detail of the mutants holds outcomes, as that of a test
/// called `path` does.
pub fn check_detail(sheet: &Sheet, rows: &[&sheet::Row], column: usize) -> Result<(), Error> {
    let heading = &sheet.headings[column];
    let cells = || rows.iter().map(|row| row.cells[column].as_str());
    let is_place = is_among(heading, LINE) || is_among(heading, COLUMN);
    let is_outcome = |cell: &str| is_yes_or_no(cell) && !(is_place && cell == "1");
    if cells().all(|cell| entry(cell).is_some()) && cells().any(is_outcome) {
        return Err(sheet.fault(format!(
            "the column `{heading}` is headed like a detail of the mutants, and holds only outcomes; \
             rename it if it is a test, and else delete it"
        )));
    }
    Ok(())
}

/// The meaning of a cell, or an error that names its place.
pub fn entry_at(sheet: &Sheet, row: &sheet::Row, column: usize) -> Result<Entry, Error> {
    let (cell, heading) = (&row.cells[column], &sheet.headings[column]);
    entry(cell).ok_or_else(|| {
        let fault = format!(
            "`{cell}` in the column `{heading}` is no outcome; write 1 or `killed`, 0 or `passed`, \
             or `timeout`. A table with one row for each pair needs the headings `test` and \
             `mutant`, or --test-column and --mutant-column"
        );
        sheet.fault_in(row, fault)
    })
}

impl Entries {
    /// Takes the mutant's place and edit from these columns of a row. Fails if an earlier row
    /// differs, as when ids start anew in each file.
    pub fn describe(
        &mut self,
        sheet: &Sheet,
        row: &sheet::Row,
        columns: &[usize],
    ) -> Result<(), Error> {
        let mutant = &mut self.row.mutant;
        for &column in columns
            .iter()
            .filter(|&&column| !row.cells[column].is_empty())
        {
            let (heading, cell) = (&sheet.headings[column], &row.cells[column]);
            let earlier = self.details.entry(column).or_insert_with(|| cell.clone());
            if earlier != cell {
                let fault = format!(
                    "the `{heading}` of the mutant `{}` is `{cell}`, and in an earlier row \
                     `{earlier}`; give each mutant an id of its own, or delete that column if it \
                     describes the test",
                    mutant.id
                );
                return Err(sheet.fault_in(row, fault));
            }
            if let Some((_, field)) = TEXTS.iter().find(|(words, _)| is_among(heading, words)) {
                *field(mutant) = cell.clone();
                continue;
            }
            let number = cell.trim_end_matches(".0").parse().map_err(|_| {
                sheet.fault_in(row, format!("`{cell}` in the column `{heading}` is no whole number; correct it, or leave the cell empty"))
            })?;
            if is_among(heading, LINE) {
                mutant.line = number;
            } else {
                mutant.column = number.max(1);
            }
        }
        mutant.file = mutant.file.replace('\\', "/");
        Ok(())
    }

    /// Records an entry, and returns whether it agrees with any earlier one of this test.
    pub fn set(&mut self, test: Option<u32>, entry: Entry) -> bool {
        *self.by_test.entry(test).or_insert(entry) == entry
    }

    fn of_tests(&self) -> impl Iterator<Item = (u32, Outcome)> {
        self.by_test.iter().filter_map(|(test, entry)| match entry {
            Entry::Ran(outcome) => Some(((*test)?, *outcome)),
            _ => None,
        })
    }

    /// Unless the table tells which tests reach a mutant, a test that passes gets no cell.
    fn into_row(mut self, is_reach_known: bool) -> Row {
        let is_kept = |(_, outcome): &(u32, Outcome)| is_reach_known || *outcome != Outcome::Passed;
        self.row.cells = self.of_tests().filter(is_kept).collect();
        let (mut row, overall) = (self.row, self.by_test.get(&None));
        let is_detected = row.cells.iter().any(|(_, outcome)| outcome.is_kill());
        match overall {
            _ if is_detected => {}
            _ if self.by_test.values().any(|&entry| entry == Entry::Unviable) => {
                row.mutant.viability = Viability::Unviable;
                row.cells.clear();
            }
            Some(Entry::Ran(Outcome::Unmeasured)) => {
                row.unmeasured("the table has no result for them")
            }
            Some(&Entry::Ran(outcome)) if outcome.is_kill() => row.detected_among(&[], outcome),
            _ if !row.cells.is_empty() => {}
            Some(Entry::Unreached) => {}
            None if is_reach_known => {}
            _ => row.survived(&[]),
        }
        if row
            .cells
            .iter()
            .any(|(_, outcome)| *outcome == Outcome::Unmeasured)
        {
            row.reason = Some("a cell of theirs says that the result is unknown, so no suite's score counts them; leave a cell empty if its test does not reach the mutant".into());
        }
        row
    }
}

impl Grid {
    pub fn new() -> Self {
        Self {
            draft: Draft::new("CSV"),
            mutants: IndexMap::new(),
        }
    }

    /// The entries of the mutant with this id, which is added if it is new.
    pub fn mutant(&mut self, id: &str) -> &mut Entries {
        if !self.mutants.contains_key(id) {
            let entries = Entries {
                row: Row::new(id),
                by_test: BTreeMap::new(),
                details: HashMap::new(),
            };
            self.mutants.insert(id.into(), entries);
        }
        &mut self.mutants[id]
    }

    /// Judges how complete the table is, and turns its entries into cells.
    pub fn finish(
        self,
        sheet: &Sheet,
        options: &MatrixOptions,
        notices: &mut Vec<Notice>,
    ) -> Result<Draft, Error> {
        let Self { mut draft, mutants } = self;
        for (one, other) in [look_alikes(&draft.tests), look_alikes(mutants.keys())]
            .into_iter()
            .flatten()
        {
            notices.push(Notice::Warning(format!(
                "{}: `{one}` and `{other}` are kept apart; if they are the same, spell them alike",
                sheet.path.display()
            )));
        }
        let count = |entries: &Entries, holds: fn(Outcome) -> bool| {
            entries
                .of_tests()
                .filter(|(_, outcome)| holds(*outcome))
                .count()
        };
        let tests = draft.tests.len();
        // A 0 may stand for a test that never reaches the mutant, unless such pairs look different.
        let has_passes = mutants
            .values()
            .any(|entries| count(entries, |outcome| outcome == Outcome::Passed) > 0);
        let has_gaps = mutants
            .values()
            .any(|entries| (1..tests).contains(&count(entries, |_| true)));
        let is_reach_known = has_passes && has_gaps;
        let most_killers = mutants
            .values()
            .map(|entries| count(entries, Outcome::is_kill))
            .max();
        if options.is_full.is_none() && most_killers == Some(1) && tests > 1 {
            draft.has_first_kills(ONE_KILLER);
        } else if !is_reach_known {
            draft.completeness = Completeness::AllKills;
        } else {
            notices.push(Notice::Note(format!(
                "{}: a test with no outcome on a mutant is taken not to reach it",
                sheet.path.display()
            )));
        }
        for entries in mutants.into_values() {
            let row = entries.into_row(is_reach_known);
            draft.push(row).map_err(|fault| sheet.fault(fault))?;
        }
        Ok(draft)
    }
}

/// The first two names that differ only in letter case, in their Unicode form or in a last period.
fn look_alikes<'a>(
    names: impl IntoIterator<Item = &'a String>,
) -> Option<(&'a String, &'a String)> {
    let mut seen = HashMap::new();
    names
        .into_iter()
        .find_map(|name| Some((seen.insert(folded(name.trim_end_matches('.')), name)?, name)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_that_differ_only_in_letter_case_are_noticed() {
        let names = ["m1.1", "m11", "Adds", "adds."].map(String::from);
        assert_eq!(super::look_alikes(&names), Some((&names[2], &names[3])));
    }
}
