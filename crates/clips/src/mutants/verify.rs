//! Checks a kill matrix against plain edits. Each is made from the matrix's own record of the
//! mutant, and meets every test with no probe, no budget of firings and no early stop.

use lab_model::{KillMatrix, MutantId, Outcome, Viability};
use lab_producer::isolation::{Code, TimeLimit, run_each};
use lab_producer::{Error, Finding, Sample, Verification};

use crate::pool::{self, PoolTest};
use crate::run::output::Ending;
use crate::run::runner::Job;
use crate::run::{driver, loading};
use crate::session::Session;
use crate::syntax::source::{Edit, Source};

const OVER_BUDGET: &str =
    "it spent its budget of firings, on a mutant that is endless in another test";

/// Runs the tests on a sample of the mutants, and reports each kill that is a pass and the reverse.
pub fn verify(
    session: &Session,
    matrix: &KillMatrix,
    sample: Sample,
) -> Result<Verification, Error> {
    session.runner.check_confinement()?;
    let (pool, progress) = (pool::gather(session)?, session.context.progress);
    let passes = |name: &String| pool.tests.iter().find(|test| test.test.name == *name);
    let tests = Vec::from_iter(matrix.tests.iter().map(passes));
    let mut findings = Vec::new();
    for (name, _) in matrix
        .tests
        .iter()
        .zip(&tests)
        .filter(|(_, test)| test.is_none())
    {
        findings.push(finding(None, Some(name), "passed", "failed"));
    }
    let chosen = sample.choose(matrix);
    progress.phase("checking plain edits", Some(chosen.len() as u64));
    let of_mutants = run_each(&chosen, |id| {
        let findings = check_mutant(session, matrix, &tests, *id);
        progress.advance(1);
        findings
    })?;
    findings.extend(of_mutants.into_iter().flatten());
    let is_viable = |id: &&MutantId| matrix.mutants[id.0 as usize].viability == Viability::Viable;
    let viable = chosen.iter().filter(is_viable).count();
    Ok(Verification {
        mutants: viable,
        unviable: chosen.len() - viable,
        cells: viable * tests.iter().flatten().count(),
        tests: tests.len(),
        findings,
    })
}

fn check_mutant(
    session: &Session,
    matrix: &KillMatrix,
    tests: &[Option<&PoolTest>],
    id: MutantId,
) -> Result<Vec<Finding>, Error> {
    let mutant = &matrix.mutants[id.0 as usize];
    let mut sources = session.base.program.iter();
    let source = sources.find(|source| source.name == mutant.file);
    let Some((source, span)) = source.and_then(|file| Some((file, mutant.span_in(&file.text)?)))
    else {
        return Ok(vec![finding(Some(id), None, "a mutant", "missing")]);
    };
    let edit = Edit::new(&span, &mutant.replacement);
    let plain = viability(session, source, &edit)?;
    if plain != mutant.viability {
        let measured = mutant.viability.name();
        return Ok(vec![finding(Some(id), None, measured, plain.name())]);
    } else if plain == Viability::Unviable {
        return Ok(Vec::new());
    }
    let (mut findings, mut is_endless) = (Vec::new(), false);
    for (position, test) in (0..).zip(tests) {
        let mut cells = matrix.cells_of(id).iter();
        let cell = cells.find(|cell| cell.test.0 == position);
        let measured = cell.map_or(Outcome::Passed, |cell| cell.outcome);
        let Some(test) = test.filter(|_| measured != Outcome::Unmeasured) else {
            continue;
        };
        let mut job = test.job(if measured.is_kill() {
            TimeLimit::deciding(test.time)
        } else {
            TimeLimit::patient(test.time)
        });
        job.code = Code::Mutated;
        job.edit(source, vec![edit.clone()]);
        let run = session.runner.run(&job, &mut test.permissions.clone())?;
        let plain = test.judge(&run);
        is_endless |= run.ending == Ending::Cut(Outcome::Timeout);
        if plain.is_kill() != measured.is_kill() {
            let name = Some(&test.test.name);
            findings.push(finding(Some(id), name, measured.name(), plain.name()));
        }
    }
    for finding in &mut findings {
        let is_inferred = is_endless && finding.measured == Outcome::Timeout.name();
        finding.excuse = is_inferred.then_some(OVER_BUDGET);
    }
    Ok(findings)
}

/// Whether the engine loads the program with an edit. A program of constructs alone is loaded as a
/// test loads it. One with commands would run, so only its constructs are tried.
fn viability(session: &Session, source: &Source, edit: &Edit) -> Result<Viability, Error> {
    let (runner, program, limit) = (&session.runner, &session.base.program, session.timeout());
    let is_refused = if program.iter().any(Source::has_commands) {
        loading::try_to_load(runner, session.base, &[], Some((source, edit)), limit)?.is_some()
    } else {
        let driver = driver::ending_in_exit(program.iter().map(driver::load).collect())?;
        let mut job = Job::new(&driver, TimeLimit::fixed(limit));
        job.code = Code::Mutated;
        job.edit(source, vec![edit.clone()]);
        let run = runner.run(&job, &mut Default::default())?;
        run.output.contains(loading::BEFORE_ECHO)
    };
    Ok(if is_refused {
        Viability::Unviable
    } else {
        Viability::Viable
    })
}

fn finding(
    mutant: Option<MutantId>,
    test: Option<&String>,
    measured: &'static str,
    plain: &'static str,
) -> Finding {
    Finding {
        mutant,
        test: test.cloned(),
        measured,
        plain,
        excuse: None,
    }
}
