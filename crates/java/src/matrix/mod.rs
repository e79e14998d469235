//! The kill matrix: PIT's mutants, with each cell run again in isolation.
//!
//! PIT swaps a mutant into a JVM whose static fields earlier tests and mutants have filled, and
//! loses the results of single tests when it must end that JVM. No cheap rule tells which of its
//! cells are sound, so all are run again, each with classes of its own.

mod journal;
pub mod mutant;
pub mod pit;
mod tester;

use std::collections::{BTreeMap, BTreeSet};

use lab_model::{Cell, KillMatrix, Mutant, MutantId, Omission, Omitted, Shard, TestId};
use lab_model::{PartialMatrix, Viability};
use lab_producer::Error;

use crate::project::{java_files, packages::class_of};
use crate::run::pool::{self, Pool, PoolTest};
use crate::run::{lines::MeasuredLines, parallel, session::Session};
use journal::{FinishedCell, Journal};
use mutant::PitMutant;
use tester::{CellResult, MutantTester};

/// The mutants on which tests are to be run.
#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    /// No test is run on a mutant; the mutants are only listed.
    None,
    /// Only the mutant whose id starts with this text is listed and tested.
    One(&'a str),
    /// All mutants are listed, and only those of one shard are tested.
    Shard(Shard),
    /// All mutants are tested.
    All,
}

/// The results of the tests that reach one mutant, each with the test's position in the pool.
type MatrixRow = Vec<(usize, CellResult)>;

/// Has PIT make the mutants, and runs on each wanted one all tests that reach its line.
pub fn mutate(
    session: &Session,
    lines: &MeasuredLines,
    wanted: Wanted,
) -> Result<KillMatrix, Error> {
    if !matches!(wanted, Wanted::None) {
        session.check_confinement()?;
    }
    let pool = pool::gather(session)?;
    // PIT's own matrix is only for comparison with the paper, and it knows nothing of Surefire.
    let compares = session.project.origin.folder().is_none() && matches!(wanted, Wanted::All);
    let tests_for_pit = compares.then_some(&pool.classes_for_pit);
    let mut found = mutant::locate(&lines.all, pit::mutants(session, lines, tests_for_pit)?)?;
    if let Wanted::One(id) = wanted {
        found.retain(|(mutant, _)| mutant.id.starts_with(id));
        if found.len() != 1 {
            return Err(Error::Input(format!(
                "{} mutants have an id that starts with `{id}`; `lab mutants --list` shows them all",
                found.len()
            )));
        }
    }
    let (mutants, pit_mutants): (Vec<Mutant>, Vec<PitMutant>) = found.into_iter().unzip();
    let chosen = match wanted {
        Wanted::None => Vec::new(),
        Wanted::Shard(shard) => {
            let is_own = |position: &usize| shard.holds(MutantId(*position as u32));
            (0..mutants.len()).filter(is_own).collect()
        }
        _ => Vec::from_iter(0..mutants.len()),
    };
    announce(session, &pool, &mutants, &chosen);
    let rows = fill_rows(session, lines, &pool, &pit_mutants, &chosen)?;
    let (mut cells, mut omissions) = (Vec::new(), pool.omissions);
    for (position, row) in rows {
        let (mutant, mut reasons) = (&mutants[position], BTreeSet::new());
        for (test, result) in row {
            reasons.extend(result.reason);
            cells.push(cell(position, test, &result.cell));
        }
        for reason in reasons {
            tracing::debug!("a cell of mutant {} is unmeasured: {reason}", mutant.id);
            let omission = Omission::new(Omitted::Mutant, &mutant.id, reason);
            omissions.push(omission.at(&mutant.file, mutant.line, 1));
        }
    }
    cells.sort();
    omissions.sort();
    let matrix = KillMatrix {
        tests: pool.tests.into_iter().map(|test| test.case.name).collect(),
        omissions,
        mutants,
        cells,
        inputs: session.reads.inputs(),
        confinement: (!chosen.is_empty()).then(|| session.isolation.name().into()),
        ..KillMatrix::default()
    };
    if let Some(classes) = tests_for_pit {
        let remark = compare_with_pit(&matrix, &pit_mutants, classes);
        session.progress.remark(&remark);
    }
    Ok(matrix)
}

/// Tells the progress display which mutants there are, and which of them are to be tested.
fn announce(session: &Session, pool: &Pool, mutants: &[Mutant], chosen: &[usize]) {
    let frame = KillMatrix {
        mutants: mutants.into(),
        tests: Vec::from_iter(pool.tests.iter().map(|test| test.case.name.clone())),
        omissions: pool.omissions.clone(),
        confinement: Some(session.isolation.name().into()),
        ..KillMatrix::default()
    };
    let tests = Vec::from_iter((0..pool.tests.len() as u32).map(TestId));
    let chosen = Vec::from_iter(chosen.iter().map(|&position| MutantId(position as u32)));
    let mut partial = PartialMatrix::new(frame, &tests, &chosen);
    for of_file in mutants.chunk_by(|one, other| one.file == other.file) {
        let file = &of_file[0].file;
        if let Some(text) = java_files::read_source(&session.project.root.join(file)) {
            partial.sources.insert(file.clone(), text);
        }
    }
    session.progress.start_mutants(partial);
}

fn cell(mutant: usize, test: usize, finished: &FinishedCell) -> Cell {
    Cell {
        mutant: MutantId(mutant as u32),
        test: TestId(test as u32),
        outcome: finished.outcome,
    }
}

/// Tests the mutants at the `chosen` positions, and returns their rows by position.
fn fill_rows(
    session: &Session,
    lines: &MeasuredLines,
    pool: &Pool,
    mutants: &[PitMutant],
    chosen: &[usize],
) -> Result<BTreeMap<usize, MatrixRow>, Error> {
    let reaching = |position: usize| {
        let mutant = &mutants[position];
        pool.tests.iter().enumerate().filter(move |(_, test)| {
            lines.is_loaded(test.case.suite, mutant.module, &mutant.class)
                && test.reaches(&mutant.class, mutant.line)
        })
    };
    let (mut rows, mut pending) = (BTreeMap::new(), chosen.to_vec());
    let journal = Journal::open(session, &pool.tests)?;
    // A test may be seen to be flaky only after some of its kills. Those are then checked again.
    while !pending.is_empty() {
        let pairs = pending.iter().flat_map(|&mutant| reaching(mutant)).count();
        session
            .progress
            .phase("running mutants", Some(pairs as u64));
        let start = || MutantTester::new(session, &journal);
        let filled = parallel::map(session.threads(), &pending, start, |tester, &mutant| {
            let (positions, tests): (Vec<usize>, Vec<&PoolTest>) = reaching(mutant).unzip();
            let results = tester.test(&mutants[mutant], &tests)?;
            session.progress.advance(tests.len() as u64);
            let row = MatrixRow::from_iter(positions.into_iter().zip(results));
            let cells = row
                .iter()
                .map(|(test, result)| cell(mutant, *test, &result.cell));
            let id = MutantId(mutant as u32);
            session
                .progress
                .settle(id, Viability::Viable, cells.collect());
            Ok(row)
        })?;
        rows.extend(pending.into_iter().zip(filled));
        pending = chosen.to_vec();
        pending.retain(|mutant| {
            let mut row = rows[mutant].iter();
            row.any(|(test, result)| result.cell.needs_recheck(&pool.tests[*test]))
        });
        for &mutant in &pending {
            session.progress.reopen(MutantId(mutant as u32));
        }
    }
    Ok(rows)
}

/// A remark on how far PIT's own kill matrix is from lab's, in the test classes that PIT ran.
fn compare_with_pit(
    matrix: &KillMatrix,
    pit_mutants: &[PitMutant],
    classes: &BTreeSet<String>,
) -> String {
    let (mut lost, mut cells, mut mutants) = (0, 0, 0);
    for (id, mutant) in matrix.mutant_ids().zip(pit_mutants) {
        let Some(theirs) = &mutant.killers else {
            lost += 1;
            continue;
        };
        let ours = Vec::from_iter(matrix.killers(id).map(|id| &matrix.tests[id.0 as usize]));
        let differs = |test: &&String| {
            classes.contains(class_of(test)) && ours.contains(test) != theirs.contains(test)
        };
        let differing = matrix.tests.iter().filter(differs).count();
        cells += differing;
        mutants += usize::from(differing > 0);
    }
    format!(
        "PIT lost the results of single tests for {lost} mutants; isolation changed {cells} cells of {mutants} others"
    )
}
