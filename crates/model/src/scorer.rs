//! Scores any suite from a measurement, by unions of per-test sets.

use std::collections::HashMap;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use crate::coverage::line_and_state_coverage;
use crate::{
    Coverage, Line, Measurement, Outcome, Paf, Ratio, Scores, States, TestId, Viability,
    named_variants,
};

/// The choices that turn a measurement into scores.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scoring {
    /// The point function of PSC.
    pub paf: Paf,
    /// Which mutants are left out as equivalent.
    pub equivalent: Equivalence,
    /// Which outcomes are kills.
    pub kills: KillRule,
}

/// Which mutants are taken to be equivalent to the original.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Equivalence {
    /// Those that no test of the pool kills (Inozemtseva and Holmes 2014).
    #[default]
    Unkilled,
    /// None: every viable mutant counts.
    None,
}

/// Which outcomes count as a kill.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KillRule {
    /// Every outcome but a pass.
    #[default]
    Any,
    /// Only failures: no timeouts, memory caps or crashes.
    Failures,
}

named_variants!(Equivalence {
    Unkilled = "unkilled",
    None = "none",
});
named_variants!(KillRule {
    Any = "any",
    Failures = "failures",
});

/// A measurement, indexed for scoring many suites.
pub struct Scorer {
    paf: Paf,
    line_count: usize,
    /// The line of each distinct state, by the state's number.
    state_lines: Vec<u32>,
    mutant_count: usize,
    non_equivalent: usize,
    tests: Vec<TestSets>,
}

struct TestSets {
    /// A list, as a bit set over all states would be nearly empty, and huge on a large subject.
    states: Vec<u32>,
    full_lines: FixedBitSet,
    killed: FixedBitSet,
    covered: FixedBitSet,
}

impl Scorer {
    /// Indexes the measurement.
    ///
    /// # Panics
    /// If the measurement keeps fewer states than the point function needs.
    pub fn new(measurement: &Measurement, scoring: &Scoring) -> Self {
        let coverage = measurement.coverage();
        assert!(coverage.cap >= scoring.paf.cap(), "the cap is too low");
        let mutant_count = measurement.kills().mutants.len();
        let (mut tests, state_lines) = number_states(coverage, mutant_count);
        for cell in &measurement.kills().cells {
            let is_kill = match scoring.kills {
                KillRule::Any => cell.outcome != Outcome::Passed,
                KillRule::Failures => cell.outcome == Outcome::Failed,
            };
            (tests[cell.test.0 as usize].killed).set(cell.mutant.0 as usize, is_kill);
        }
        let counted = non_equivalent(measurement, &tests, scoring.equivalent);
        mark_covered(measurement, &counted, &mut tests);
        Self {
            paf: scoring.paf.clone(),
            line_count: coverage.lines.len(),
            state_lines,
            mutant_count,
            non_equivalent: counted.count_ones(..),
            tests,
        }
    }

    /// How many tests there are to choose from.
    pub fn pool_size(&self) -> usize {
        self.tests.len()
    }

    /// The scores of these tests together.
    pub fn score(&self, suite: &[TestId]) -> Scores {
        let mut counts = vec![0_u32; self.line_count];
        let mut seen = FixedBitSet::with_capacity(self.state_lines.len());
        let mut full_lines = FixedBitSet::with_capacity(self.line_count);
        let mut killed = FixedBitSet::with_capacity(self.mutant_count);
        let mut covered = killed.clone();
        for test in suite.iter().map(|test| &self.tests[test.0 as usize]) {
            for &state in &test.states {
                let is_new = !seen.put(state as usize);
                counts[self.state_lines[state as usize] as usize] += u32::from(is_new);
            }
            full_lines.union_with(&test.full_lines);
            killed.union_with(&test.killed);
            covered.union_with(&test.covered);
        }
        for line in full_lines.ones() {
            counts[line] = u32::MAX;
        }
        let (lc, psc) = line_and_state_coverage(&counts, &self.paf);
        let killed = killed.count_ones(..);
        Scores {
            lc,
            psc,
            ms_normalized: Ratio::of(killed, covered.count_ones(..)),
            ms_raw: Ratio::of(killed, self.non_equivalent),
        }
    }
}

fn number_states(coverage: &Coverage, mutant_count: usize) -> (Vec<TestSets>, Vec<u32>) {
    let mut numbers = HashMap::new();
    let mut state_lines = Vec::new();
    let mut tests = Vec::new();
    for test in &coverage.tests {
        let mut sets = TestSets {
            states: Vec::new(),
            full_lines: FixedBitSet::with_capacity(coverage.lines.len()),
            killed: FixedBitSet::with_capacity(mutant_count),
            covered: FixedBitSet::with_capacity(mutant_count),
        };
        for (line, states) in &test.lines {
            let States::Few(hashes) = states else {
                sets.full_lines.insert(line.0 as usize);
                continue;
            };
            sets.states.extend(hashes.iter().map(|&hash| {
                *numbers.entry((*line, hash)).or_insert_with(|| {
                    state_lines.push(line.0);
                    state_lines.len() as u32 - 1
                })
            }));
        }
        tests.push(sets);
    }
    (tests, state_lines)
}

fn non_equivalent(measurement: &Measurement, tests: &[TestSets], rule: Equivalence) -> FixedBitSet {
    match rule {
        Equivalence::Unkilled => tests.iter().flat_map(|test| test.killed.ones()).collect(),
        Equivalence::None => (measurement.kills().mutants.iter().enumerate())
            .filter(|(_, mutant)| mutant.viability == Viability::Viable)
            .map(|(index, _)| index)
            .collect(),
    }
}

fn mark_covered(measurement: &Measurement, counted: &FixedBitSet, tests: &mut [TestSets]) {
    let coverage = measurement.coverage();
    let mut on_line = vec![Vec::new(); coverage.lines.len()];
    for index in counted.ones() {
        let mutant = &measurement.kills().mutants[index];
        let line = Line {
            file: mutant.file.clone(),
            number: mutant.covering_line,
        };
        if let Ok(line) = coverage.lines.binary_search(&line) {
            on_line[line].push(index);
        }
    }
    for (sets, test) in tests.iter_mut().zip(&coverage.tests) {
        for (line, _) in &test.lines {
            sets.covered
                .extend(on_line[line.0 as usize].iter().copied());
        }
        // Killed implies covered, even where the line itself could not be probed.
        sets.covered.union_with(&sets.killed);
    }
}
