//! Tells the user which results of a matrix are missing or uncertain, and why.

use std::collections::BTreeSet;

use lab_model::{Input, InputKind, KillMatrix, Omission, Omitted, Status, TestId};

use crate::build::Builder;
use crate::matrix::baseline::Baseline;
use crate::matrix::pairs::Obstacle;
use crate::run::pool::Pool;

/// How many tests or paths a remark names.
const NAMED: usize = 5;

/// Names the mutants that have an unmeasured pair. For a first kill, a detected one misses nothing.
pub(crate) fn add_obstacles(
    project: &Builder,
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
        project
            .progress
            .remark(&listed(details.into_iter().collect(), "; "));
        // Another machine may be able to run them.
        let unknown = Input {
            kind: InputKind::Unknown,
            name: "some of its pairs could not be run".into(),
            fingerprint: String::new(),
        };
        matrix.inputs.merge([unknown].into_iter().collect());
    }
}

/// Names the tests that fail by chance, and those whose paths differ between two unchanged runs.
pub(crate) fn add_varying_tests(
    project: &Builder,
    matrix: &mut KillMatrix,
    pool: &Pool<Baseline>,
    flaky: &[TestId],
) {
    for test in flaky {
        let reason = "it fails by chance, so only its kills that always repeat count";
        let name = &pool.tests[test.0 as usize].0.name;
        matrix
            .omissions
            .push(Omission::new(Omitted::States, name, reason));
    }
    let unsteady = pool.usable().filter(|(.., baseline)| !baseline.is_steady);
    let names = Vec::from_iter(unsteady.map(|(_, test, _)| test.name.clone()));
    if !names.is_empty() {
        project.progress.remark(&format!(
            "the paths of these tests differ from run to run, so their outcomes on mutants may \
             too: {}",
            listed(names, ", ")
        ));
    }
}

fn listed(items: Vec<String>, separator: &str) -> String {
    lab_model::text::abridged(items, NAMED).join(separator)
}
