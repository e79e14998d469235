//! Builds and runs the tests of a copy that has no instrumentation.

mod edit;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use lab_model::{Outcome, TestId};
use lab_process::Activity;
use lab_producer::isolation::{Code, Isolation, TimeLimit};
use rayon::prelude::*;

pub(crate) use edit::{Built, Edit, EditBuild};

use crate::build::Builder;
use crate::build::build_plain;
use crate::build::{Test, list_tests};
use crate::matrix::joint::{self, Joint};
use crate::run::isolation::compiles;
use crate::run::pool::{self, Trial};
use crate::run::process::{Enclosure, Run, Setup};
use lab_producer::{Error, files};

/// The plain build of the unchanged code.
pub(crate) struct Plain {
    /// The selected tests, sorted by name.
    pub tests: Vec<Test>,
    build_time: Duration,
    /// Whether the compiler warns that a constant takes long.
    has_slow_constant: bool,
    /// The folders in which cargo keeps the runs of local build scripts.
    script_runs: Vec<PathBuf>,
}

/// How a test passes on the plain, unchanged code.
pub(crate) struct Reference {
    pub setup: Setup,
    pub time: Duration,
    pub activity: Activity,
    pub is_flaky: bool,
}

impl Plain {
    /// Builds the unchanged code, and lists its selected tests.
    pub fn build(project: &Builder) -> Result<Self, Error> {
        project.progress.phase("building unchanged", None);
        project.cargo.is_incremental.set(true);
        project.cargo.rewinds.set(false);
        // They are written anew, so that a test that calls cargo takes as long as after an edit.
        for file in &project.sources.files {
            files::remove(&file.path)?;
        }
        let started = Instant::now();
        let build = build_plain(project)?;
        let mut codes = build
            .warnings
            .iter()
            .filter_map(|warning| warning.code.as_ref());
        let local = build
            .scripts
            .iter()
            .filter(|script| script.package_id.repr.starts_with("path+"));
        Ok(Self {
            script_runs: local
                .filter_map(|script| Some(script.out_dir.parent()?.into()))
                .collect(),
            has_slow_constant: codes.any(|code| code.code == edit::SLOW_CONSTANT),
            tests: list_tests(project, &build.test_binaries)?.0,
            build_time: started.elapsed(),
        })
    }

    /// Puts each of its tests to a trial.
    pub fn references(
        &self,
        project: &Builder,
        isolation: &Isolation,
    ) -> Result<Vec<Trial<Reference>>, Error> {
        let count = self.tests.len() as u64;
        project
            .progress
            .phase("running the plain tests", Some(count));
        let mut trials = pool::try_all(project, isolation, &self.tests, |test, setup| {
            Reference::of(test, setup, isolation)
        })?;
        // Only the first test that called cargo had to compile. On an edit, each must.
        let mut compiling = Vec::from_iter(
            trials
                .iter_mut()
                .flatten()
                .filter(|it| compiles(&it.activity)),
        );
        let longest = compiling.iter().map(|reference| reference.time).max();
        for reference in &mut compiling {
            reference.time = longest.unwrap_or_default() + self.build_time;
        }
        Ok(trials)
    }

    /// The binaries whose tests must also run in one process. Their ids are positions in `tests`.
    pub fn joints(
        &self,
        project: &Builder,
        isolation: &Isolation,
        references: &[Trial<Reference>],
    ) -> Result<Vec<(Joint, Reference)>, Error> {
        let tests = (0..)
            .zip(&self.tests)
            .zip(references)
            .map(|((id, test), trial)| {
                let is_allowed =
                    |reference: &&Reference| !isolation.will_deny(&reference.setup.needs);
                let activity = trial
                    .as_ref()
                    .ok()
                    .filter(is_allowed)
                    .map(|reference| &reference.activity);
                (test, (TestId(id), activity))
            });
        let tried = joint::binaries(project, tests)
            .into_par_iter()
            .map(|joint| {
                let mut trial = Reference::of(&joint.test, joint.setup.clone(), isolation)?;
                for together in trial.iter_mut().filter(|it| compiles(&it.activity)) {
                    together.time += references
                        .iter()
                        .flatten()
                        .map(|alone| alone.time)
                        .sum::<Duration>();
                }
                Ok(trial.ok().map(|reference| (joint, reference)))
            });
        tried.filter_map(Result::transpose).collect()
    }

    /// Keeps only the tests of the targets that hold one of these.
    pub fn keep_binaries_of(&mut self, tests: &[&Test]) {
        let is_wanted = |own: &Test| {
            tests
                .iter()
                .any(|test| test.binary.target == own.binary.target)
        };
        self.tests.retain(is_wanted);
    }
}

impl Reference {
    pub fn of(test: &Test, setup: Setup, isolation: &Isolation) -> Result<Trial<Self>, Error> {
        let mut enclosure = Enclosure::new(test, setup, isolation)?;
        let trial = pool::pass(|| {
            run(
                &mut enclosure,
                Code::Unchanged,
                TimeLimit::fixed(test.clock),
            )
        })?;
        Ok(trial.map(|(run, is_flaky)| Self {
            setup: enclosure.setup,
            time: run.time,
            activity: run.activity,
            is_flaky,
        }))
    }

    /// Runs the test on the plain edit that is built. `None` stands for a doctest that the edit
    /// keeps from compiling.
    pub fn run_on_edit(
        &self,
        test: Option<&Test>,
        isolation: &Isolation,
        clock: TimeLimit,
    ) -> Result<Run, Error> {
        let Some(test) = test else {
            return Ok(Run::not_started(Outcome::Failed));
        };
        let mut enclosure = Enclosure::new(test, self.setup.clone(), isolation)?;
        run(&mut enclosure, Code::Mutated, clock)
    }
}

/// Runs a test in a new process, which is in no session.
pub(crate) fn run(enclosure: &mut Enclosure, code: Code, clock: TimeLimit) -> Result<Run, Error> {
    enclosure.is_plain = true;
    enclosure.run(code, |enclosure, policy| {
        let mut sandbox = enclosure.spawn(&policy, &[])?;
        let ending = enclosure.watch(clock).wait(&mut sandbox)?;
        Ok((ending, sandbox.finish()?))
    })
}
