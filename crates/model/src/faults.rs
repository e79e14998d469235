//! Which mutants count, and which tests kill each.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

use crate::{Goals, Line, Measurement, MutantId, Outcome, Viability};

/// Which mutants are taken to be equivalent to the original.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "snake_case")]
pub enum Equivalence {
    /// Those that no test of the pool kills (Inozemtseva and Holmes 2014).
    #[default]
    Unkilled,
    /// None: every viable mutant counts.
    None,
}

/// Which outcomes count as a kill.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "snake_case")]
pub enum KillRule {
    /// Every outcome but a pass.
    #[default]
    Any,
    /// Only failures: no timeouts, memory caps or crashes.
    Failures,
}

/// Some mutants of a measurement.
#[derive(Clone, Debug)]
pub struct Faults {
    pool: usize,
    faults: Vec<Fault>,
}

/// A mutant, and the tests that kill it.
#[derive(Clone, Debug)]
pub struct Fault {
    /// Which one.
    pub mutant: MutantId,
    /// By their [`TestId`](crate::TestId).
    pub killers: FixedBitSet,
}

impl Faults {
    /// The mutants that are not taken to be equivalent.
    pub fn of(measurement: &Measurement, kills: KillRule, equivalent: Equivalence) -> Self {
        let (matrix, pool) = (measurement.kills(), measurement.pool().len());
        let fault = |mutant| {
            let mut killers = FixedBitSet::with_capacity(pool);
            for cell in matrix.cells_of(mutant) {
                let is_kill = match kills {
                    KillRule::Any => cell.outcome.is_kill(),
                    KillRule::Failures => cell.outcome == Outcome::Failed,
                };
                killers.set(cell.test.0 as usize, is_kill);
            }
            Fault { mutant, killers }
        };
        let counts = |it: &Fault| match equivalent {
            Equivalence::Unkilled => !it.killers.is_clear(),
            Equivalence::None => {
                matrix.mutants[it.mutant.0 as usize].viability == Viability::Viable
            }
        };
        // With a cell missing, it cannot be told which suites kill the mutant.
        let is_whole = |mutant: &MutantId| {
            let mut cells = matrix.cells_of(*mutant).iter();
            cells.all(|cell| cell.outcome != Outcome::Unmeasured)
        };
        let faults = matrix
            .mutant_ids()
            .filter(is_whole)
            .map(fault)
            .filter(counts)
            .collect();
        Self { pool, faults }
    }

    /// In source order.
    pub fn list(&self) -> &[Fault] {
        &self.faults
    }

    /// How many tests there are.
    pub fn pool_size(&self) -> usize {
        self.pool
    }

    /// Those that are wanted.
    #[must_use]
    pub fn filter(&self, is_wanted: impl FnMut(&&Fault) -> bool) -> Self {
        Self {
            pool: self.pool,
            faults: self.faults.iter().filter(is_wanted).cloned().collect(),
        }
    }

    /// Those that one test kills, or more but at most this share of the pool.
    #[must_use]
    pub fn hard(&self, share: f64) -> Self {
        let is_rare =
            |killers| killers == 1 || killers > 1 && killers as f64 / self.pool as f64 <= share;
        self.filter(|it| is_rare(it.killers.count_ones(..)))
    }

    /// One mutant for each set of killers that is not empty and holds no other such set (Papadakis
    /// et al. 2016). A suite that kills these kills all.
    #[must_use]
    pub fn subsuming(&self) -> Self {
        let mut killed: Vec<&Fault> = self.faults.iter().collect();
        killed.retain(|it| !it.killers.is_clear());
        killed.sort_by_cached_key(|it| it.killers.count_ones(..));
        let mut minimal: Vec<&Fault> = Vec::new();
        for fault in killed {
            if !minimal
                .iter()
                .any(|it| it.killers.is_subset(&fault.killers))
            {
                minimal.push(fault);
            }
        }
        let minimal: BTreeSet<MutantId> = minimal.iter().map(|it| it.mutant).collect();
        self.filter(|it| minimal.contains(&it.mutant))
    }

    /// The share of these mutants that a suite kills.
    pub fn killed(&self) -> Goals {
        Goals::new(self.faults.len() as u64, self.by_test())
    }

    /// The share of these mutants that a suite covers. Killed implies covered, even where the line
    /// itself could not be probed.
    pub(crate) fn covered(&self, measurement: &Measurement) -> Goals {
        let coverage = measurement.coverage();
        let mut on_line = vec![Vec::new(); coverage.lines.len()];
        for fault in &self.faults {
            let mutant = &measurement.kills().mutants[fault.mutant.0 as usize];
            let line = Line {
                file: mutant.file.clone(),
                number: mutant.covering_line,
            };
            if let Ok(line) = coverage.lines.binary_search(&line) {
                on_line[line].push(fault.mutant);
            }
        }
        let mut tests = self.by_test();
        for (covered, test) in tests.iter_mut().zip(&coverage.tests) {
            covered.extend(test.lines.iter().flat_map(|it| &on_line[it.0.0 as usize]));
        }
        Goals::new(self.faults.len() as u64, tests)
    }

    fn by_test(&self) -> Vec<Vec<MutantId>> {
        let mut tests = vec![Vec::new(); self.pool];
        for fault in &self.faults {
            (fault.killers.ones()).for_each(|test| tests[test].push(fault.mutant));
        }
        tests
    }
}
