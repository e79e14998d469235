//! Builds the unchanged code without instrumentation, and runs its tests.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use lab_model::Outcome;
use lab_process::Activity;
use lab_producer::Error;
use lab_producer::isolation::{Code, Isolation, TimeLimit};
use rayon::prelude::*;

use crate::build::{Builder, Test, build_plain, list_tests};
use crate::run::binaries::WholeBinary;
use crate::run::pool::{self, Admission};
use crate::run::process::TestProcess;
use crate::run::result::TestRun;
use crate::run::setup::Setup;
use crate::run::test_inputs::starts_compiler;

/// The lint that stops the compiler in an endless constant. In lab's builds it only warns.
pub(super) const SLOW_CONSTANT: &str = "long_running_const_eval";

/// A test in the build of a plain edit, or its outcome if the edit keeps it from being built.
pub(crate) type EditedTest<'a> = Result<&'a Test, Outcome>;

/// The uninstrumented build of the unchanged code, the reference for mutants that are built alone.
pub(crate) struct ReferenceBuild {
    /// The selected tests, sorted by name.
    pub tests: Vec<Test>,
    /// The names of the selected tests that cannot run.
    pub(super) left_out: Vec<String>,
    pub(super) build_time: Duration,
    /// Whether the compiler warns that evaluating a constant takes long.
    pub(super) has_slow_constant: bool,
    /// The folders in which cargo keeps the runs of local build scripts.
    pub(super) script_runs: Vec<PathBuf>,
    /// Whether the users of proc macros pass their lints, so that a mutant can make them fail.
    pub(super) lints_users: bool,
}

/// A passing run of a test on the unchanged code without instrumentation.
pub(crate) struct ReferenceRun {
    pub setup: Setup,
    pub time: Duration,
    pub activity: Activity,
    pub is_flaky: bool,
}

impl ReferenceBuild {
    /// Builds the unchanged code, and lists its selected tests.
    pub fn new(builder: &Builder, wants_doctests: bool) -> Result<Self, Error> {
        builder.progress.phase("building unchanged", None);
        builder.cargo.is_incremental.set(true);
        builder.cargo.is_plain.set(true);
        builder.cargo.rewinds.set(false);
        builder.serve_macros(&[]);
        let started = Instant::now();
        let lints_users = builder.measures_macro_code() && builder.passes_lints()?;
        let build = build_plain(builder)?;
        let mut codes = build.warnings.iter().flat_map(|warning| &warning.code);
        let scripts = build.scripts.iter();
        let local = scripts.filter(|script| script.package_id.repr.starts_with("path+"));
        let script_runs = local.filter_map(|script| Some(script.out_dir.parent()?.into()));
        let list = || list_tests(builder, &builder.tested_artifacts(&build), wants_doctests);
        let (tests, left_out) = builder.cargo.with_doctest_lints(lints_users, list)?;
        Ok(Self {
            script_runs: script_runs.collect(),
            has_slow_constant: codes.any(|code| code.code == SLOW_CONSTANT),
            left_out: left_out.into_iter().map(|omission| omission.name).collect(),
            build_time: started.elapsed(),
            lints_users,
            tests,
        })
    }

    /// Runs each test of the build, and returns the results in the order of `tests`.
    pub fn run_tests(
        &self,
        builder: &Builder,
        isolation: &Isolation,
    ) -> Result<Vec<Admission<ReferenceRun>>, Error> {
        let count = Some(self.tests.len() as u64);
        builder.progress.phase("running the plain tests", count);
        let mut runs = pool::admit_all(builder, isolation, &self.tests, |test, setup| {
            ReferenceRun::of(test, setup, isolation)
        })?;
        // Only the first test that called cargo had to compile. On an edit, each must.
        let mut compiling = Vec::from_iter(runs.iter_mut().flatten());
        compiling.retain(|run| starts_compiler(&run.activity));
        let longest = compiling.iter().map(|run| run.time).max();
        for run in compiling {
            run.time = longest.unwrap_or_default() + self.build_time;
        }
        Ok(runs)
    }

    /// Runs the binaries whose tests must also run in one process, and returns those that pass.
    /// `alone` is the result of [`Self::run_tests`].
    pub fn run_whole_binaries(
        &self,
        builder: &Builder,
        isolation: &Isolation,
        alone: &[Admission<ReferenceRun>],
    ) -> Result<Vec<(WholeBinary, ReferenceRun)>, Error> {
        let time_alone: Duration = alone.iter().flatten().map(|run| run.time).sum();
        let passes = alone.iter().map(|run| run.as_ref().ok());
        let passes = passes.map(|run| run.map(|run| (&run.setup, &run.activity)));
        let binaries = WholeBinary::find_all(builder, isolation, self.tests.iter().zip(passes));
        let runs = binaries.into_par_iter().map(|binary| {
            let Ok(mut run) = ReferenceRun::of(&binary.test, binary.setup.clone(), isolation)?
            else {
                return Ok(None);
            };
            if starts_compiler(&run.activity) {
                run.time += time_alone;
            }
            Ok(Some((binary, run)))
        });
        runs.filter_map(Result::transpose).collect()
    }

    /// Drops the tests of all binaries that hold none of the `wanted` tests.
    pub fn keep_binaries_of(&mut self, wanted: &[&Test]) {
        let targets = Vec::from_iter(wanted.iter().map(|test| &test.binary.target));
        self.tests
            .retain(|test| targets.contains(&&test.binary.target));
    }
}

impl ReferenceRun {
    fn of(test: &Test, setup: Setup, isolation: &Isolation) -> Result<Admission<Self>, Error> {
        let mut process = TestProcess::new(test, setup, isolation)?;
        let limit = TimeLimit::fixed(test.clock);
        let passed = pool::run_until_passed(|| process.run_plain(Code::Unchanged, limit))?;
        Ok(passed.map(|(run, is_flaky)| Self {
            setup: process.setup,
            time: run.time,
            activity: run.activity,
            is_flaky,
        }))
    }

    /// Runs the test again with the same setup, on the mutant now edited into the source. A test that
    /// the mutant keeps from being built is not started.
    pub fn repeat_on_edit(
        &self,
        test: EditedTest,
        isolation: &Isolation,
        limit: TimeLimit,
    ) -> Result<TestRun, Error> {
        let test = match test {
            Ok(test) => test,
            Err(outcome) => return Ok(TestRun::not_started(outcome)),
        };
        TestProcess::new(test, self.setup.clone(), isolation)?.run_plain(Code::Mutated, limit)
    }
}
