//! Observes the lines and states of each test, by running it twice under the tracer.

mod trace;

use std::collections::BTreeSet;

use lab_model::{Coverage, Line, LineId, Omission, Omitted, Outcome};
use lab_producer::coverage::CoverageBuilder;
use lab_producer::isolation::{TimeLimit, try_unchanged};
use lab_producer::{Error, StateSettings};

use crate::project::java_files::read_source;
use crate::run::command::Mode;
use crate::run::lines::{MeasuredLines, MethodLine};
use crate::run::pool::{self, PoolTest};
use crate::run::{job::Job, parallel, runner::Runner, session::Session, table::Row};

/// A test's timeout is multiplied by this under the tracer, as each stop at a line is slow.
const SLOWDOWN: u32 = 10;
const FAILS: &str = "it does not pass under the debugger, which makes it slow (see --timeout)";
const MISSED: &str =
    "the tracer missed lines that it runs, as when a class is rewritten while it runs";
const GIVEN_UP: &str = "a line ran very often with no new state, and was then no longer watched";

/// The tracer's rows for one test, or `None` if the test does not pass under it.
type Traced = Option<Vec<Row>>;

/// Measures which lines each passing test runs, and in which program states.
pub fn observe(
    session: &Session,
    measured: &MeasuredLines,
    settings: &StateSettings,
) -> Result<Coverage, Error> {
    let pool = pool::gather(session)?;
    let lines = BTreeSet::from_iter(measured.all.iter().map(|found| found.line.clone()));
    let lines = Vec::from_iter(lines);
    let runs = Some(2 * pool.tests.len() as u64);
    session.progress.phase("observing states", runs);
    let [first_runs, second_runs] = trace_twice(session, settings, &pool.tests)?;

    let mut builder = CoverageBuilder::new(lines.clone(), settings.cap);
    let mut omissions = pool.omissions;
    for (position, test) in pool.tests.iter().enumerate() {
        let name = test.case.name.as_str();
        let (Some(first), Some(second)) = (&first_runs[position], &second_runs[position]) else {
            tracing::debug!("{name} has no states: {FAILS}");
            omissions.push(Omission::new(Omitted::Test, name, FAILS));
            continue;
        };
        // Two modules may have a test of one name, so each run is read on its own.
        let [first, second] = [first, second].map(|rows| {
            let mut traces = trace::by_test(rows.iter(), &lines);
            traces.remove(test.case.method.as_str()).unwrap_or_default()
        });
        builder.add_test(name, &first.records, &second.records);
        let mut missed = lines_run_untraced(test, measured, &lines);
        // Together, a test skips the lines that fill a static field which an earlier one has filled.
        missed.retain(|line| !session.is_together() && !first.records.contains_key(line));
        for (reason, found) in [(MISSED, missed), (GIVEN_UP, first.given_up)] {
            if let Some(LineId(index)) = found.first() {
                let Line { file, number } = &lines[*index as usize];
                let omission = Omission::new(Omitted::States, name, reason);
                omissions.push(omission.at(file, *number, found.len() as u32));
            }
        }
    }
    let reads = trace::variable_reads(first_runs.iter().flatten().flatten(), &mut omissions);
    let files = BTreeSet::from_iter(lines.iter().map(|line| &line.file));
    let root = &session.project.root;
    let with_text = |file: &String| Some((file.clone(), read_source(&root.join(file))?));
    Ok(Coverage {
        sources: files.into_iter().filter_map(with_text).collect(),
        reads,
        inputs: session.reads.inputs(),
        ..builder.finish(omissions)
    })
}

/// Traces each test twice, so that a state shows which depends on an address or on chance.
fn trace_twice(
    session: &Session,
    settings: &StateSettings,
    tests: &[PoolTest],
) -> Result<[Vec<Traced>; 2], Error> {
    let start = || Runner::new(session, Mode::States(*settings));
    if session.is_together() {
        return Ok([
            trace_together(session, start(), tests)?,
            trace_together(session, start(), tests)?,
        ]);
    }
    let trace_all = |tests: Vec<&PoolTest>| {
        parallel::map(session.threads(), &tests, start, |runner, test| {
            trace_one(session, runner, test)
        })
    };
    let first = trace_all(tests.iter().collect())?;
    // In another order, a state that depends on an earlier test shows too.
    let mut second = trace_all(tests.iter().rev().collect())?;
    second.reverse();
    Ok([first, second])
}

/// Traces the tests in the order of their names, with one JVM and one class loader for each suite.
fn trace_together(
    session: &Session,
    mut runner: Runner,
    tests: &[PoolTest],
) -> Result<Vec<Traced>, Error> {
    let traced = tests
        .iter()
        .map(|test| trace_one(session, &mut runner, test));
    let traced = traced.collect::<Result<_, _>>()?;
    let suites = BTreeSet::from_iter(tests.iter().map(|test| test.case.suite));
    if runner.started > suites.len() {
        session.progress.remark(&format!(
            "despite --together the tests took {} JVMs, as some end theirs or need other permissions",
            runner.started
        ));
    }
    Ok(traced)
}

fn trace_one(session: &Session, runner: &mut Runner, test: &PoolTest) -> Result<Traced, Error> {
    let job = Job::new(&test.case, TimeLimit::fixed(session.timeout() * SLOWDOWN));
    let mut rows = None;
    try_unchanged(|| {
        let result = runner.run(job, &mut test.permissions.clone())?;
        if result.outcome == Outcome::Passed && !result.is_ignored {
            rows = Some(result.trace);
        }
        Ok::<_, Error>((result.outcome, result.time))
    })?;
    session.progress.advance(1);
    Ok(rows)
}

/// The lines at which the tracer should stop, going by the test's runs without the tracer.
fn lines_run_untraced(
    test: &PoolTest,
    measured: &MeasuredLines,
    lines: &[Line],
) -> BTreeSet<LineId> {
    let is_run = |found: &&MethodLine| {
        measured.is_loaded(test.case.suite, found.module, &found.class)
            && test.reaches_start(&found.class, found.line.number)
    };
    let run = measured.all.iter().filter(is_run);
    let positions = run.flat_map(|found| lines.binary_search(&found.line));
    positions.map(|index| LineId(index as u32)).collect()
}
