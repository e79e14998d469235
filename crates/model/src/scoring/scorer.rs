//! Scores any suite from a measurement, by unions of what its tests show.

use serde::{Deserialize, Serialize};

use crate::{Criterion, Definition, Equivalence, Evidence, Faults, Goals, KillRule};
use crate::{KillMatrix, Measurement, Metric, Paf, Ratio, RealFault, Scores, TestId};

/// The choices that turn a measurement into scores.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scoring {
    /// The function by which program state coverage gives a line points for its distinct states.
    pub paf: Paf,
    /// Which mutants are left out as equivalent.
    pub equivalent: Equivalence,
    /// Which outcomes of a test, such as a timeout, count as killing a mutant.
    pub kills: KillRule,
}

/// Computes the coverage and the mutation scores of any suite from one measurement.
pub struct Scorer {
    /// The criteria that each suite is scored by, in the order of [`Scores::metrics`].
    pub metrics: Vec<Metric>,
    faults: Faults,
    killed: Goals,
    covered: Goals,
    subsuming: Goals,
    /// The real faults, if any were looked for, and the criterion that counts those that are found.
    real: Option<(Faults, Goals)>,
}

impl Scorer {
    /// Prepares to score suites by those of the criteria whose observations were measured.
    pub fn new<'a>(
        measurement: &Measurement,
        scoring: &Scoring,
        criteria: impl IntoIterator<Item = &'a Definition>,
    ) -> Self {
        let evidence = Evidence {
            coverage: measurement.coverage(),
            kills: measurement.kills(),
            paf: &scoring.paf,
        };
        let faults = Faults::of(measurement, scoring.kills, scoring.equivalent);
        let metric = |criterion: &Definition| criterion.metric(&evidence);
        Self {
            metrics: criteria.into_iter().filter_map(metric).collect(),
            killed: faults.killed(),
            covered: faults.covered(measurement),
            subsuming: faults.subsuming().killed(),
            real: None,
            faults,
        }
    }

    /// Has each suite also scored by the share of these real faults that it finds. One that no test
    /// of the pool triggers does not count.
    pub fn add_real_faults(&mut self, matrix: &KillMatrix, real: &[RealFault], kills: KillRule) {
        let faults = Faults::of_real(matrix, real, kills);
        let found = faults.killed();
        self.real = Some((faults, found));
    }

    /// The real faults that count, with the tests that trigger each, if any were looked for.
    pub fn real_faults(&self) -> Option<&Faults> {
        self.real.as_ref().map(|(faults, _)| faults)
    }

    /// The mutants that the mutation scores count, with the tests that kill each.
    pub fn faults(&self) -> &Faults {
        &self.faults
    }

    /// Returns a function that scores a suite. It reuses its buffers, so keep it for many suites.
    pub fn scoring(&self) -> impl FnMut(&[TestId]) -> Scores {
        let mut metrics =
            Vec::from_iter(self.metrics.iter().map(|metric| metric.criterion.tally()));
        let mut mutants = [&self.killed, &self.covered, &self.subsuming].map(Goals::tally);
        let mut real = self.real.as_ref().map(|(_, found)| found.tally());
        move |suite| {
            let [killed, covered, subsuming] = mutants.each_mut().map(|tally| tally.restart(suite));
            Scores {
                metrics: Vec::from_iter(metrics.iter_mut().map(|tally| tally.restart(suite))),
                ms_normalized: Ratio {
                    numerator: killed.numerator,
                    denominator: covered.numerator,
                },
                ms_raw: killed,
                ms_subsuming: subsuming,
                real_faults: real.as_mut().map(|tally| tally.restart(suite)),
            }
        }
    }
}
