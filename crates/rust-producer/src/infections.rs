//! Weak mutation: which mutants would have changed a value in each test's unchanged run.

use lab_model::{Observation, Observations, Observed, kind};

use crate::baseline::Baseline;
use crate::mutants::Built;
use crate::pool::Pool;

pub(crate) fn observe(built: &Built, pool: &Pool<Baseline>) -> Observed {
    let mut observations = Observations::default();
    for (id, _) in &built.switches {
        observations.add_site(built.matrix.mutants[id.0 as usize].id.clone(), 1);
    }
    for (_, baseline) in &pool.tests {
        let infections = (0..)
            .zip(&built.switches)
            .filter_map(|(site, (_, switch))| {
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
