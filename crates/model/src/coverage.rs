//! The lines and states that each test reaches.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{Inputs, Observed, Omission, Omitted, Ratio, TestId};

/// The lines and program states that each test reaches on the unchanged code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The number of distinct program states at which counting stops for a test and a line.
    pub cap: u32,
    /// Every executable line of the subject, sorted by file and number.
    pub lines: Vec<Line>,
    /// The text of each file that has executable lines, by its path.
    pub sources: BTreeMap<String, String>,
    /// The usable tests, sorted by name.
    pub tests: Vec<TestStates>,
    /// What the tests show besides lines and states, such as the outcomes of decisions.
    pub observed: Observed,
    /// How much of the program state could be read.
    pub reads: Reads,
    /// The tests, code and variables that were not measured, each with the reason.
    pub omissions: Vec<Omission>,
    /// What the build and the tests read outside the subject.
    pub inputs: Inputs,
}

/// A line of the subject's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    /// The path of the line's file, relative to the subject's root.
    pub file: String,
    /// The line number, counted from 1.
    pub number: u32,
}

/// A position in [`Coverage::lines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineId(pub u32);

/// The lines that one test executes, and the program states in which it does so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestStates {
    /// The test's name, which is unique in the subject.
    pub name: String,
    /// Each line that the test executes, in order, with the distinct states that it sees there.
    pub lines: Vec<(LineId, States)>,
}

/// The distinct states in which one test runs one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum States {
    /// The sorted hashes of the states, of which there are fewer than [`Coverage::cap`].
    Few(Vec<u64>),
    /// The test ran the line in at least [`Coverage::cap`] states, whose hashes are dropped.
    Full,
}

/// Counts of variable reads: pairs of an executed observation point and a variable in scope there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reads {
    /// The number of variable reads that always hashed the whole value into the program state.
    pub whole: u64,
    /// The number of variable reads that hashed a part of the value, as the rest was unreadable.
    pub partial: u64,
    /// The number of variable reads that at least once saw no value, and hashed a constant instead.
    pub opaque: u64,
    /// The number of variable reads that were not made, as they would not compile or are unsafe.
    pub left_out: u64,
    /// Whether this toolchain can read no variable, which leaves program state coverage undefined.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unavailable: bool,
}

impl Coverage {
    /// For each of [`Self::lines`], the sorted list of the tests that run it.
    pub fn tests_by_line(&self) -> Vec<Vec<TestId>> {
        let mut tests = vec![Vec::new(); self.lines.len()];
        for (test, id) in self.tests.iter().zip(0..) {
            for (line, _) in &test.lines {
                tests[line.0 as usize].push(TestId(id));
            }
        }
        tests
    }

    /// For each of [`Self::lines`], whether it lies in code that is left out. Such a line counts as
    /// not covered, though a test may run it.
    pub fn unmeasured_lines(&self) -> Vec<bool> {
        let mut is_unmeasured = vec![false; self.lines.len()];
        for omission in &self.omissions {
            if let (Omitted::Code, Some(file), Some(first)) =
                (omission.kind, &omission.file, omission.line)
            {
                let [start, end] = [first, first.saturating_add(omission.amount)].map(|number| {
                    let is_before = |line: &Line| (&line.file, line.number) < (file, number);
                    self.lines.partition_point(is_before)
                });
                is_unmeasured[start..end.max(start)].fill(true);
            }
        }
        for (line, _) in self.tests.iter().flat_map(|test| &test.lines) {
            is_unmeasured[line.0 as usize] = false;
        }
        is_unmeasured
    }

    /// For each line, the number of distinct states that all tests together reach, up to the cap.
    pub fn state_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.lines.len()];
        let mut seen = HashSet::new();
        for (line, states) in self.tests.iter().flat_map(|test| &test.lines) {
            let count = &mut counts[line.0 as usize];
            let added = match states {
                States::Full => self.cap,
                States::Few(hashes) => hashes
                    .iter()
                    .filter(|&&hash| seen.insert((*line, hash)))
                    .count() as u32,
            };
            *count = self.cap.min(*count + added);
        }
        counts
    }
}

impl Reads {
    /// The share of variable reads that saw no value, and so add nothing to program state coverage.
    pub fn unread(&self) -> Ratio {
        let unread = self.opaque + self.left_out;
        Ratio {
            numerator: unread,
            denominator: unread + self.whole + self.partial,
        }
    }
}
