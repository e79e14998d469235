//! Tells the user which results of a matrix are missing or uncertain, and why.

use std::collections::BTreeSet;

use lab_model::text::abridged;
use lab_model::{Input, InputKind, Inputs, KillMatrix, Omission, Omitted, Status, TestId};

use crate::build::Builder;
use crate::matrix::obstacle::Obstacle;
use crate::run::baseline::Baseline;
use crate::run::pool::Pool;

/// How many tests or paths a remark names.
const NAMED: usize = 5;

/// Adds an omission for each mutant that has an unmeasured pair. If only first kills are wanted, a
/// mutant that is detected anyway gets none.
pub(super) fn add_obstacles(
    builder: &Builder,
    matrix: &mut KillMatrix,
    obstacles: &BTreeSet<Obstacle>,
    stops_at_first_kill: bool,
) {
    let (mut omissions, mut details) = (BTreeSet::new(), BTreeSet::new());
    for obstacle in obstacles {
        if stops_at_first_kill && matrix.status(obstacle.mutant) != Status::Unmeasured {
            continue;
        }
        let mutant = &matrix.mutants[obstacle.mutant.0 as usize];
        let omission = Omission::new(Omitted::Mutant, &mutant.id, &obstacle.reason);
        omissions.insert(omission.at(&mutant.file, mutant.line, 1));
        details.extend(obstacle.detail.clone());
    }
    matrix.omissions.extend(omissions);
    if !details.is_empty() {
        let remark = abridged(details, NAMED).join("; ");
        builder.progress.remark(&remark);
        // Another machine may be able to run them.
        matrix.inputs.merge(Inputs::from_iter([Input {
            kind: InputKind::Unknown,
            name: "some of its pairs could not be run".into(),
            fingerprint: String::new(),
        }]));
    }
}

/// Adds an omission for each flaky test, and warns of the tests whose paths differ from run to run.
pub(super) fn add_varying_tests(
    builder: &Builder,
    matrix: &mut KillMatrix,
    pool: &Pool<Baseline>,
    flaky: &[TestId],
) {
    for test in flaky {
        let reason = "it fails by chance, so only its kills that always repeat count";
        let name = &pool.tests[test.0 as usize].0.name;
        let omission = Omission::new(Omitted::States, name, reason);
        matrix.omissions.push(omission);
    }
    let unsteady = pool.passing().filter(|(.., baseline)| !baseline.is_steady);
    let names = Vec::from_iter(unsteady.map(|(_, test, _)| test.name.clone()));
    if !names.is_empty() {
        builder.progress.remark(&format!(
            "the paths of these tests differ from run to run, so their outcomes on mutants may \
             too: {}",
            abridged(names, NAMED).join(", ")
        ));
    }
}
