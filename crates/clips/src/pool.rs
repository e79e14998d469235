//! Runs each test on the unchanged code, traces it, and admits those that pass to the pool.

use std::collections::BTreeSet;
use std::time::Duration;

use lab_model::{Omission, Omitted, Outcome};
use lab_producer::Error;
use lab_producer::coverage::LineRecords;
use lab_producer::isolation::{Permissions, Reliability, TimeLimit, run_each};
use lab_producer::pool::{FLAKY, exclusion_reason, no_passing_test};

use crate::graph::effects::Analysis;
use crate::project::suite::Test;
use crate::run::driver::Driver;
use crate::run::output::{self, Ending, Oracle, engine_error, split_at_notes};
use crate::run::runner::{Job, MAX_OUTPUT_MEGABYTES, Run};
use crate::run::{budget, driver, loading};
use crate::session::Session;
use crate::syntax::source::Source;
use crate::trace::firings::{self, Firings};
use crate::trace::probes::{Note, watching_calls};

/// How often a test whose runs may differ is repeated before it is trusted.
const REPEATS: usize = 3;
const MAX_TRACE_MEGABYTES: u64 = 1024;
/// A run may take this many times as long when it is traced.
const TRACE_SLOWDOWN: u32 = 5;

/// The tests that pass on the unchanged code, and the reasons why the others are left out.
#[derive(Default)]
pub struct Pool<'a> {
    pub tests: Vec<PoolTest<'a>>,
    pub omissions: Vec<Omission>,
}

/// A test, with what its runs on the unchanged code have shown.
pub struct PoolTest<'a> {
    pub test: &'a Test,
    pub driver: Driver,
    pub oracle: Oracle,
    pub time: Duration,
    pub permissions: Permissions,
    /// Whether the test passes under a budget of firings as it does without.
    pub takes_budget: bool,
    pub trace: Trace,
}

/// What the traced runs of a test show.
#[derive(Default)]
pub struct Trace {
    pub firings: Firings,
    /// The lines and states of each of the two runs.
    pub states: [LineRecords; 2],
    /// The actions that ran, each as the position of its rule and its first byte.
    pub reached: BTreeSet<(usize, usize)>,
}

/// Why a test is not admitted.
enum Rejection {
    /// The test is left out for this reason, which some of its output may show.
    LeftOut(String, Option<String>),
    Error(Error),
}

impl From<Error> for Rejection {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

/// Tries all selected tests. Fails if none of them passes.
pub fn gather<'a>(session: &Session<'a>) -> Result<Pool<'a>, Error> {
    let (base, progress) = (session.base, session.context.progress);
    let (mut analysis, mut drivers) = (Analysis::new(base), Vec::new());
    for test in &base.tests {
        drivers.push((test, driver::of(base, &mut analysis, test)?));
    }
    progress.phase("running the tests unchanged", Some(drivers.len() as u64));
    let tried = run_each(drivers, |(test, driver)| {
        let admitted = admit(session, test, driver);
        progress.advance(1);
        Ok(admitted)
    })?;
    let (mut tests, mut omissions) = (Vec::new(), Vec::new());
    for (test, admitted) in base.tests.iter().zip(tried) {
        match admitted {
            Ok(test) => tests.push(test),
            Err(Rejection::Error(error)) => return Err(error),
            Err(Rejection::LeftOut(reason, failure)) => omissions.push(Omission {
                failure,
                ..Omission::new(Omitted::Test, &test.name, reason)
            }),
        }
    }
    if tests.is_empty() {
        return Err(no_passing_test(&omissions));
    }
    Ok(Pool { tests, omissions })
}

impl PoolTest<'_> {
    /// A run of the test on the unchanged code, as plain `clips` would make it.
    pub fn job(&self, limit: TimeLimit) -> Job<'_> {
        let mut job = Job::new(&self.driver.main, limit);
        for batch in &self.driver.batches {
            job.replace(batch, &batch.text);
        }
        job.input = &self.test.input;
        job
    }

    /// The files whose text a run of the test executes.
    pub fn sources<'a>(
        &'a self,
        session: &Session<'a>,
    ) -> impl Iterator<Item = &'a Source> + use<'a> {
        let Driver { main, batches } = &self.driver;
        let base = session.base;
        let others = base.helpers.iter().chain(&self.test.scripts);
        let others = others.filter(|other| batches.iter().all(|batch| batch.name != other.name));
        base.program
            .iter()
            .chain(others)
            .chain(batches)
            .chain([main])
    }

    pub fn judge(&self, run: &Run) -> Outcome {
        self.oracle.judge(&run.output, run.ending)
    }
}

fn admit<'a>(session: &Session, test: &'a Test, driver: Driver) -> Result<PoolTest<'a>, Rejection> {
    let (runner, limit) = (&session.runner, TimeLimit::fixed(session.timeout()));
    let mut permissions = Permissions::default();
    let mut admitted = PoolTest {
        test,
        driver,
        oracle: Oracle::new("", 0),
        time: Duration::ZERO,
        permissions: Permissions::default(),
        takes_budget: false,
        trace: Trace::default(),
    };
    let mut job = admitted.job(limit);
    for source in admitted.sources(session) {
        let edits = budget::edits(source, budget::UNCHANGED_FIRINGS, &runner.marker);
        job.edit(source, edits);
    }
    let budgeted = runner.run(&job, &mut permissions)?;
    exit_code(&budgeted)?;
    let (budgeted_output, is_spent) = budget::read(&budgeted.output, &runner.marker);
    // Only a plain run can tell, as a `halt` that lab does not see looks like a spent budget.
    let is_suspect = is_spent && session.selection.timeout.is_none();
    let brief = TimeLimit::fixed(budgeted.time * 2 + Duration::from_secs(2));
    let job = admitted.job(if is_suspect { brief } else { limit });
    let plain = runner.run(&job, &mut permissions)?;
    if is_suspect && plain.ending == Ending::Cut(Outcome::Timeout) {
        let most = budget::UNCHANGED_FIRINGS;
        let reason = format!("it goes on after {most} firings; --timeout gives it a time instead");
        return Err(Rejection::LeftOut(reason, None));
    }
    if plain.output.contains(loading::BEFORE_ECHO) {
        let (base, limit) = (session.base, session.timeout());
        if let Some(refusal) = loading::try_to_load(runner, base, &test.scripts, None, limit)? {
            return Err(refusal.error().into());
        }
    }
    admitted.oracle = oracle(test, &plain)?;
    admitted.time = plain.time;
    let under_budget = admitted.oracle.judge(&budgeted_output, budgeted.ending);
    admitted.takes_budget = !is_spent && under_budget == Outcome::Passed;
    for _ in (0..REPEATS).filter(|_| session.may_vary || !admitted.takes_budget) {
        let again = runner.run(&admitted.job(limit), &mut permissions)?;
        if admitted.judge(&again) != Outcome::Passed {
            let difference = admitted.oracle.difference(&again.output);
            return Err(Rejection::LeftOut(FLAKY.into(), Some(difference)));
        }
    }
    admitted.trace = trace(session, &admitted, &mut permissions)?;
    admitted.permissions = permissions;
    Ok(admitted)
}

/// The exit code of a run on the unchanged code, or why its test is of no use.
fn exit_code(run: &Run) -> Result<i32, Rejection> {
    let reason = match run.ending {
        _ if run.has_overflowed => format!(
            "it prints more than {MAX_OUTPUT_MEGABYTES} MB, as a program does that asks again and \
             again when its .in file has no more answers"
        ),
        _ if run.has_left_copy => "it loads the program by an absolute path, and would never see \
            a mutant; give the path from the subject's folder"
            .into(),
        Ending::Exited(code) => return Ok(code),
        Ending::Cut(outcome) => {
            let reason = exclusion_reason(Reliability::NeverPasses(outcome));
            reason.unwrap_or_default().into()
        }
    };
    Err(Rejection::LeftOut(reason, run.denial.clone()))
}

/// What a test expects, if its plain run on the unchanged code gives that.
fn oracle(test: &Test, plain: &Run) -> Result<Oracle, Rejection> {
    let code = exit_code(plain)?;
    let Some(expected) = &test.expected else {
        let Some(error) = engine_error(&plain.output) else {
            return Ok(Oracle::new(&plain.output, code));
        };
        let reason = "clips reports an error, and no .out file expects one";
        return Err(Rejection::LeftOut(reason.into(), Some(error.into())));
    };
    let oracle = Oracle::new(&output::decode(expected.clone()), code);
    if oracle.judge(&plain.output, plain.ending) == Outcome::Passed {
        return Ok(oracle);
    }
    let mut failure = oracle.difference(&plain.output);
    if let Some(error) = engine_error(&plain.output) {
        failure = format!("{failure}\n{error}");
    }
    let reason = "it fails on the unchanged code";
    Err(Rejection::LeftOut(reason.into(), Some(failure)))
}

fn trace(
    session: &Session,
    test: &PoolTest,
    permissions: &mut Permissions,
) -> Result<Trace, Rejection> {
    let (probes, marker) = (&session.probes, &session.runner.marker);
    let mut job = test.job(TimeLimit::fixed(session.timeout() * TRACE_SLOWDOWN));
    job.max_megabytes = MAX_TRACE_MEGABYTES;
    for source in test.sources(session) {
        job.edit(source, probes.edits(source));
    }
    let quiet = session.runner.run(&job, permissions)?;
    let main = &test.driver.main;
    let driver = main.edited(probes.edits(main));
    job.replace(main, &format!("{}\n{driver}", firings::WATCH));
    let watched = session.runner.run(&job, permissions)?;
    if watched.has_overflowed {
        let reason = format!("its trace is larger than {MAX_TRACE_MEGABYTES} MB");
        return Err(Rejection::LeftOut(reason, None));
    }
    let parts = [&quiet, &watched].map(|run| split_at_notes(&run.output, marker));
    let own = String::from_iter(parts[0].iter().map(|(text, _)| *text));
    // A program that watches itself prints less in the traced copy, where that is taken out.
    let watches = test.sources(session).flat_map(watching_calls).count() > 0;
    let is_same = watches || test.oracle.judge(&own, quiet.ending) == Outcome::Passed;
    if !is_same || quiet.ending != watched.ending || matches!(quiet.ending, Ending::Cut(_)) {
        let reason = "it behaves differently when it is traced".into();
        return Err(Rejection::LeftOut(
            reason,
            Some(test.oracle.difference(&own)),
        ));
    }
    let notes = parts.map(|parts| {
        let notes = parts.into_iter().filter_map(|(_, note)| note);
        Vec::from_iter(notes.map(Note::parse))
    });
    let rules = &session.rules.measured;
    Ok(Trace {
        firings: firings::read(&watched.output, &quiet.output, marker, rules),
        states: notes.each_ref().map(|notes| probes.states(notes)),
        reached: probes.reached(&notes.concat()),
    })
}
