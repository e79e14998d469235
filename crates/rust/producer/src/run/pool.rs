//! Puts each test to a trial on the unchanged code, and keeps those that pass.

use std::collections::HashSet;

use cargo_metadata::Artifact;
use lab_model::{Omission, Omitted, Outcome, TestId};
use lab_producer::isolation::{Isolation, Reliability, try_unchanged};
use rayon::prelude::*;

use crate::build::Builder;
use crate::build::{Test, list_tests};
use crate::run::company;
use crate::run::isolation;
use crate::run::libtest;
use crate::run::process::{Run, Setup};
use crate::run::runners::Runners;
use crate::session::Shape;
use lab_producer::{Error, files};

pub(crate) const FLAKY: &str = "it is flaky";

/// What a trial found, or why the test is of no use.
pub(crate) type Trial<T> = Result<T, Unfit>;

/// The selected tests that can be run, sorted by name, each with its trial.
pub(crate) struct Pool<T> {
    pub tests: Vec<(Test, Trial<T>)>,
    /// The tests that cannot be run.
    pub omissions: Vec<Omission>,
    pub isolation: Isolation,
}

/// A test that does not pass on the unchanged code.
pub(crate) struct Unfit {
    /// `Passed` for one that passes too seldom.
    pub outcome: Outcome,
    /// What it printed.
    message: String,
}

/// Puts each selected test of an instrumented build to a trial.
pub(crate) fn gather<T: Send>(
    project: &Builder,
    artifacts: &[Artifact],
    phase: &str,
    shape: Shape,
    trial: impl for<'a> Fn(&'a Test, Setup, &Runners<'a>) -> Result<Trial<T>, Error> + Sync,
) -> Result<Pool<T>, Error> {
    let (tests, omissions) = list_tests(project, artifacts)?;
    // A test may read the manifests and the sources.
    project.trimmed.take();
    for file in &project.sources.files {
        files::write(&file.path, &file.source.text)?;
    }
    let isolation = isolation::for_tests(project, &tests)?;
    project.progress.phase(phase, Some(tests.len() as u64));
    let runners = Runners::new(project, &isolation, shape);
    let trials = try_all(project, &isolation, &tests, |test, setup| {
        trial(test, setup, &runners)
    })?;
    drop(runners);
    Ok(Pool {
        tests: tests.into_iter().zip(trials).collect(),
        omissions,
        isolation,
    })
}

/// Tries each test alone, and then those that fail in the company that they have under cargo.
pub(crate) fn try_all<'a, T: Send>(
    project: &Builder,
    isolation: &Isolation,
    tests: &'a [Test],
    trial: impl Fn(&'a Test, Setup) -> Result<Trial<T>, Error> + Sync,
) -> Result<Vec<Trial<T>>, Error> {
    let progress = project.progress;
    let alone = tests.par_iter().with_max_len(1).map(|test| {
        let result = trial(test, Setup::default());
        progress.advance(1);
        result
    });
    let mut trials: Vec<Trial<T>> = alone.collect::<Result<_, _>>()?;
    let outcome = |trial: &Trial<T>| {
        trial
            .as_ref()
            .err()
            .map_or(Outcome::Passed, |it| it.outcome)
    };
    let may_run_all = company::takes_all_tests(project);
    for group in company::by_binary(tests.iter().zip(trials.iter().map(outcome))) {
        for (test, company) in company::find(&group, may_run_all, isolation)? {
            let setup = Setup {
                company,
                ..Setup::default()
            };
            if let Ok(found) = trial(test, setup)? {
                trials[tests.partition_point(|other| other.name < test.name)] = Ok(found);
            }
        }
    }
    Ok(trials)
}

/// Runs a test until it is known to be of use. Returns a run that passed, and whether any failed.
pub(crate) fn pass(
    mut run: impl FnMut() -> Result<Run, Error>,
) -> Result<Trial<(Run, bool)>, Error> {
    let (mut last, mut message) = (None, String::new());
    let fitness = try_unchanged(|| {
        let run = last.insert(run()?);
        if run.outcome != Outcome::Passed {
            message = libtest::message(&run.output);
        }
        Ok::<_, Error>((run.outcome, run.time))
    })?;
    let outcome = match (fitness, last) {
        (Reliability::Passes, Some(run)) => return Ok(Ok((run, false))),
        (Reliability::MostlyPasses, Some(run)) => return Ok(Ok((run, true))),
        (Reliability::NeverPasses(outcome), _) => outcome,
        _ => Outcome::Passed,
    };
    Ok(Err(Unfit { outcome, message }))
}

impl<T> Pool<T> {
    /// The tests that passed their trial.
    pub fn usable(&self) -> impl Iterator<Item = (TestId, &Test, &T)> + Clone {
        let numbered = (0..).zip(&self.tests);
        numbered.filter_map(|(id, (test, trial))| Some((TestId(id), test, trial.as_ref().ok()?)))
    }

    /// The tests that failed their trial in a way that our instrumentation may be the cause of.
    pub fn failing(&self) -> impl Iterator<Item = &Test> {
        let may_be_ours =
            |unfit: &Unfit| unfit.outcome.is_kill() && unfit.outcome != Outcome::Timeout;
        let failing = self
            .tests
            .iter()
            .filter(move |(_, trial)| trial.as_ref().is_err_and(may_be_ours));
        failing.map(|(test, _)| test)
    }

    /// The names of the tests that are in the pool, and the account of all others. `plain_only`
    /// names those that pass without instrumentation.
    pub fn conclude(
        &self,
        plain_only: &HashSet<String>,
    ) -> Result<(Vec<String>, Vec<Omission>), Error> {
        let (mut names, mut omissions) = (Vec::new(), self.omissions.clone());
        for (test, trial) in &self.tests {
            match trial {
                Err(unfit) if !plain_only.contains(&test.name) => {
                    omissions.push(unfit.omission(test))
                }
                _ => names.push(test.name.clone()),
            }
        }
        if !names.is_empty() {
            return Ok((names, omissions));
        }
        let mut examples = String::new();
        for omission in omissions.iter().take(5) {
            examples += &format!("\n  {}: {}", omission.name, omission.reason);
            for line in omission.failure.iter().flat_map(|message| message.lines()) {
                examples += &format!("\n    {line}");
            }
        }
        Err(Error::NoTest(examples))
    }
}

impl Unfit {
    /// For a test that passed at first, and not after that.
    pub fn after_a_pass(self) -> Self {
        Self {
            outcome: Outcome::Passed,
            ..self
        }
    }

    fn omission(&self, test: &Test) -> Omission {
        let reason = match self.outcome {
            Outcome::Passed => FLAKY,
            Outcome::Timeout => "it does not end in time (see --timeout)",
            Outcome::Memory => "it runs out of memory",
            Outcome::Crashed => "it crashes on the unchanged code",
            Outcome::Failed => "it fails on the unchanged code",
            Outcome::Unmeasured => "it writes where that cannot be undone",
        };
        Omission {
            failure: Some(self.message.clone()),
            ..Omission::new(Omitted::Test, &test.name, reason)
        }
    }
}
