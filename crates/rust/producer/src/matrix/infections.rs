//! Weak mutation: which mutants would have changed a value in each test's unchanged run.

use lab_model::{Observation, Observations, Observed, kind};

use crate::matrix::baseline::Baseline;
use crate::matrix::doubts::{Cause, Doubts};
use crate::matrix::mutants::Built;
use crate::run::pool::Pool;

/// A mutant that runs where no switch compares its value has no site.
pub(crate) fn observe(built: &Built, pool: &Pool<Baseline>, doubts: &Doubts) -> Observed {
    let mut switches = built.switches.clone();
    switches.retain(|(id, switch)| match doubts.get(id) {
        Some(doubt) if doubt.cause == Cause::CompileTime => false,
        Some(doubt) if !doubt.unseen.is_empty() => {
            pool.usable().any(|(.., baseline)| baseline.reaches(switch))
        }
        _ => true,
    });
    let mut observations = Observations::default();
    for (id, _) in &switches {
        observations.add_site(built.matrix.mutants[id.0 as usize].id.clone(), 1);
    }
    for (_, trial) in &pool.tests {
        let infections = (0..).zip(&switches).filter_map(|(site, (_, switch))| {
            let baseline = trial.as_ref().ok()?;
            let flag = baseline.flags[baseline.reached.binary_search(&switch.reach).ok()?];
            let value = match switch.differed(flag) {
                Some(differed) => differed.then_some(kind::DIFFERED)?,
                None => kind::NOT_COMPARED,
            };
            Some(Observation { site, value })
        });
        observations.add_test(infections.collect());
    }
    Observed::from([(kind::INFECTIONS.into(), observations)])
}
