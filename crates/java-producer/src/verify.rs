//! Checks cells of a matrix, each in a plain JVM that has the mutant first on its class path.

use std::collections::HashMap;

use lab_model::{KillMatrix, MutantId, Outcome, TestId};
use lab_workshop::{Error, Finding, Verification};
use rayon::prelude::*;

use crate::harness::read_table;
use crate::jdk;
use crate::pit::{self, Mutation};
use crate::pool::{self, Test};
use crate::project::Project;

/// Half of the cells are kills. Of the others, one in five is a pair that is said not to be reached.
pub fn verify(
    project: &Project,
    matrix: &KillMatrix,
    count: usize,
    seed: u64,
) -> Result<Verification, Error> {
    let pool = pool::gather(project)?;
    let mutations = pit::mutations(project, &pool, false)?;
    let mutations: HashMap<&str, &Mutation> = mutations.iter().map(|it| (&*it.id, it)).collect();
    let cells = choose(matrix, count, seed);
    project
        .progress
        .phase("checking cells", Some(cells.len() as u64));
    let check = |&(mutant, test, measured): &(MutantId, TestId, Outcome)| {
        let name = &matrix.tests[test.0 as usize];
        let mutation = mutations.get(&*matrix.mutants[mutant.0 as usize].id);
        let plain = match mutation.zip(pool.tests.iter().find(|it| it.name == *name)) {
            Some((mutation, test)) => Some(run_alone(project, mutation, test, measured)?),
            None => None,
        };
        project.progress.advance(1);
        let agrees =
            plain.is_some_and(|it| (it == Outcome::Passed) == (measured == Outcome::Passed));
        Ok((!agrees).then(|| Finding {
            mutant: Some(mutant),
            test: Some(name.clone()),
            measured: measured.name(),
            plain: plain.map_or("missing", Outcome::name),
            excuse: (measured == Outcome::Timeout && plain.is_some())
                .then_some("it ends, though after far more steps than on the unchanged code"),
        }))
    };
    let least = if project.threads() == 1 {
        usize::MAX
    } else {
        1
    };
    let findings: Vec<_> = cells
        .par_iter()
        .with_min_len(least)
        .map(check)
        .collect::<Result<_, Error>>()?;
    Ok(Verification {
        mutants: cells.chunk_by(|a, b| a.0 == b.0).count(),
        cells: cells.len(),
        findings: findings.into_iter().flatten().collect(),
        ..Verification::default()
    })
}

/// Sorted.
fn choose(matrix: &KillMatrix, count: usize, seed: u64) -> Vec<(MutantId, TestId, Outcome)> {
    let (mut killed, mut passed, mut unreached) = (Vec::new(), Vec::new(), Vec::new());
    for mutant in matrix.mutant_ids() {
        let cells = matrix.cells_of(mutant);
        for test in (0..matrix.tests.len() as u32).map(TestId) {
            match cells
                .binary_search_by_key(&test, |it| it.test)
                .map(|it| cells[it].outcome)
            {
                Err(_) => unreached.push((mutant, test, Outcome::Passed)),
                Ok(Outcome::Passed) => passed.push((mutant, test, Outcome::Passed)),
                Ok(outcome) => killed.push((mutant, test, outcome)),
            }
        }
    }
    let mut chosen = Vec::new();
    for (mut cells, most) in [
        (killed, count.div_ceil(2)),
        (passed, count / 2 - count / 10),
        (unreached, count / 10),
    ] {
        cells.sort_by_cached_key(|it| {
            *blake3::hash(format!("{seed} {} {}", it.0.0, it.1.0).as_bytes()).as_bytes()
        });
        chosen.extend(cells.into_iter().take(most));
    }
    chosen.sort();
    chosen
}

fn run_alone(
    project: &Project,
    mutation: &Mutation,
    test: &Test,
    measured: Outcome,
) -> Result<Outcome, Error> {
    let draft = project.draft()?;
    let output = draft.path().join("outcome");
    let mut command =
        jdk::java(&[vec![mutation.folder.clone()], project.plain_class_path()].concat())?;
    command
        .arg("mutationlab.Alone")
        .arg(&test.name)
        .arg(&output)
        .current_dir(&project.root);
    // A new JVM is slower than one that has warmed up. An endless run gets no more time than it had.
    let limit = test.clock * if measured == Outcome::Timeout { 1 } else { 4 };
    let _ = jdk::run_within(&mut command, limit, draft.path())?;
    Ok(match read_table(&output).first() {
        Some(row) => Outcome::from_name(&row[0]).unwrap_or(Outcome::Passed),
        None => Outcome::Timeout,
    })
}
