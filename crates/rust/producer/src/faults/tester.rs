//! Builds old code as a plain edit of the fixed version, and runs every test on it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use cargo_metadata::diagnostic::{Diagnostic, DiagnosticSpan};
use lab_model::{Dismissal, Omission, Omitted, Outcome};
use lab_producer::isolation::{Isolation, TimeLimit};
use lab_producer::{Error, pool};
use lab_syntax::{ChangeSet, Changes, CompileError, Layout};
use rayon::prelude::*;

use super::trial::{Failures, Trial};
use crate::build::{Builder, Test};
use crate::project::sources::SourceFile;
use crate::run::pool::Admission;
use crate::run::reference::{EditBuild, EditStatus, PlainEdit, ReferenceBuild, ReferenceRun};
use crate::run::result::TestRun;
use crate::run::setup::isolate;

/// How often a trigger must fail on the old code, and pass on the fixed code. A test that passes
/// half of the time ends alike this often in a row once in a million.
const REPEATS: usize = 20;
/// The repeats of one test end after this time, but not before there are [`LEAST_REPEATS`].
const TIME_FOR_REPEATS: Duration = Duration::from_secs(10);
const LEAST_REPEATS: usize = 2;

/// The plain build of the fixed version with the runs of its tests, on which changes are undone.
pub(super) struct Tester<'a> {
    builder: &'a Builder<'a>,
    changes: &'a Changes<'a>,
    /// The files of the fixed version, in the order by which the changes name them.
    files: &'a [&'a SourceFile],
    build: ReferenceBuild,
    isolation: Isolation,
    runs: Vec<Admission<ReferenceRun>>,
}

impl<'a> Tester<'a> {
    /// Builds the fixed version, and runs its tests. It fails if none passes.
    pub fn new(
        builder: &'a Builder<'a>,
        changes: &'a Changes<'a>,
        files: &'a [&'a SourceFile],
    ) -> Result<Self, Error> {
        let build = ReferenceBuild::new(builder, true)?;
        let isolation = isolate(builder, &build.tests)?;
        if !isolation.sees_runs() && !isolation.can_allow_writes() {
            return Err(isolation.cannot_confine("old code runs in processes of its own"));
        }
        let tester = Self {
            runs: build.run_tests(builder, &isolation)?,
            builder,
            changes,
            files,
            build,
            isolation,
        };
        if tester.pool().is_empty() {
            return Err(pool::no_passing_test(&tester.omissions()));
        }
        Ok(tester)
    }

    /// The tests that have passed each time on the fixed version, sorted by name.
    pub fn pool(&self) -> Vec<(&Test, &ReferenceRun)> {
        let runs = self.build.tests.iter().zip(&self.runs);
        let passing = runs.filter_map(|(test, run)| Some((test, run.as_ref().ok()?)));
        passing.filter(|(_, run)| !run.is_flaky).collect()
    }

    /// The tests that fail on the fixed version, always or now and then.
    pub fn omissions(&self) -> Vec<Omission> {
        let mut omissions = Vec::new();
        for (test, run) in self.build.tests.iter().zip(&self.runs) {
            let reason = match run {
                Ok(run) => run.is_flaky.then_some(pool::FLAKY),
                Err(exclusion) => pool::exclusion_reason(exclusion.reliability),
            };
            omissions.extend(reason.map(|reason| Omission::new(Omitted::Test, &test.name, reason)));
        }
        omissions
    }

    /// Undoes these changes, builds the result, and runs the pool on it.
    pub fn try_undoing(&self, set: &ChangeSet) -> Result<Trial, Error> {
        self.with_build(set, |status, build| match status {
            EditStatus::Viable => self.run_pool(build),
            EditStatus::Denied(reason) => Ok(Trial::Denied(reason)),
            EditStatus::Unviable(error) => {
                let errors = Vec::from_iter(build.errors().iter().map(|error| self.locate(error)));
                let companions = self.changes.companions(set, &errors);
                Ok(Trial::Unviable { error, companions })
            }
        })
    }

    /// Repeats the named tests on the fixed version, and returns those that do not always pass.
    pub fn flaky_among(&self, names: &BTreeSet<&String>) -> Result<Vec<String>, Error> {
        let mut tests = self.pool();
        tests.retain(|(test, _)| names.contains(&test.name));
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        self.with_build(&ChangeSet::new(), |_, build| {
            let mut flaky = Vec::new();
            for (test, reference) in tests {
                let (edited, limit) = (build.test(test)?, TimeLimit::patient(reference.time));
                let run = || reference.repeat_on_edit(edited, &self.isolation, limit);
                if !always(run, |outcome| outcome == Outcome::Passed)? {
                    flaky.push(test.name.clone());
                }
            }
            Ok(flaky)
        })
    }

    fn with_build<T>(
        &self,
        set: &ChangeSet,
        inspect: impl FnOnce(EditStatus, &EditBuild) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let texts = self.changes.undo(set, Layout::SameLines).into_iter();
        let edit =
            PlainEdit::of_files(texts.map(|(file, text)| (self.files[file], text)).collect());
        edit.with_build(self.builder, &self.build, &self.isolation, inspect)
    }

    fn run_pool(&self, build: &EditBuild) -> Result<Trial, Error> {
        let (mut runnable, mut gaps) = (Vec::new(), BTreeMap::new());
        for (test, reference) in self.pool() {
            match build.test(test)? {
                // To expand wrongly is how a proc macro fails. Other code has lost an interface.
                Err(outcome) if outcome.is_kill() && !build.edits_macro() => {
                    let reason = format!("{} does not compile with it", test.name);
                    gaps.insert(test.name.clone(), (Dismissal::Unviable, reason));
                }
                edited => runnable.push((&test.name, edited, reference)),
            }
        }
        let isolation = &self.isolation;
        let run = |index: usize| {
            let (_, edited, reference) = runnable[index];
            reference.repeat_on_edit(edited, isolation, TimeLimit::deciding(reference.time))
        };
        let judge = |index: usize| {
            let first = run(index)?;
            let is_trigger = first.outcome.is_kill() && always(|| run(index), Outcome::is_kill)?;
            Ok((first, is_trigger))
        };
        let all = (0..runnable.len()).into_par_iter().with_max_len(1);
        let results: Vec<_> = all.map(judge).collect::<Result<_, Error>>()?;
        let mut failures = Failures::new();
        for (index, (first, is_trigger)) in results.iter().enumerate() {
            if let Some(reason) = first.why_unmeasured(isolation) {
                gaps.insert(runnable[index].0.clone(), (Dismissal::Unmeasured, reason));
            } else if *is_trigger {
                failures.insert(runnable[index].0.clone(), first.outcome);
            }
        }
        Ok(Trial::Tested { failures, gaps })
    }

    /// Gives the places of a compiler's error in the terms of the changes.
    fn locate(&self, error: &Diagnostic) -> CompileError {
        let mut located = CompileError::default();
        for part in [error].into_iter().chain(&error.children) {
            located.message += &format!("{}\n", part.message);
            for span in &part.spans {
                located.message += &format!("{}\n", span.label.as_deref().unwrap_or_default());
                if span.is_primary && std::ptr::eq(part, error) {
                    let lines = span.text.iter().map(|line| format!("{}\n", line.text));
                    located.code.extend(lines);
                    let calls = std::iter::successors(Some(span), |inner| {
                        Some(&inner.expansion.as_ref()?.span)
                    });
                    located
                        .places
                        .extend(calls.filter_map(|span| self.place(span)));
                } else {
                    located.related.extend(self.place(span));
                }
            }
        }
        located
    }

    fn place(&self, span: &DiagnosticSpan) -> Option<(usize, u32)> {
        let path = self.builder.workspace.join(&span.file_name);
        let path = path.canonicalize().ok()?;
        let file = self.files.iter().position(|file| file.path == path)?;
        Some((file, span.line_start as u32))
    }
}

/// Repeats a run, and says whether each outcome is as `expected`. A run that does not end uses up
/// its whole time limit, so it gets only the least repeats.
fn always(
    run: impl Fn() -> Result<TestRun, Error>,
    expected: impl Fn(Outcome) -> bool,
) -> Result<bool, Error> {
    let started = Instant::now();
    for done in 1..=REPEATS {
        let outcome = run()?.outcome;
        if !expected(outcome) {
            return Ok(false);
        }
        let is_slow = outcome == Outcome::Timeout || started.elapsed() > TIME_FOR_REPEATS;
        if is_slow && done >= LEAST_REPEATS {
            break;
        }
    }
    Ok(true)
}
