//! Checks cells of a matrix, each in a plain JVM that has the mutant on its class path.

use std::collections::HashMap;
use std::time::Duration;

use lab_model::{Cell, KillMatrix, Outcome, TestId};
use lab_producer::isolation::{KillCheck, TimeLimit, confirm_kill};
use lab_producer::{Error, Finding, Sample, Verification};

use crate::matrix::{mutant::PitMutant, pit};
use crate::run::pool::{self, PoolTest};
use crate::run::{command::Mode, job::Job, lines::MeasuredLines};
use crate::run::{parallel, runner::Runner, session::Session};

/// What is added to a test's time when it is checked, as a new JVM is slower than a warm one.
const SPARE_TIME: Duration = Duration::from_secs(2);

/// Runs a sample of the kill matrix's cells again without lab's instrumentation, and reports each
/// one in which a kill becomes a pass or a pass a kill.
pub fn verify(
    session: &Session,
    lines: &MeasuredLines,
    matrix: &KillMatrix,
    sample: Sample,
) -> Result<Verification, Error> {
    session.check_confinement()?;
    let pool = pool::gather(session)?;
    let mutants = pit::mutants(session, lines, None)?;
    let by_id: HashMap<_, _> = mutants.iter().map(|mutant| (&mutant.id, mutant)).collect();
    let cells = choose_cells(matrix, sample);
    let count = Some(cells.len() as u64);
    session.progress.phase("checking cells", count);
    let test_of = |cell: &Cell| {
        let name = &matrix.tests[cell.test.0 as usize];
        pool.tests.iter().find(|test| test.case.name == *name)
    };
    let check = |_: &mut (), cell: &Cell| {
        let mutant = by_id.get(&matrix.mutants[cell.mutant.0 as usize].id);
        let mut plain = None;
        if let Some((mutant, test)) = mutant.zip(test_of(cell)) {
            let mut outcome = run_alone(session, mutant, test, cell.outcome)?;
            // A timeout says that one of the mutant's runs that spent their budget does not end.
            for other in matrix.cells_of(cell.mutant) {
                if [cell.outcome, other.outcome] == [Outcome::Timeout; 2]
                    && outcome == Outcome::Passed
                    && other.test != cell.test
                    && let Some(other_test) = test_of(other)
                {
                    outcome = run_alone(session, mutant, other_test, cell.outcome)?;
                }
            }
            plain = Some(outcome);
        }
        session.progress.advance(1);
        let agrees = plain.is_some_and(|plain| {
            plain != Outcome::Unmeasured && plain.is_kill() == cell.outcome.is_kill()
        });
        Ok((!agrees).then(|| Finding {
            mutant: Some(cell.mutant),
            test: Some(matrix.tests[cell.test.0 as usize].clone()),
            measured: cell.outcome.name(),
            plain: plain.map_or("missing", Outcome::name),
            excuse: None,
        }))
    };
    let findings = parallel::map(session.threads(), &cells, || (), check)?;
    Ok(Verification {
        mutants: cells.chunk_by(|a, b| a.mutant == b.mutant).count(),
        cells: cells.len(),
        findings: findings.into_iter().flatten().collect(),
        ..Verification::default()
    })
}

/// Draws the cells to check, and sorts them. Half are kills, four tenths are passes, and one tenth
/// are pairs whose test is said not to reach the mutant.
fn choose_cells(matrix: &KillMatrix, Sample { count, seed }: Sample) -> Vec<Cell> {
    let (mut killed, mut passed, mut unreached) = (Vec::new(), Vec::new(), Vec::new());
    for mutant in matrix.mutant_ids() {
        let cells = matrix.cells_of(mutant);
        for test in (0..matrix.tests.len() as u32).map(TestId) {
            let position = cells.binary_search_by_key(&test, |cell| cell.test);
            match position.map(|position| cells[position]) {
                Ok(cell) if cell.outcome == Outcome::Passed => passed.push(cell),
                Ok(cell) if cell.outcome == Outcome::Unmeasured => {}
                Ok(cell) => killed.push(cell),
                Err(_) => unreached.push(Cell {
                    mutant,
                    test,
                    outcome: Outcome::Passed,
                }),
            }
        }
    }
    let mut chosen = Vec::new();
    for (mut cells, most) in [
        (killed, count.div_ceil(2)),
        (passed, count / 2 - count / 10),
        (unreached, count / 10),
    ] {
        cells.sort_by_cached_key(|cell| {
            let key = format!("{seed} {} {}", cell.mutant.0, cell.test.0);
            *blake3::hash(key.as_bytes()).as_bytes()
        });
        chosen.extend(cells.into_iter().take(most));
    }
    chosen.sort();
    chosen
}

/// Runs one test on one mutant in a plain JVM. `measured` is the outcome that the matrix holds.
fn run_alone(
    session: &Session,
    mutant: &PitMutant,
    test: &PoolTest,
    measured: Outcome,
) -> Result<Outcome, Error> {
    let limit = match measured {
        Outcome::Timeout => TimeLimit::deciding(test.time),
        _ => TimeLimit::patient(test.time + SPARE_TIME),
    };
    let (file, mut job) = (mutant.file(), Job::new(&test.case, limit));
    job.mutant = Some((&mutant.class, &file));
    let original = &session.build.modules[mutant.module].classes;
    let mutant = &mutant.folder;
    let mut runner = Runner::new(session, Mode::Alone { mutant, original });
    let mut permissions = test.permissions.clone();
    let mut run = |_| Ok::<_, Error>(runner.run(job, &mut permissions)?.outcome);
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
