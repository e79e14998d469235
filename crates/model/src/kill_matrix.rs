//! The mutants of a subject, and what each test makes of each.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use crate::observations::retain_tests;
use crate::{Completeness, Inputs, Observed, Omission, Ratio};

/// The mutants of a subject, and the outcome of each test on each of them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KillMatrix {
    /// All mutants of the subject, in source order.
    pub mutants: Vec<Mutant>,
    /// The names of the usable tests, sorted.
    pub tests: Vec<String>,
    /// The outcome of each pair of a mutant and a test that reaches it, sorted. Other pairs pass.
    pub cells: Vec<Cell>,
    /// Which cells an imported matrix may lack.
    pub completeness: Completeness,
    /// What the tests show about the mutants on the unchanged code, such as whether a mutant would
    /// have given another value.
    pub observed: Observed,
    /// The tests and mutants that were not measured, each with the reason.
    pub omissions: Vec<Omission>,
    /// What the build and the tests read outside the subject.
    pub inputs: Inputs,
    /// The name of the sandbox mechanism that the tests ran in, if any ran and it is known.
    pub confinement: Option<String>,
}

/// A mutant: one small edit of the source, with its place and its operator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mutant {
    /// The mutant's identifier, which stays the same when other functions are edited.
    pub id: String,
    /// The path of the mutated file, relative to the subject's root.
    pub file: String,
    /// The line on which the replaced text starts, counted from 1, or [`Self::NO_LINE`].
    pub line: u32,
    /// The column at which the replaced text starts, counted in characters from 1.
    pub column: u32,
    /// A suite covers the mutant if it executes this line of the same file. With
    /// [`Self::NO_LINE`], it does if one of its tests reaches the mutant.
    pub covering_line: u32,
    /// The name of the function that holds the mutant.
    pub function: String,
    /// The name of the mutation operator.
    pub operator: String,
    /// The source text that the mutant replaces.
    pub original: String,
    /// The text that the mutant puts in place of the original.
    pub replacement: String,
    /// Whether the mutant compiles and could be run.
    pub viability: Viability,
    /// Why an unviable mutant does not compile, such as `error[E0308]: mismatched types`. A stored
    /// measurement does not keep it.
    pub compile_error: Option<String>,
}

/// Whether a mutant could be run, and its result if that is known only for all tests together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Viability {
    /// The mutant compiles, and was run.
    Viable,
    /// The edit does not compile.
    Unviable,
    /// The edit may compile, but could not be run. It is outside every score.
    Unmeasured,
    /// An imported mutant that is killed, by tests that are not all known.
    Killed,
    /// An imported mutant on which some test crashes or runs out of memory. Which tests detect it is
    /// not known.
    Crashed,
    /// An imported mutant on which some test does not end. Which tests detect it is not known.
    TimedOut,
    /// An imported mutant that no test kills. Which tests ran on it is not known.
    Survived,
}

/// A position in [`KillMatrix::mutants`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MutantId(pub u32);

/// A test, as its position in the subject's sorted list of tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TestId(pub u32);

/// The result of one test on one mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    /// The mutant that was active in the run.
    pub mutant: MutantId,
    /// The test that ran.
    pub test: TestId,
    /// How the test's run on the mutant ended.
    pub outcome: Outcome,
}

/// How one run of one test ended.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    IntoStaticStr,
    EnumString,
)]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    /// The test harness reported success.
    Passed,
    /// The test harness reported a failure.
    Failed,
    /// The test exceeded its limit on executed steps or on time.
    Timeout,
    /// The test ran into the limit on memory.
    Memory,
    /// The test's process ended before the harness reported success or failure.
    Crashed,
    /// The run says nothing about the mutant, as when it was denied a write.
    Unmeasured,
}

/// The result of a mutant over all tests together, as reports show it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    /// A test fails, crashes or runs out of memory on the mutant.
    Killed,
    /// The mutant is detected only because some test does not end.
    Timeout,
    /// Tests reach the mutant, and all of them pass.
    Survived,
    /// No test reaches the mutant.
    Uncovered,
    /// The mutant does not compile.
    Unviable,
    /// The mutant could not be run, or no test detects it and some test could not be run on it.
    Unmeasured,
}

impl Viability {
    /// Whether the mutant is detected by tests that are not all known. It then counts in the score
    /// of all tests, and in no suite's.
    pub fn lacks_killers(self) -> bool {
        matches!(self, Self::Killed | Self::Crashed | Self::TimedOut)
    }
}

impl Mutant {
    /// The line of an imported mutant whose line is unknown.
    pub const NO_LINE: u32 = 0;

    /// The bytes that the mutant replaces in `text`, the source of its file. `None` if the original
    /// is not at the mutant's place in that text.
    pub fn span_in(&self, text: &str) -> Option<Range<usize>> {
        let body = crate::text::without_bom(text);
        let above = body
            .split_inclusive('\n')
            .take(self.line.checked_sub(1)? as usize);
        let line = text.len() - body.len() + above.map(str::len).sum::<usize>();
        let mut characters = text[line..].char_indices();
        let start = line + characters.nth(self.column.checked_sub(1)? as usize)?.0;
        text[start..]
            .starts_with(&self.original)
            .then(|| start..start + self.original.len())
    }

    /// The line and the column just after the replaced text.
    pub fn end(&self) -> (u32, u32) {
        let step = |(line, column): (u32, u32), character| match character {
            '\n' => (line.saturating_add(1), 1),
            _ => (line, column.saturating_add(1)),
        };
        self.original.chars().fold((self.line, self.column), step)
    }
}

impl Outcome {
    /// Whether a run with this outcome detects the mutant.
    pub fn is_kill(self) -> bool {
        !matches!(self, Self::Passed | Self::Unmeasured)
    }
}

impl Status {
    /// Every status, in the order in which reports list them.
    pub const ALL: [Self; 6] = [
        Self::Killed,
        Self::Timeout,
        Self::Survived,
        Self::Uncovered,
        Self::Unviable,
        Self::Unmeasured,
    ];

    /// The status of a mutant with this viability, on which the tests have these results.
    pub(crate) fn of(viability: Viability, cells: &[Cell]) -> Self {
        let has = |outcome| cells.iter().any(|cell| cell.outcome == outcome);
        let failures = [Outcome::Failed, Outcome::Crashed, Outcome::Memory];
        match viability {
            Viability::Unviable => Self::Unviable,
            Viability::Unmeasured => Self::Unmeasured,
            Viability::Killed | Viability::Crashed => Self::Killed,
            Viability::TimedOut => Self::Timeout,
            Viability::Survived => Self::Survived,
            Viability::Viable if cells.is_empty() => Self::Uncovered,
            Viability::Viable if failures.into_iter().any(has) => Self::Killed,
            Viability::Viable if has(Outcome::Timeout) => Self::Timeout,
            Viability::Viable if has(Outcome::Unmeasured) => Self::Unmeasured,
            Viability::Viable => Self::Survived,
        }
    }
}

impl KillMatrix {
    /// The id of every mutant in the kill matrix, in source order.
    pub fn mutant_ids(&self) -> impl Iterator<Item = MutantId> + use<> {
        (0..self.mutants.len() as u32).map(MutantId)
    }

    /// The results of the tests that reach this mutant.
    pub fn cells_of(&self, mutant: MutantId) -> &[Cell] {
        let start = self.cells.partition_point(|cell| cell.mutant < mutant);
        let end = self.cells.partition_point(|cell| cell.mutant <= mutant);
        &self.cells[start..end]
    }

    /// The tests that detect this mutant.
    pub fn killers(&self, mutant: MutantId) -> impl Iterator<Item = TestId> + use<'_> {
        let cells = self.cells_of(mutant).iter();
        cells
            .filter(|cell| cell.outcome.is_kill())
            .map(|cell| cell.test)
    }

    /// Whether the run of some test on this mutant ended with this outcome.
    pub fn has_outcome(&self, mutant: MutantId, outcome: Outcome) -> bool {
        let mut cells = self.cells_of(mutant).iter();
        cells.any(|cell| cell.outcome == outcome)
    }

    /// The status of a mutant, from its viability and the outcomes of all tests on it.
    pub fn status(&self, mutant: MutantId) -> Status {
        let viability = self.mutants[mutant.0 as usize].viability;
        Status::of(viability, self.cells_of(mutant))
    }

    /// How many mutants have this status.
    pub fn count(&self, status: Status) -> usize {
        self.mutant_ids()
            .filter(|&id| self.status(id) == status)
            .count()
    }

    /// The mutation score of all tests: detected mutants over viable ones. No survivor is written
    /// off as equivalent.
    pub fn score(&self) -> Ratio {
        let detected = self.count(Status::Killed) + self.count(Status::Timeout);
        let missed = self.count(Status::Survived) + self.count(Status::Uncovered);
        Ratio::of(detected, detected + missed)
    }

    /// Restricts the matrix to the tests in `pool`, a sorted list of names, and renumbers them.
    #[must_use]
    pub fn with_pool(mut self, pool: Vec<String>) -> Self {
        let place = |name| pool.binary_search(name).ok();
        let places: Vec<Option<usize>> = self.tests.iter().map(place).collect();
        let kept: Vec<bool> = places.iter().map(Option::is_some).collect();
        retain_tests(&mut self.observed, &kept);
        let renumbered = |cell: Cell| {
            let test = TestId(places[cell.test.0 as usize]? as u32);
            Some(Cell { test, ..cell })
        };
        self.cells = self.cells.into_iter().filter_map(renumbered).collect();
        Self {
            tests: pool,
            ..self
        }
    }
}
