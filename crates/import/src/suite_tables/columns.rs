//! Finds the subject, the scores and the metrics among the columns of a user's table.

use std::collections::HashMap;

use lab_model::Scores;
use serde::{Deserialize, Serialize};

use super::headings::{PLAIN_SCORE, SIZE, SUBJECT, key, meaning, weak_meaning};
use crate::error::Error;
use crate::notice::Notice;
use crate::sheet::{Row, Sheet};

/// The score that a column is taken for if its heading does not say which it is.
const RAW_SCORE: &str = "ms_raw";

/// The position of each recognized column in a user's table, by lab's name for the column.
pub type Positions = HashMap<&'static str, usize>;

/// The headings that the user has named, where lab would not know them or would take others.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ColumnNames {
    /// The heading of the column that names each row's subject.
    pub subject: Option<String>,
    /// The heading of the one column that is read as a mutation score.
    pub score: Option<String>,
    /// The heading of the column with each suite's number of tests.
    pub size: Option<String>,
}

impl ColumnNames {
    /// Whether the user has named no column.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether a text is a heading that lab knows, or that the user has named.
    pub(super) fn knows(&self, heading: &str) -> bool {
        let mut named = [&self.subject, &self.score, &self.size]
            .into_iter()
            .flatten();
        meaning(heading).or(weak_meaning(heading)).is_some()
            || named.any(|name| key(name) == key(heading))
    }

    /// Finds the columns of a table: those that the user has named, and then those with known headings.
    pub(super) fn positions(
        &self,
        sheet: &Sheet,
        notices: &mut Vec<Notice>,
    ) -> Result<Positions, Error> {
        let named = self.named_positions(sheet)?;
        let mut positions = named.clone();
        let is_open =
            |name: &str| !named.contains_key(name) && (self.score.is_none() || !is_score(name));
        for (place, heading) in sheet.headings.iter().enumerate() {
            let name =
                meaning(heading).map(|name| if name == PLAIN_SCORE { RAW_SCORE } else { name });
            if let Some(name) = name.filter(|name| is_open(name) && !holds(&named, place))
                && let Some(other) = positions.insert(name, place)
            {
                let other = &sheet.headings[other];
                return Err(sheet.fault(format!(
                    "the columns `{other}` and `{heading}` both stand for `{name}`; rename one"
                )));
            }
        }
        let has_score = |positions: &Positions| positions.keys().any(|name| is_score(name));
        for (place, heading) in sheet.headings.iter().enumerate() {
            match weak_meaning(heading).filter(|_| !holds(&positions, place)) {
                Some(PLAIN_SCORE) if !has_score(&positions) => {
                    _ = positions.insert(RAW_SCORE, place)
                }
                Some(SUBJECT) => _ = positions.entry(SUBJECT).or_insert(place),
                _ => {}
            }
        }
        if let Some(heading) = positions
            .get(RAW_SCORE)
            .map(|&column| &sheet.headings[column])
            && meaning(heading) != Some(RAW_SCORE)
        {
            notices.push(Notice::Note(format!(
                "{}: `{heading}` is taken for the non-normalized MS",
                sheet.path.display()
            )));
        }
        if let Some(column) = counts_of_tests(sheet).filter(|&column| !holds(&positions, column)) {
            positions.entry(SIZE).or_insert(column);
        }
        if !positions.contains_key(SUBJECT) {
            Err(lacks(
                sheet,
                "subject",
                "Subject or Tested Package",
                "--subject-column",
            ))
        } else if !has_score(&positions) {
            Err(lacks(
                sheet,
                "score",
                "Normalized MS or Non-normalized MS",
                "--score-column",
            ))
        } else {
            Ok(positions)
        }
    }

    fn named_positions(&self, sheet: &Sheet) -> Result<Positions, Error> {
        let score = self
            .score
            .as_deref()
            .and_then(meaning)
            .filter(|name| is_score(name));
        let mut positions = Positions::new();
        for (name, heading) in [
            (SUBJECT, &self.subject),
            (score.unwrap_or(RAW_SCORE), &self.score),
            (SIZE, &self.size),
        ] {
            let Some(heading) = heading else {
                continue;
            };
            let column = sheet.column_named(heading)?;
            if holds(&positions, column) {
                return Err(sheet.fault(format!(
                    "two flags name its column `{heading}`; give each its own"
                )));
            }
            positions.insert(name, column);
        }
        Ok(positions)
    }
}

/// The error for a table that has no column of some kind. `flag` is the one that names such a column.
pub fn lacks(sheet: &Sheet, what: &str, examples: &str, flag: &str) -> Error {
    let found = if sheet.headings.is_empty() {
        "it is empty".into()
    } else {
        format!("no heading among {} names a {what}", sheet.some_headings())
    };
    sheet.fault(format!(
        "{found}; it needs a column such as {examples}, or {flag} to name another"
    ))
}

/// The column `Tests`, if it has their number as in Table II, and not their names as in a suite file.
fn counts_of_tests(sheet: &Sheet) -> Option<usize> {
    let column = sheet
        .headings
        .iter()
        .position(|name| key(name) == "tests")?;
    let has_count = |row: &Row| row.cells[column].parse::<u32>().is_ok();
    sheet.rows.iter().any(has_count).then_some(column)
}

fn is_score(name: &str) -> bool {
    Scores::PREDICTED.contains(&name)
}

fn holds(positions: &Positions, column: usize) -> bool {
    positions.values().any(|&known| known == column)
}
