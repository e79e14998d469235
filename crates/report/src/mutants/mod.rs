//! What became of each mutant, for people and for other tools.

mod diagnostic;
mod github;
mod stryker;
mod tables;

use std::collections::BTreeMap;

use lab_model::{KillMatrix, Mutant, MutantId, Outcome, Status, Survival, SurvivalCause, TestId};

pub use diagnostic::Screen;

use crate::words::shortened;
use crate::{counted, one_line, percent};

/// How many characters of an edit are shown on one line.
const EXCERPT: usize = 48;

/// A kill matrix, with the source that it is about.
pub struct MutantReport<'a> {
    /// The name of the subject.
    pub subject: &'a str,
    /// Each mutant's cells may end at its first kill.
    pub matrix: &'a KillMatrix,
    /// By path.
    sources: &'a BTreeMap<String, String>,
    /// Of each mutant that no test detects.
    pub survivals: BTreeMap<MutantId, Survival>,
}

impl<'a> MutantReport<'a> {
    /// A mutant whose file is not among the sources is shown without it.
    pub fn new(
        subject: &'a str,
        matrix: &'a KillMatrix,
        sources: &'a BTreeMap<String, String>,
    ) -> Self {
        let survivals = matrix.survivals();
        Self {
            subject,
            matrix,
            sources,
            survivals,
        }
    }

    /// Those that no test detects: first the ones that tests reach, as they are the nearest to a kill.
    pub fn missed(&self) -> impl DoubleEndedIterator<Item = MutantId> + use<'_> {
        [Status::Survived, Status::Uncovered]
            .into_iter()
            .flat_map(|it| self.with_status(it))
    }

    /// In source order.
    pub fn with_status(
        &self,
        status: Status,
    ) -> impl DoubleEndedIterator<Item = MutantId> + use<'_> {
        let ids = (0..self.matrix.mutants.len() as u32).map(MutantId);
        ids.filter(move |&it| self.matrix.status(it) == status)
    }

    /// The count of each status, and then the score.
    pub fn totals(&self) -> [String; 2] {
        let matrix = self.matrix;
        let counts = Status::ALL.map(|it| format!("{} {}", matrix.count(it), it.name()));
        let score = matrix.score();
        let outside = match matrix.count(Status::Unmeasured) {
            0 => String::new(),
            count => format!(
                "; {} outside the score",
                counted(count, "unmeasured mutant")
            ),
        };
        [
            format!(
                "{}: {}",
                counted(matrix.mutants.len(), "mutant"),
                counts.join(", ")
            ),
            format!(
                "Mutation score {}  ({} of {} viable mutants, by {}{outside})",
                percent(score),
                score.numerator,
                score.denominator,
                counted(matrix.tests.len(), "test"),
            ),
        ]
    }

    fn mutant(&self, id: MutantId) -> &'a Mutant {
        &self.matrix.mutants[id.0 as usize]
    }

    /// The tests whose run on this mutant ended with this outcome.
    fn tests_with(&self, id: MutantId, outcome: Outcome) -> Vec<TestId> {
        let cells = self.matrix.cells_of(id).iter();
        cells
            .filter(|cell| cell.outcome == outcome)
            .map(|cell| cell.test)
            .collect()
    }

    /// The first few, and how many more there are.
    fn some_names(&self, tests: &[TestId], most: usize) -> Vec<String> {
        let name = |test: &TestId| one_line(&self.matrix.tests[test.0 as usize]);
        lab_model::text::abridged(tests.iter().map(name), most)
    }
}

/// A mutant on one line, after a word on what became of it.
pub fn describe(it: &Mutant, label: &str) -> String {
    let (id, place) = (&it.id, format!("{}:{}:{}", it.file, it.line, it.column));
    one_line(&format!(
        "{label:<10} {id} {place}: {} in {}",
        edit(it),
        it.function
    )) + "\n"
}

/// Such as ``"`<` to `<=`"``.
pub(crate) fn edit(it: &Mutant) -> String {
    match it.replacement.as_str() {
        // An edit of compiled code has only a description.
        other if it.original.is_empty() => shortened(&one_line(other), 2 * EXCERPT),
        "" => format!("delete `{}`", excerpt(&it.original)),
        other => format!("`{}` to `{}`", excerpt(&it.original), excerpt(other)),
    }
}

/// What the status of a mutant does not tell: how it is detected if no test simply fails, or why it
/// is unmeasured.
pub(crate) fn detail(matrix: &KillMatrix, id: MutantId) -> Option<&str> {
    let has = |outcome| {
        matrix
            .cells_of(id)
            .iter()
            .any(|cell| cell.outcome == outcome)
    };
    match matrix.status(id) {
        Status::Killed if has(Outcome::Failed) => None,
        Status::Killed if has(Outcome::Crashed) => Some("a test crashes"),
        Status::Killed => Some("a test runs out of memory"),
        Status::Timeout => Some("a test does not end"),
        Status::Unmeasured => {
            let name = &matrix.mutants[id.0 as usize].id;
            let omission = matrix
                .omissions
                .iter()
                .find(|omission| omission.name == *name);
            Some(match omission {
                Some(omission) => &omission.reason,
                None if has(Outcome::Unmeasured) => {
                    "no test detects it, and one could not be run on it"
                }
                None => "it could not be measured",
            })
        }
        Status::Survived | Status::Uncovered | Status::Unviable => None,
    }
}

/// The cause, and what would kill such a mutant.
pub(crate) fn explain(why: SurvivalCause) -> [&'static str; 2] {
    match why {
        SurvivalCause::Unreached => ["never reached", "add a test that runs this code"],
        SurvivalCause::SameValue => [
            "reached, but the value never differed",
            "add an input for which the two differ",
        ],
        SurvivalCause::NotCompared => [
            "reached, with no way to compare values",
            "assert on its effect, with an input for which it matters",
        ],
        SurvivalCause::Unnoticed => [
            "the value differed, and no test noticed",
            "assert on its effect, with an input for which it matters",
        ],
    }
}

fn excerpt(code: &str) -> String {
    let code = Vec::from_iter(code.split_whitespace()).join(" ");
    shortened(&one_line(&code), EXCERPT)
}
