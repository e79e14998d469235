//! Checks a measurement against plain edits, each built and run with no instrumentation.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use lab_model::{Coverage, KillMatrix, MutantId, Omission, Omitted, Outcome, TestId, Viability};
use lab_producer::isolation::{Isolation, Reliability, TimeLimit};
use lab_producer::{Error, Finding, Sample, Verification, pool};
use rayon::prelude::*;

use crate::build::{Builder, Test};
use crate::run::binaries::WholeBinary;
use crate::run::pool::Admission;
use crate::run::reference::{
    EditBuild, EditStatus, EditedTest, PlainEdit, ReferenceBuild, ReferenceRun, is_rejected,
};
use crate::run::setup::isolate;

const FLAKY: &str = "the test is flaky";
/// How often a run that contradicts the kill matrix is repeated, to tell a flaky test from a fault.
/// It takes many, as a race may go the measured way only once in ten or twenty runs.
const REPEATS: RangeInclusive<usize> = 4..=100;
/// After this time, a run that disagrees is repeated no more than the least of [`REPEATS`].
const TIME_FOR_REPEATS: Duration = Duration::from_secs(30);

/// A kill matrix, and the uninstrumented build against which it is checked.
struct Verifier<'a> {
    matrix: &'a KillMatrix,
    build: &'a ReferenceBuild,
    isolation: &'a Isolation,
    /// The measured tests that pass on the unchanged code without instrumentation.
    tests: Vec<(TestId, &'a Test, &'a ReferenceRun)>,
    binaries: Vec<(WholeBinary, ReferenceRun)>,
}

/// A cell of the matrix, and what is run to check it.
struct CheckedCell<'a> {
    test: &'a Test,
    measured: Outcome,
    /// The test in the build of the edit, or its whole binary.
    edited: EditedTest<'a>,
    reference: &'a ReferenceRun,
}

/// Checks the set of passing tests, and each sampled mutant's results, against
/// uninstrumented builds.
pub(crate) fn verify(
    builder: &Builder,
    (coverage, matrix): (&Coverage, &KillMatrix),
    sample: Sample,
) -> Result<Verification, Error> {
    let build = ReferenceBuild::new(builder, true)?;
    let isolation = isolate(builder, &build.tests)?;
    if !isolation.sees_runs() && !isolation.can_allow_writes() {
        return Err(isolation.cannot_confine("plain edits run in processes of their own"));
    }
    let runs = build.run_tests(builder, &isolation)?;
    let mut verification = Verification {
        tests: build.tests.len(),
        ..Verification::default()
    };
    let mut tests = Vec::new();
    for (test, run) in build.tests.iter().zip(&runs) {
        let finding = check_admission(test, run, coverage, matrix);
        verification.findings.extend(finding);
        if let (Ok(position), Ok(run)) = (matrix.tests.binary_search(&test.name), run) {
            tests.push((TestId(position as u32), test, run));
        }
    }
    let verifier = Verifier {
        binaries: build.run_whole_binaries(builder, &isolation, &runs)?,
        build: &build,
        isolation: &isolation,
        tests,
        matrix,
    };
    let chosen = sample.choose(matrix);
    let count = Some(chosen.len() as u64);
    builder.progress.phase("checking plain edits", count);
    for id in chosen {
        verifier.check_mutant(builder, id, &mut verification)?;
        builder.progress.advance(1);
    }
    Ok(verification)
}

/// Checks that a test is in both the coverage and the matrix if it passes, and else in neither.
fn check_admission(
    test: &Test,
    run: &Admission<ReferenceRun>,
    coverage: &Coverage,
    matrix: &KillMatrix,
) -> Option<Finding> {
    let is_mutated = matrix.tests.binary_search(&test.name).is_ok();
    let is_observed = coverage.tests.iter().any(|other| other.name == test.name);
    // A crate that is only compiled counts as a test only where a proc macro is expanded for it.
    if [is_mutated, is_observed] == [run.is_ok(); 2] || !test.runs() && !is_mutated {
        return None;
    }
    let (measured, plain, is_flaky) = match run.as_ref().map_err(|excluded| excluded.reliability) {
        Ok(run) => ("not in the pool", Outcome::Passed, run.is_flaky),
        Err(Reliability::NeverPasses(outcome)) => ("passed", outcome, false),
        Err(_) => ("passed", Outcome::Failed, true),
    };
    let calls_it_flaky = |omission: &Omission| {
        omission.kind == Omitted::Test
            && omission.name == test.name
            && omission.reason == pool::FLAKY
    };
    let mut omissions = coverage.omissions.iter().chain(&matrix.omissions);
    Some(Finding {
        mutant: None,
        test: Some(test.name.clone()),
        measured,
        plain: plain.name(),
        excuse: (is_flaky || omissions.any(calls_it_flaky)).then_some(FLAKY),
    })
}

impl Verifier<'_> {
    fn check_mutant(
        &self,
        builder: &Builder,
        id: MutantId,
        verification: &mut Verification,
    ) -> Result<(), Error> {
        let mutant = &self.matrix.mutants[id.0 as usize];
        let is_viable = mutant.viability == Viability::Viable;
        let about_build = |plain| Finding {
            mutant: Some(id),
            test: None,
            measured: mutant.viability.name(),
            plain,
            excuse: None,
        };
        let Some(edit) = PlainEdit::of(builder, mutant) else {
            verification.findings.push(about_build("not in the source"));
            return Ok(());
        };
        let tests = Vec::from_iter(self.tests.iter().map(|&(_, test, run)| (test, run)));
        if is_rejected(builder, (self.build, self.isolation), mutant, &tests)? {
            let finding = is_viable.then(|| about_build("unviable"));
            verification.findings.extend(finding);
            verification.mutants += usize::from(is_viable);
            verification.unviable += usize::from(!is_viable);
            return Ok(());
        }
        edit.with_build(builder, self.build, self.isolation, |status, build| {
            match (is_viable, status) {
                (_, EditStatus::Denied(reason)) => {
                    let remark = format!("{} is not checked: {reason}", mutant.id);
                    builder.progress.remark(&remark);
                    return Ok(());
                }
                (true, EditStatus::Viable) => {
                    self.check_cells(id, build, UnsafeCode::near(&edit, builder), verification)?;
                }
                (true, EditStatus::Unviable(_)) => {
                    verification.findings.push(about_build("unviable"))
                }
                (false, EditStatus::Viable) => verification.findings.push(about_build("viable")),
                (false, EditStatus::Unviable(_)) => {}
            }
            verification.mutants += usize::from(is_viable);
            verification.unviable += usize::from(!is_viable);
            Ok(())
        })
    }

    fn check_cells(
        &self,
        id: MutantId,
        build: &EditBuild,
        unsafe_code: UnsafeCode,
        verification: &mut Verification,
    ) -> Result<(), Error> {
        let (measured_cells, mut cells) = (self.matrix.cells_of(id), Vec::new());
        for &(test_id, test, reference) in &self.tests {
            let cell = measured_cells.iter().find(|cell| cell.test == test_id);
            let measured = cell.map_or(Outcome::Passed, |cell| cell.outcome);
            if measured == Outcome::Unmeasured {
                continue;
            }
            let edited = build.test(test)?;
            // While one compiler never ends, cargo may not get to others that would.
            let is_held_up = edited.is_err()
                && build.was_stopped()
                && self.matrix.has_outcome(id, Outcome::Timeout);
            if measured.is_kill() || !is_held_up {
                cells.push(CheckedCell {
                    test,
                    edited,
                    measured,
                    reference,
                });
            }
        }
        let run_cell = |cell: &CheckedCell| self.run(cell, cell.measured);
        let runs = cells.par_iter().with_max_len(1).map(run_cell);
        let mut outcomes: Vec<Outcome> = runs.collect::<Result<_, _>>()?;
        let known = Vec::from_iter(cells.iter().map(|cell| cell.test).zip(outcomes.clone()));
        let added = build.run_added_tests(&known)?;
        let added_to =
            |cell: &CheckedCell| added.iter().find(|(test, _)| test.name == cell.test.name);
        for (cell, outcome) in cells.iter().zip(&mut outcomes) {
            if let Some((_, run)) = added_to(cell) {
                *outcome = run.outcome;
            }
        }
        // As in a measurement, the tests of a binary run together only if none detects it alone.
        let is_undetected = outcomes.iter().all(|outcome| *outcome == Outcome::Passed);
        let runs_together = is_undetected && cells.len() == self.tests.len();
        for (binary, reference) in self.binaries.iter().filter(|_| runs_together) {
            let limit = TimeLimit::deciding(reference.time);
            let run = reference.repeat_on_edit(Ok(&binary.test), self.isolation, limit)?;
            let failed = &self.build.tests[binary.failed_test(&run.output).0 as usize];
            if run.outcome.is_kill()
                && let Some(position) = cells.iter().position(|cell| cell.test.name == failed.name)
                && (cells[position].measured.is_kill() || self.matrix.killers(id).next().is_none())
            {
                outcomes[position] = run.outcome;
                cells[position].edited = Ok(&binary.test);
                cells[position].reference = reference;
            }
        }
        for (cell, plain) in cells.iter().zip(outcomes) {
            verification.cells += usize::from(plain != Outcome::Unmeasured);
            if plain == Outcome::Unmeasured || cell.measured.is_kill() == plain.is_kill() {
                continue;
            }
            let crashes = [cell.measured, plain].contains(&Outcome::Crashed);
            let excuse = if added_to(cell).is_none() && self.varies(cell, plain)? {
                Some(FLAKY)
            } else if unsafe_code.in_function || unsafe_code.in_package && crashes {
                Some("the edit may cause undefined behaviour")
            } else {
                None
            };
            verification.findings.push(Finding {
                mutant: Some(id),
                test: Some(cell.test.name.clone()),
                measured: cell.measured.name(),
                plain: plain.name(),
                excuse,
            });
        }
        Ok(())
    }

    /// Runs a test on a mutant edited into the source. An `expected` timeout gets only
    /// a short limit.
    fn run(&self, cell: &CheckedCell, expected: Outcome) -> Result<Outcome, Error> {
        let reference = cell.reference;
        let limit = match expected {
            Outcome::Timeout => TimeLimit::brief(reference.time),
            _ => TimeLimit::patient(reference.time),
        };
        let run = reference.repeat_on_edit(cell.edited, self.isolation, limit)?;
        Ok(run.outcome)
    }

    /// Whether repeating a test on a mutant edited into the source gives another result
    /// than `outcome`.
    fn varies(&self, cell: &CheckedCell, outcome: Outcome) -> Result<bool, Error> {
        let started = Instant::now();
        let is_due = |done: &usize| done < REPEATS.start() || started.elapsed() < TIME_FOR_REPEATS;
        for _ in (0..*REPEATS.end()).take_while(is_due) {
            if self.run(cell, outcome)?.is_kill() != outcome.is_kill() {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// How near to a mutant there is unsafe code, which the mutant can lead into undefined behaviour.
struct UnsafeCode {
    in_function: bool,
    in_package: bool,
}

impl UnsafeCode {
    fn near(edit: &PlainEdit, builder: &Builder) -> Self {
        let has_unsafe = |code: &str| code.contains("unsafe {") || code.contains("unsafe fn");
        let (edited, mut files) = (edit.files[0].0, builder.sources.files.iter());
        let text = &edited.source.text;
        let function = edit.function.map(|function| &text[function.span.clone()]);
        Self {
            in_function: function.is_some_and(has_unsafe),
            in_package: files
                .any(|file| file.member == edited.member && has_unsafe(&file.source.text)),
        }
    }
}
