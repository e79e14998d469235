//! Builds one plain edit after another, and runs tests on each.

use std::collections::BTreeMap;

use lab_model::{Mutant, MutantId, Outcome};
use lab_producer::Error;
use lab_producer::isolation::{Isolation, KillCheck, TimeLimit, confirm_kill};
use rayon::prelude::*;

use crate::build::{Builder, Test, TestTarget};
use crate::matrix::obstacle::Obstacle;
use crate::reuse::EditOutcomes;
use crate::run::binaries::WholeBinary;
use crate::run::pool::Admission;
use crate::run::reference::{
    EditBuild, EditStatus, EditedTest, PlainEdit, ReferenceBuild, ReferenceRun,
};
use crate::run::result::{TestRun, is_failure};
use crate::run::test_inputs::{InputResolver, TestInputs};

/// Edits one mutant at a time into the source, builds it and tests it. It holds the runs of the
/// same tests on the unchanged code, which give their setups and time limits.
pub(super) struct Rebuilder<'a> {
    builder: &'a Builder<'a>,
    isolation: &'a Isolation,
    resolver: &'a InputResolver<'a>,
    build: ReferenceBuild,
    runs: Vec<Admission<ReferenceRun>>,
    binaries: Vec<(WholeBinary, ReferenceRun)>,
    /// Whether doctests can be run. They take a build of their own.
    pub has_doctests: bool,
}

/// A mutant to edit into the source and build alone, and the names of the tests to run on it.
pub(super) struct EditRequest<'a> {
    pub id: MutantId,
    pub mutant: &'a Mutant,
    pub tests: &'a [&'a str],
    /// Whether each binary's tests also run together in one process, if none kills the
    /// mutant alone.
    pub runs_whole_binaries: bool,
    pub stops_at_first_kill: bool,
}

/// The result of editing one mutant into the source, building it and testing it.
#[derive(Default)]
pub(super) struct EditResult {
    /// Whether the mutant could not be built within the sandbox, so that no test ran.
    pub is_denied: bool,
    /// Whether the mutant brings tests of its own into a binary.
    pub adds_tests: bool,
    pub found: EditOutcomes,
    /// The files and environment variables that each test read, by its name.
    pub inputs: BTreeMap<String, TestInputs>,
    pub obstacles: Vec<Obstacle>,
}

impl<'a> Rebuilder<'a> {
    /// Builds the unchanged code and runs its tests: all, or `only` the binaries that hold these.
    pub fn new(
        builder: &'a Builder,
        isolation: &'a Isolation,
        resolver: &'a InputResolver,
        only: Option<&[&Test]>,
        has_doctests: bool,
    ) -> Result<Self, Error> {
        let mut build = ReferenceBuild::new(builder, has_doctests)?;
        if let Some(tests) = only {
            build.keep_binaries_of(tests);
        }
        let runs = build.run_tests(builder, isolation)?;
        let binaries = match only {
            Some(_) => Vec::new(),
            None => build.run_whole_binaries(builder, isolation, &runs)?,
        };
        Ok(Self {
            builder,
            isolation,
            resolver,
            build,
            runs,
            binaries,
            has_doctests,
        })
    }

    /// The test of this name with its run on the unchanged code. `None` unless it passes there.
    pub fn find(&self, name: &str) -> Option<(&Test, &ReferenceRun)> {
        let tests = &self.build.tests;
        let position = tests.binary_search_by_key(&name, |test| &test.name).ok()?;
        Some((&tests[position], self.runs[position].as_ref().ok()?))
    }

    pub fn test_edit(&self, request: &EditRequest) -> Result<EditResult, Error> {
        let edit = PlainEdit::of(self.builder, request.mutant);
        let edit = edit.expect("the mutant was found in this source");
        let mut result = EditResult::default();
        edit.with_build(
            self.builder,
            &self.build,
            self.isolation,
            |status, build| {
                match status {
                    EditStatus::Viable => self.run_tests(request, build, &mut result)?,
                    EditStatus::Unviable(error) => result.found.compile_error = Some(error),
                    EditStatus::Denied(reason) => {
                        result.is_denied = true;
                        let obstacle = Obstacle::new(request.id, reason, None);
                        result.obstacles.push(obstacle);
                    }
                }
                Ok(())
            },
        )?;
        self.recheck_network_tests(request.id, &edit.undone(), &mut result)?;
        Ok(result)
    }

    fn run_tests(
        &self,
        request: &EditRequest,
        build: &EditBuild,
        result: &mut EditResult,
    ) -> Result<(), Error> {
        let (outcomes, obstacles) = (&mut result.found.outcomes, &mut result.obstacles);
        let (isolation, mut tests) = (self.isolation, Vec::new());
        for &name in request.tests {
            if let Some(test) = self.find(name) {
                tests.push(test);
            } else {
                let reason = "a test does not pass on a plain build".into();
                let detail = format!("{name} fails on a plain build");
                obstacles.push(Obstacle::new(request.id, reason, Some(detail)));
                outcomes.insert(name.into(), Outcome::Unmeasured);
            }
        }
        // Doctests come last, as they need a build of their own.
        tests.sort_by_key(|(test, _)| test.binary.target.kind == TestTarget::DOC);
        let at_once = if request.stops_at_first_kill {
            rayon::current_num_threads()
        } else {
            usize::MAX
        };
        for chunk in tests.chunks(at_once) {
            let edited = chunk.iter().map(|(test, _)| build.test(test));
            let edited: Vec<_> = edited.collect::<Result<_, _>>()?;
            let runs = chunk.par_iter().zip(edited).with_max_len(1);
            let runs = runs.map(|((_, reference), test)| run_confirmed(reference, test, isolation));
            for ((test, _), run) in chunk.iter().zip(runs.collect::<Result<Vec<_>, _>>()?) {
                let read = self.resolver.resolve(&run.activity, Some(Vec::new()));
                result.inputs.insert(test.name.clone(), read);
                obstacles.extend(Obstacle::of_run(request.id, test, &run, isolation));
                outcomes.insert(test.name.clone(), run.outcome);
                if request.stops_at_first_kill && is_failure(run.outcome) {
                    return Ok(());
                }
            }
        }
        let known = Vec::from_iter(tests.iter().map(|(test, _)| (*test, outcomes[&test.name])));
        for (test, run) in build.run_added_tests(&known)? {
            result.adds_tests = true;
            obstacles.extend(Obstacle::of_run(request.id, test, &run, isolation));
            outcomes.insert(test.name.clone(), run.outcome);
        }
        if !request.runs_whole_binaries || outcomes.values().any(|end| *end != Outcome::Passed) {
            return Ok(());
        }
        for (binary, reference) in &self.binaries {
            let run = run_confirmed(reference, Ok(&binary.test), isolation)?;
            if run.outcome.is_kill() {
                let failed = &self.build.tests[binary.failed_test(&run.output).0 as usize];
                result.found.joint_kill = Some((failed.name.clone(), run.outcome));
                break;
            }
        }
        Ok(())
    }

    /// Runs the killing tests that use the network once more on the unchanged code, as a server may
    /// have made them fail. The kill of one that fails there too becomes unmeasured.
    fn recheck_network_tests(
        &self,
        id: MutantId,
        unchanged: &PlainEdit,
        result: &mut EditResult,
    ) -> Result<(), Error> {
        let outcomes = &mut result.found.outcomes;
        let kills = outcomes.iter().filter(|(_, outcome)| outcome.is_kill());
        let mut killers = Vec::from_iter(kills.filter_map(|(name, _)| self.find(name)));
        killers.retain(|(_, reference)| reference.activity.communicated);
        if killers.is_empty() {
            return Ok(());
        }
        unchanged.with_build(self.builder, &self.build, self.isolation, |_, build| {
            for (test, reference) in killers {
                let limit = TimeLimit::patient(reference.time);
                let run = reference.repeat_on_edit(build.test(test)?, self.isolation, limit)?;
                if run.outcome != Outcome::Passed {
                    result.obstacles.push(Obstacle::broken_test(id, test));
                    outcomes.insert(test.name.clone(), Outcome::Unmeasured);
                }
            }
            Ok(())
        })
    }
}

/// Runs a test on the mutant that is edited into the source. A failure counts only if it repeats.
fn run_confirmed(
    reference: &ReferenceRun,
    test: EditedTest,
    isolation: &Isolation,
) -> Result<TestRun, Error> {
    let limit = TimeLimit::deciding(reference.time);
    let mut run = reference.repeat_on_edit(test, isolation, limit)?;
    if is_failure(run.outcome) {
        // The unchanged code is not built now. It has passed.
        let again = |is_mutated| {
            if is_mutated {
                Ok::<_, Error>(reference.repeat_on_edit(test, isolation, limit)?.outcome)
            } else {
                Ok(Outcome::Passed)
            }
        };
        match confirm_kill(reference.time, reference.is_flaky, false, again)? {
            KillCheck::Confirmed => {}
            KillCheck::Passed => run.outcome = Outcome::Passed,
            KillCheck::Inconclusive => run.outcome = Outcome::Unmeasured,
        }
    }
    Ok(run)
}
