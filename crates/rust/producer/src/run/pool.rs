//! Runs each test on the unchanged code, and admits those that pass to the pool.

use std::collections::HashSet;

use cargo_metadata::Artifact;
use lab_model::{Omission, Omitted, Outcome, TestId};
use lab_producer::isolation::{
    Isolation, Reliability, run_each, try_unchanged, uncrowded, was_crowded,
};
use lab_producer::pool::{exclusion_reason, no_passing_test};
use lab_producer::{Error, files};
use tracing::{debug, info};

use crate::build::{Builder, Test, list_tests};
use crate::run::result::{TestRun, is_failure};
use crate::run::runner_cache::RunnerCache;
use crate::run::setup::{Setup, isolate};
use crate::run::{binaries, libtest};
use crate::session::Shape;

/// What was measured of a test that passes on the unchanged code, or else why it is excluded.
pub(crate) type Admission<T> = Result<T, Exclusion>;

/// The selected tests of a build, with what each showed (a `T`) on the unchanged code.
pub(crate) struct Pool<T> {
    /// The tests that can be started, sorted by name. The position of a test is its id.
    pub tests: Vec<(Test, Admission<T>)>,
    /// The tests that cannot be started, such as ignored ones.
    omissions: Vec<Omission>,
    pub isolation: Isolation,
}

/// Why a test is excluded from the measurement: it does not pass reliably on the unchanged code.
pub(crate) struct Exclusion {
    pub reliability: Reliability,
    /// What the test printed when it last failed.
    message: String,
}

impl<T: Send> Pool<T> {
    /// Lists the selected tests of an instrumented build, and calls `admit` to run each of them.
    pub fn gather(
        builder: &Builder,
        artifacts: &[Artifact],
        phase: &str,
        shape: Shape,
        admit: impl for<'a> Fn(&'a Test, Setup, &RunnerCache<'a>) -> Result<Admission<T>, Error> + Sync,
    ) -> Result<Self, Error> {
        let (tests, omissions) = list_tests(builder, artifacts, true)?;
        // A test may read the manifests and the sources.
        builder.trimmed.take();
        for file in &builder.sources.files {
            files::write_anew(&file.path, &file.source.text)?;
        }
        let isolation = isolate(builder, &tests)?;
        builder.progress.phase(phase, Some(tests.len() as u64));
        let runners = RunnerCache::new(builder, &isolation, shape);
        let admissions = admit_all(builder, &isolation, &tests, |test, setup| {
            admit(test, setup, &runners)
        })?;
        drop(runners);
        Ok(Self {
            tests: tests.into_iter().zip(admissions).collect(),
            omissions,
            isolation,
        })
    }

    /// The tests that pass on the instrumented, unchanged code, each with its id and what it showed.
    pub fn passing(&self) -> impl Iterator<Item = (TestId, &Test, &T)> + Clone {
        let numbered = (0..).zip(&self.tests);
        numbered.filter_map(|(id, (test, shown))| Some((TestId(id), test, shown.as_ref().ok()?)))
    }

    /// The tests that never passed, and failed in a way that the instrumentation may have caused.
    pub fn failing(&self) -> Vec<&Test> {
        let tests = self.tests.iter();
        let failing = tests.filter(|(_, admission)| is_failure(outcome_of(admission)));
        failing.map(|(test, _)| test).collect()
    }

    /// The names of the tests that count, and an omission for each other test. `plain_only` names
    /// the tests that pass only without instrumentation, which count too. Fails if no test does.
    pub fn conclude(
        &self,
        plain_only: &HashSet<String>,
    ) -> Result<(Vec<String>, Vec<Omission>), Error> {
        let (mut names, mut omissions) = (Vec::new(), self.omissions.clone());
        for (test, admission) in &self.tests {
            if let Err(exclusion) = admission
                && !plain_only.contains(&test.name)
                && let Some(reason) = exclusion_reason(exclusion.reliability)
            {
                omissions.push(Omission {
                    failure: Some(exclusion.message.clone()),
                    ..Omission::new(Omitted::Test, &test.name, reason)
                });
            } else {
                names.push(test.name.clone());
            }
        }
        for Omission { name, reason, .. } in &omissions {
            info!(test = name, reason, "a test is left out of the pool");
        }
        if names.is_empty() {
            return Err(no_passing_test(&omissions));
        }
        Ok((names, omissions))
    }
}

impl Exclusion {
    /// Marks the test as flaky, for one that passed in an earlier round and not in this one.
    pub fn after_a_pass(mut self) -> Self {
        self.reliability = Reliability::SeldomPasses;
        self
    }
}

/// Calls `admit` for each test alone, and again for those that fail alone but pass after other tests
/// of their binary. `tests` must be sorted by name.
pub(super) fn admit_all<'a, T: Send>(
    builder: &Builder,
    isolation: &Isolation,
    tests: &'a [Test],
    admit: impl Fn(&'a Test, Setup) -> Result<Admission<T>, Error> + Sync,
) -> Result<Vec<Admission<T>>, Error> {
    let progress = builder.progress;
    let mut admissions = run_each(tests, |test| {
        let result = admit(test, Setup::default());
        progress.advance(1);
        result
    })?;
    for group in binaries::by_binary(tests.iter().zip(admissions.iter().map(outcome_of))) {
        for (test, neighbours) in binaries::find_neighbours(builder, isolation, &group)? {
            if let Ok(shown) = admit(test, Setup::with_neighbours(neighbours))? {
                debug!(test = test.name, "a test passes only with neighbours");
                admissions[tests.partition_point(|other| other.name < test.name)] = Ok(shown);
            }
        }
    }
    Ok(admissions)
}

/// Repeats a run on the unchanged code until it is known whether the test is reliable enough.
/// Returns a run that passed, and whether any failed before it.
pub(crate) fn run_until_passed(
    mut run: impl FnMut() -> Result<TestRun, Error>,
) -> Result<Admission<(TestRun, bool)>, Error> {
    let first = run()?;
    if first.outcome == Outcome::Passed {
        return Ok(Ok((first, false)));
    }
    // A failure among more runs than jobs may be due to those, and does not count. To wait out the
    // time limit again would take long, and the clock already allows for them.
    let mut first = Some(first).filter(|run| !was_crowded() || run.outcome == Outcome::Timeout);
    let (mut last, mut message) = (None, String::new());
    let mut next = || {
        let run = last.insert(first.take().map_or_else(&mut run, Ok)?);
        if run.outcome != Outcome::Passed {
            message = libtest::message(&run.output);
        }
        Ok::<_, Error>((run.outcome, run.time))
    };
    let reliability = uncrowded(|| try_unchanged(&mut next))?;
    Ok(match (reliability, last) {
        (Reliability::Passes, Some(run)) => Ok((run, false)),
        (Reliability::MostlyPasses, Some(run)) => Ok((run, true)),
        _ => Err(Exclusion {
            reliability,
            message,
        }),
    })
}

/// How a test ends on the unchanged code. A flaky test counts as passing.
fn outcome_of<T>(admission: &Admission<T>) -> Outcome {
    match admission.as_ref().map_err(|excluded| excluded.reliability) {
        Err(Reliability::NeverPasses(outcome)) => outcome,
        _ => Outcome::Passed,
    }
}
