//! Which mutants or real faults count, and which tests kill each.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use crate::{
    Completeness, Goals, KillMatrix, Line, Measurement, Mutant, MutantId, Outcome, RealFault,
    Viability,
};

/// Which mutants are taken to be equivalent to the original.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "snake_case")]
pub enum Equivalence {
    /// A mutant that no test of the pool kills is equivalent (Inozemtseva and Holmes 2014).
    #[default]
    Unkilled,
    /// No mutant is taken to be equivalent, so every viable mutant counts.
    None,
}

/// Which outcomes count as a kill.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "snake_case")]
pub enum KillRule {
    /// A failure, a timeout, a crash and running out of memory all kill a mutant.
    #[default]
    Any,
    /// Only a failing test kills a mutant. A timeout, a crash or running out of memory does not.
    Failures,
}

impl KillRule {
    /// Whether a run with this outcome kills the mutant.
    pub fn counts(self, outcome: Outcome) -> bool {
        match self {
            Self::Any => outcome.is_kill(),
            Self::Failures => outcome == Outcome::Failed,
        }
    }
}

/// The columns of the kill matrix that a score counts, each with the tests that kill it. They are
/// either mutants or real faults.
#[derive(Clone, Debug)]
pub struct Faults {
    pool: usize,
    faults: Vec<Fault>,
}

/// A mutant, and the tests that kill it.
#[derive(Clone, Debug)]
pub struct Fault {
    /// The mutant's position in the kill matrix. Real faults follow after the last mutant.
    pub mutant: MutantId,
    /// The tests that kill the mutant, as one bit for each [`TestId`](crate::TestId).
    pub killers: FixedBitSet,
}

impl Faults {
    /// Collects the mutants that are measured with every test and are not taken to be equivalent.
    pub fn of(measurement: &Measurement, kills: KillRule, equivalent: Equivalence) -> Self {
        let (matrix, pool) = (measurement.kills(), measurement.pool().len());
        let fault = |mutant| {
            let mut killers = FixedBitSet::with_capacity(pool);
            for cell in matrix.cells_of(mutant) {
                killers.set(cell.test.0 as usize, kills.counts(cell.outcome));
            }
            Fault { mutant, killers }
        };
        let viability = |mutant: MutantId| matrix.mutants[mutant.0 as usize].viability;
        let counts = |fault: &Fault| match equivalent {
            Equivalence::Unkilled => !fault.killers.is_clear(),
            Equivalence::None => {
                matches!(
                    viability(fault.mutant),
                    Viability::Viable | Viability::Survived
                )
            }
        };
        // With a cell missing, it cannot be told which suites kill the mutant.
        let is_whole = |&mutant: &MutantId| {
            !matrix.has_outcome(mutant, Outcome::Unmeasured) && !viability(mutant).lacks_killers()
        };
        let measured = matrix.mutant_ids().filter(is_whole);
        let faults = measured.map(fault).filter(counts).collect();
        Self { pool, faults }
    }

    /// Collects the real faults that a test of the pool triggers.
    pub(crate) fn of_real(matrix: &KillMatrix, real: &[RealFault], kills: KillRule) -> Self {
        let (pool, mut faults) = (matrix.tests.len(), Vec::new());
        for (column, fault) in (matrix.mutants.len() as u32..).zip(real) {
            let mut killers = FixedBitSet::with_capacity(pool);
            for trigger in &fault.triggers {
                if let Ok(test) = matrix.tests.binary_search(&trigger.test) {
                    killers.set(test, kills.counts(trigger.outcome));
                }
            }
            if !killers.is_clear() {
                let mutant = MutantId(column);
                faults.push(Fault { mutant, killers });
            }
        }
        Self { pool, faults }
    }

    /// The mutants with their killing tests, in source order.
    pub fn list(&self) -> &[Fault] {
        &self.faults
    }

    /// The number of tests in the pool, from which suites are drawn.
    pub fn pool_size(&self) -> usize {
        self.pool
    }

    /// A copy that keeps only the mutants for which `is_wanted` is true.
    #[must_use]
    pub fn filter(&self, is_wanted: impl FnMut(&&Fault) -> bool) -> Self {
        Self {
            pool: self.pool,
            faults: self.faults.iter().filter(is_wanted).cloned().collect(),
        }
    }

    /// The hard mutants: those that exactly one test kills, or at most `share` of the pool's tests.
    #[must_use]
    pub fn hard(&self, share: f64) -> Self {
        let is_rare =
            |killers| killers == 1 || killers > 1 && killers as f64 / self.pool as f64 <= share;
        self.filter(|fault| is_rare(fault.killers.count_ones(..)))
    }

    /// The subsuming mutants (Papadakis et al. 2016): one for each minimal, non-empty set of
    /// killing tests. A suite that kills these kills every mutant that any test kills.
    #[must_use]
    pub fn subsuming(&self) -> Self {
        let mut killed: Vec<&Fault> = self.faults.iter().collect();
        killed.retain(|fault| !fault.killers.is_clear());
        killed.sort_by_cached_key(|fault| fault.killers.count_ones(..));
        let mut minimal: Vec<&Fault> = Vec::new();
        for fault in killed {
            let subsumes = |other: &&Fault| other.killers.is_subset(&fault.killers);
            if !minimal.iter().any(subsumes) {
                minimal.push(fault);
            }
        }
        let minimal: BTreeSet<MutantId> = minimal.iter().map(|fault| fault.mutant).collect();
        self.filter(|fault| minimal.contains(&fault.mutant))
    }

    /// A criterion that scores a suite by the share of these mutants that it kills.
    pub fn killed(&self) -> Goals {
        Goals::new(self.faults.len() as u64, self.by_test())
    }

    /// A criterion that scores a suite by the share of these mutants whose line it runs. A killed
    /// mutant counts as covered, even where its line could not be probed. One with no line is covered
    /// by the tests that reach it; if those are unknown, no suite covers anything.
    pub(crate) fn covered(&self, measurement: &Measurement) -> Goals {
        let (coverage, matrix) = (measurement.coverage(), measurement.kills());
        let mut tests = self.by_test();
        let mut on_line = vec![Vec::new(); coverage.lines.len()];
        for fault in &self.faults {
            let mutant = &matrix.mutants[fault.mutant.0 as usize];
            if mutant.covering_line == Mutant::NO_LINE || coverage.lines.is_empty() {
                if matrix.completeness != Completeness::Full {
                    return Goals::new(0, vec![Vec::<MutantId>::new(); self.pool]);
                }
                for cell in matrix.cells_of(fault.mutant) {
                    tests[cell.test.0 as usize].push(fault.mutant);
                }
            }
            let line = Line {
                file: mutant.file.clone(),
                number: mutant.covering_line,
            };
            if let Ok(line) = coverage.lines.binary_search(&line) {
                on_line[line].push(fault.mutant);
            }
        }
        for (covered, test) in tests.iter_mut().zip(&coverage.tests) {
            covered.extend(
                test.lines
                    .iter()
                    .flat_map(|(line, _)| &on_line[line.0 as usize]),
            );
        }
        Goals::new(self.faults.len() as u64, tests)
    }

    /// For each test, the mutants that it kills.
    fn by_test(&self) -> Vec<Vec<MutantId>> {
        let mut tests = vec![Vec::new(); self.pool];
        for fault in &self.faults {
            for test in fault.killers.ones() {
                tests[test].push(fault.mutant);
            }
        }
        tests
    }
}
