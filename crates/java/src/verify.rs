//! Checks cells of a matrix, each in a plain JVM that has the mutant on its class path.

use std::collections::HashMap;
use std::time::Duration;

use lab_model::{KillMatrix, MutantId, Outcome, TestId};
use lab_producer::isolation::{KillCheck, TimeLimit, confirm_kill};
use lab_producer::{Error, Finding, Verification};

use crate::harness::Mode;
use crate::jobs::{self, Job, Runner};
use crate::pit::{self, Mutation};
use crate::pool::{self, Test};
use crate::project::Project;

/// A new JVM is slower than one that has warmed up, so a run that should end gets this added to
/// the time of its test.
const SPARE_TIME: Duration = Duration::from_secs(2);

/// Half of the cells are kills. Of the others, one in five is a pair that is said not to be reached.
pub fn verify(
    project: &Project,
    matrix: &KillMatrix,
    count: usize,
    seed: u64,
) -> Result<Verification, Error> {
    project.check_confinement()?;
    let pool = pool::gather(project)?;
    let mutations = pit::mutations(project, &pool, false)?;
    let mutations: HashMap<&str, &Mutation> = mutations.iter().map(|it| (&*it.id, it)).collect();
    let cells = choose(matrix, count, seed);
    project
        .progress
        .phase("checking cells", Some(cells.len() as u64));
    let find = |test: TestId| {
        let name = &matrix.tests[test.0 as usize];
        pool.tests.iter().find(|known| known.case.name == *name)
    };
    let check = |_: &mut (), &(mutant, test, measured): &(MutantId, TestId, Outcome)| {
        let mutation = mutations.get(&*matrix.mutants[mutant.0 as usize].id);
        let mut plain = None;
        if let Some((mutation, test)) = mutation.zip(find(test)) {
            let mut outcome = run_alone(project, mutation, test, measured)?;
            // A timeout says that one of the mutant's runs that spent their budget does not end.
            for cell in matrix.cells_of(mutant) {
                if [measured, cell.outcome] == [Outcome::Timeout; 2]
                    && outcome == Outcome::Passed
                    && let Some(other) =
                        find(cell.test).filter(|other| other.case.name != test.case.name)
                {
                    outcome = run_alone(project, mutation, other, measured)?;
                }
            }
            plain = Some(outcome);
        }
        project.progress.advance(1);
        let agrees = plain.is_some_and(|plain| {
            plain != Outcome::Unmeasured && plain.is_kill() == measured.is_kill()
        });
        Ok((!agrees).then(|| Finding {
            mutant: Some(mutant),
            test: Some(matrix.tests[test.0 as usize].clone()),
            measured: measured.name(),
            plain: plain.map_or("missing", Outcome::name),
            excuse: None,
        }))
    };
    let findings = jobs::for_each(project, &cells, || (), check)?;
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
                Ok(Outcome::Unmeasured) => {}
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
    let file = mutation.file();
    let job = Job {
        test: &test.case,
        mutant: Some((&mutation.class, &file)),
        budget: None,
        clock: match measured {
            Outcome::Timeout => TimeLimit::deciding(test.time),
            _ => TimeLimit::patient(test.time + SPARE_TIME),
        },
        first_clock: None,
    };
    let mut runner = Runner::new(project, Mode::Alone(mutation));
    let mut needs = test.needs.clone();
    let mut run = |_| Ok::<_, Error>(runner.run(job, &mut needs)?.outcome);
    let outcome = run(true)?;
    // A failure where the measurement has a pass may be chance.
    if outcome.is_kill()
        && !measured.is_kill()
        && confirm_kill(SPARE_TIME, test.is_flaky(), false, run)? == KillCheck::Passed
    {
        return Ok(Outcome::Passed);
    }
    Ok(outcome)
}
