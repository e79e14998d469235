//! Scores any suite from a measurement, by unions of what its tests show.

use serde::{Deserialize, Serialize};

use crate::{Criterion, Definition, Equivalence, Evidence, Faults, Goals, KillRule};
use crate::{Measurement, Metric, Paf, Ratio, Scores, TestId};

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

/// A measurement, indexed for scoring many suites.
pub struct Scorer {
    /// In the order of [`Scores::metrics`].
    pub metrics: Vec<Metric>,
    faults: Faults,
    killed: Goals,
    covered: Goals,
    subsuming: Goals,
}

impl Scorer {
    /// Indexes the measurement for those of the criteria that it holds the observations of.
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
        Self {
            metrics: (criteria.into_iter().filter_map(|it| it.metric(&evidence))).collect(),
            killed: faults.killed(),
            covered: faults.covered(measurement),
            subsuming: faults.subsuming().killed(),
            faults,
        }
    }

    /// The mutants that count.
    pub fn faults(&self) -> &Faults {
        &self.faults
    }

    /// A function that scores one suite after another, in the same memory.
    pub fn scoring(&self) -> impl FnMut(&[TestId]) -> Scores {
        let mut metrics: Vec<_> = self.metrics.iter().map(|it| it.criterion.tally()).collect();
        let mut mutants = [&self.killed, &self.covered, &self.subsuming].map(Goals::tally);
        move |suite| {
            let [killed, covered, subsuming] = mutants.each_mut().map(|it| it.restart(suite));
            Scores {
                metrics: metrics.iter_mut().map(|it| it.restart(suite)).collect(),
                ms_normalized: Ratio {
                    numerator: killed.numerator,
                    denominator: covered.numerator,
                },
                ms_raw: killed,
                ms_subsuming: subsuming,
            }
        }
    }
}
