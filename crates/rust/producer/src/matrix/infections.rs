//! Weak mutation: which mutants would have changed a value in each test's unchanged run.

use lab_model::{Observation, Observations, Observed, kind};

use crate::matrix::mutants::MutantBuild;
use crate::matrix::rebuild::plan::{RebuildCause, RebuildPlan};
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;

/// For each test, the mutants that it kills weakly: they would have changed a value in its run on
/// the unchanged code. It leaves out those whose value cannot be compared, as at compile time.
pub(super) fn observe(build: &MutantBuild, pool: &Pool<Baseline>, plan: &RebuildPlan) -> Observed {
    let mut switches = build.switches.clone();
    switches.retain(|(id, switch)| match plan.mutants.get(id) {
        Some(rebuild) if rebuild.cause == RebuildCause::CompileTime => false,
        Some(rebuild) if !rebuild.may_reach.is_empty() => pool.reaches(switch),
        _ => true,
    });
    let mut observations = Observations::default();
    for (id, _) in &switches {
        observations.add_site(build.matrix.mutants[id.0 as usize].id.clone(), 1);
    }
    for (_, admission) in &pool.tests {
        let infections = (0..).zip(&switches).filter_map(|(site, (_, switch))| {
            let flag = admission.as_ref().ok()?.flag_at(switch)?;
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
