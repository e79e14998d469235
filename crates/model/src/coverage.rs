//! The lines and states that each test reaches.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::{Inputs, Observed, Omission, Ratio, TestId};

/// One half of a measurement: what the tests do on the unchanged code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage {
    /// The number of distinct states at which a set is [`States::Full`].
    pub cap: u32,
    /// Every executable line, sorted.
    pub lines: Vec<Line>,
    /// The text of their files, by path.
    pub sources: BTreeMap<String, String>,
    /// The usable tests, sorted by name.
    pub tests: Vec<TestStates>,
    /// What else those tests show.
    pub observed: Observed,
    /// How much of the program state could be read.
    pub reads: Reads,
    /// What was not measured.
    pub omissions: Vec<Omission>,
    /// What the build and the tests read outside the subject.
    pub inputs: Inputs,
}

/// A line of the subject's source.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Line {
    /// The path from the subject's root.
    pub file: String,
    /// Counts from 1.
    pub number: u32,
}

/// A position in [`Coverage::lines`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LineId(pub u32);

/// What one test reaches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestStates {
    /// Unique in the subject.
    pub name: String,
    /// The lines that it executes, sorted.
    pub lines: Vec<(LineId, States)>,
}

/// The distinct states in which one test runs one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum States {
    /// Fewer than the cap: their hashes, sorted.
    Few(Vec<u64>),
    /// At least the cap. Which ones no longer matters, as a union with a full set is full.
    Full,
}

/// Counts of variable reads: pairs of an executed observation point and a variable in scope there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reads {
    /// Hashed real values throughout.
    pub whole: u64,
    /// Hashed real values, beside some part that could not be read.
    pub partial: u64,
    /// Hashed as a constant, at least once.
    pub opaque: u64,
    /// Not made, as the compiler forbids it or as it is unsafe.
    pub left_out: u64,
    /// Whether no value could be read with this toolchain, which leaves PSC undefined.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unavailable: bool,
}

impl Coverage {
    /// The tests that run each line, sorted.
    pub fn tests_by_line(&self) -> Vec<Vec<TestId>> {
        let mut tests = vec![Vec::new(); self.lines.len()];
        for (test, id) in self.tests.iter().zip(0..) {
            (test.lines.iter()).for_each(|(line, _)| tests[line.0 as usize].push(TestId(id)));
        }
        tests
    }

    /// The distinct states of each line over all the tests, up to the cap.
    pub fn state_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.lines.len()];
        let mut seen = HashSet::new();
        for (line, states) in self.tests.iter().flat_map(|test| &test.lines) {
            let count = &mut counts[line.0 as usize];
            let added = match states {
                States::Full => self.cap,
                States::Few(hashes) => (hashes.iter())
                    .filter(|&&hash| seen.insert((*line, hash)))
                    .count() as u32,
            };
            *count = self.cap.min(*count + added);
        }
        counts
    }
}

impl Reads {
    /// The share of reads that saw nothing. It bounds what PSC can see.
    pub fn unread(&self) -> Ratio {
        let unread = self.opaque + self.left_out;
        Ratio {
            numerator: unread,
            denominator: unread + self.whole + self.partial,
        }
    }
}
