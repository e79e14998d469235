//! Relates the real faults of one subject to its mutants and its criteria.

use lab_analysis::{Coupling, SubjectFaults, guidance};
use lab_model::Metric;

use super::sampling::Sampled;
use crate::definition::Experiment;
use crate::measure::Measured;

/// The coupling of each of a subject's real faults, and how often guided suites find them. `None`
/// if the experiment has no pair, or no test of the pool triggers a fault of this subject.
pub(super) fn study_real_faults(
    experiment: &Experiment,
    measured: &Measured,
    sampled: &Sampled,
) -> Option<SubjectFaults> {
    let (scorer, chosen, matrix) = (&sampled.scorer, &sampled.real, measured.measurement.kills());
    let columns = scorer.real_faults()?;
    if experiment.pairs.is_empty() || columns.list().is_empty() {
        return None;
    }
    let (mutants, seed) = (scorer.faults(), experiment.seed);
    let mut faults = Vec::new();
    for column in columns.list() {
        let position = column.mutant.0 as usize - matrix.mutants.len();
        faults.push(Coupling {
            kind: chosen.kinds[position].clone(),
            ..Coupling::of((&chosen.faults[position], column), (mutants, matrix), seed)
        });
    }
    let mutation = Metric {
        name: "ms_raw".into(),
        criterion: Box::new(mutants.killed()),
    };
    let orders = experiment.faults.clone().unwrap_or_default().orders;
    let guided = [&scorer.metrics[..], &[mutation]].map(|all| guidance(all, columns, orders, seed));
    Some(SubjectFaults {
        subject: measured.name.clone(),
        from: chosen.from.clone(),
        tests: columns.pool_size(),
        guided: guided.into_iter().flatten().collect(),
        faults,
    })
}
