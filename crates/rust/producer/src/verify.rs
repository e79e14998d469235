//! Checks a measurement against plain edits, each built and run with no instrumentation.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use lab_model::{Coverage, KillMatrix, MutantId, Omission, Omitted, Outcome, TestId, Viability};
use lab_producer::isolation::{Isolation, TimeLimit};
use rayon::prelude::*;

use crate::build::Builder;
use crate::build::Test;
use crate::matrix::joint::Joint;
use crate::run::isolation;
use crate::run::pool::{self, Trial};
use crate::run::reference::{Built, Edit, EditBuild, Plain, Reference};
use lab_producer::{Error, Finding, Sample, Verification};

const FLAKY: &str = "the test is flaky";
/// A run that disagrees is repeated this often, to tell a flaky test from a fault. It takes many,
/// as a race may go the measured way only once in ten or twenty runs.
const REPEATS: RangeInclusive<usize> = 4..=100;
/// After this, only the least number of repeats is made.
const TIME_FOR_REPEATS: Duration = Duration::from_secs(30);

/// A matrix, and the plain build to check it against.
struct Check<'a> {
    matrix: &'a KillMatrix,
    plain: &'a Plain,
    isolation: &'a Isolation,
    /// The tests of the pool that pass on the plain, unchanged code.
    references: Vec<(TestId, &'a Test, &'a Reference)>,
    joints: Vec<(Joint, Reference)>,
}

pub(crate) fn verify(
    project: &Builder,
    (coverage, matrix): (&Coverage, &KillMatrix),
    sample: Sample,
) -> Result<Verification, Error> {
    let plain = Plain::build(project)?;
    let isolation = isolation::for_tests(project, &plain.tests)?;
    if !isolation.sees_runs() && !isolation.can_allow_writes() {
        return Err(isolation.cannot_confine("plain edits run in processes of their own"));
    }
    let trials = plain.references(project, &isolation)?;
    let mut verification = Verification {
        tests: plain.tests.len(),
        findings: check_pool(&plain.tests, &trials, (coverage, matrix)),
        ..Verification::default()
    };
    let references = plain.tests.iter().zip(&trials).filter_map(|(test, trial)| {
        let place = matrix.tests.binary_search(&test.name).ok()?;
        Some((TestId(place as u32), test, trial.as_ref().ok()?))
    });
    let check = Check {
        references: references.collect(),
        joints: plain.joints(project, &isolation, &trials)?,
        plain: &plain,
        isolation: &isolation,
        matrix,
    };
    let chosen = sample.choose(matrix);
    project
        .progress
        .phase("checking plain edits", Some(chosen.len() as u64));
    for id in chosen {
        check.mutant(project, id, &mut verification)?;
        project.progress.advance(1);
    }
    Ok(verification)
}

/// Checks that each test is in the pools of both halves if it passes, and else in neither.
fn check_pool(
    tests: &[Test],
    trials: &[Trial<Reference>],
    (coverage, matrix): (&Coverage, &KillMatrix),
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (test, trial) in tests.iter().zip(trials) {
        let is_mutated = matrix.tests.binary_search(&test.name).is_ok();
        let is_observed = coverage
            .tests
            .iter()
            .any(|observed| observed.name == test.name);
        if [is_mutated, is_observed] == [trial.is_ok(); 2] {
            continue;
        }
        let calls_it_flaky = |omission: &Omission| {
            omission.kind == Omitted::Test
                && omission.name == test.name
                && omission.reason == pool::FLAKY
        };
        let (measured, plain, is_flaky) = match trial {
            Ok(reference) => ("not in the pool", Outcome::Passed, reference.is_flaky),
            Err(unfit) if unfit.outcome == Outcome::Passed => ("passed", Outcome::Failed, true),
            Err(unfit) => ("passed", unfit.outcome, false),
        };
        let is_flaky = is_flaky
            || coverage
                .omissions
                .iter()
                .chain(&matrix.omissions)
                .any(calls_it_flaky);
        findings.push(Finding {
            mutant: None,
            test: Some(test.name.clone()),
            measured,
            plain: plain.name(),
            excuse: is_flaky.then_some(FLAKY),
        });
    }
    findings
}

impl Check<'_> {
    fn mutant(
        &self,
        project: &Builder,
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
        let Some(edit) = Edit::of(project, mutant) else {
            verification.findings.push(about_build("not in the source"));
            return Ok(());
        };
        edit.with_build((project, self.plain, self.isolation), |built, build| {
            match (is_viable, built) {
                (_, Built::Denied(reason)) => {
                    project
                        .progress
                        .remark(&format!("{} is not checked: {reason}", mutant.id));
                    return Ok(());
                }
                (true, Built::Viable) => {
                    let mut files = project.sources.files.iter();
                    let in_function = edit
                        .function
                        .map(|function| &edit.file.source.text[function.span.clone()]);
                    let unsafety = Unsafety {
                        in_function: in_function.is_some_and(has_unsafe),
                        in_package: files.any(|file| {
                            file.member == edit.file.member && has_unsafe(&file.source.text)
                        }),
                    };
                    self.cells(id, build, unsafety, verification)?;
                }
                (true, Built::Unviable) => verification.findings.push(about_build("unviable")),
                (false, Built::Viable) => verification.findings.push(about_build("viable")),
                (false, Built::Unviable) => {}
            }
            verification.mutants += usize::from(is_viable);
            verification.unviable += usize::from(!is_viable);
            Ok(())
        })
    }

    fn cells(
        &self,
        id: MutantId,
        build: &EditBuild,
        unsafety: Unsafety,
        verification: &mut Verification,
    ) -> Result<(), Error> {
        let measured = |test: TestId| {
            let cell = self
                .matrix
                .cells_of(id)
                .iter()
                .find(|cell| cell.test == test);
            cell.map_or(Outcome::Passed, |cell| cell.outcome)
        };
        let mut pairs = Vec::new();
        for &(test_id, test, reference) in &self.references {
            if measured(test_id) != Outcome::Unmeasured {
                pairs.push((test, build.test(test)?, reference, measured(test_id)));
            }
        }
        let runs = pairs
            .par_iter()
            .with_max_len(1)
            .map(|&(_, edited, reference, measured)| {
                Ok(reference
                    .run_on_edit(edited, self.isolation, clock(reference, measured))?
                    .outcome)
            });
        let mut outcomes: Vec<Outcome> = runs.collect::<Result<_, Error>>()?;
        let mut repeated = Vec::from_iter(
            pairs
                .iter()
                .map(|&(_, edited, reference, _)| (edited, reference)),
        );
        // As in a measurement, the tests of a binary run together only if none detects it alone.
        let is_undetected = outcomes.iter().all(|outcome| *outcome == Outcome::Passed);
        let is_whole = pairs.len() == self.references.len();
        for (joint, reference) in self.joints.iter().filter(|_| is_undetected && is_whole) {
            let clock = TimeLimit::deciding(reference.time);
            let run = reference.run_on_edit(Some(&joint.test), self.isolation, clock)?;
            let culprit = &self.plain.tests[joint.culprit(&run.output).0 as usize];
            let position = pairs
                .iter()
                .position(|(test, ..)| test.name == culprit.name);
            let is_wanted = |position: &usize| {
                pairs[*position].3.is_kill() || self.matrix.killers(id).next().is_none()
            };
            if let Some(position) =
                position.filter(|position| run.outcome.is_kill() && is_wanted(position))
            {
                (outcomes[position], repeated[position]) =
                    (run.outcome, (Some(&joint.test), reference));
            }
        }
        for ((&(test, _, _, measured), plain), (edited, reference)) in
            pairs.iter().zip(outcomes).zip(repeated)
        {
            verification.cells += usize::from(plain != Outcome::Unmeasured);
            if plain == Outcome::Unmeasured || measured.is_kill() == plain.is_kill() {
                continue;
            }
            let crashes = [measured, plain].contains(&Outcome::Crashed);
            let excuse = if self.varies(edited, reference, plain)? {
                Some(FLAKY)
            } else if unsafety.in_function || unsafety.in_package && crashes {
                Some("the edit may cause undefined behaviour")
            } else {
                None
            };
            verification.findings.push(Finding {
                mutant: Some(id),
                test: Some(test.name.clone()),
                measured: measured.name(),
                plain: plain.name(),
                excuse,
            });
        }
        Ok(())
    }

    /// Whether more runs of the same build disagree with one that had this outcome.
    fn varies(
        &self,
        test: Option<&Test>,
        reference: &Reference,
        outcome: Outcome,
    ) -> Result<bool, Error> {
        let (clock, started) = (clock(reference, outcome), Instant::now());
        let is_due = |done: &usize| done < REPEATS.start() || started.elapsed() < TIME_FOR_REPEATS;
        for _ in (0..*REPEATS.end()).take_while(is_due) {
            if reference
                .run_on_edit(test, self.isolation, clock)?
                .outcome
                .is_kill()
                != outcome.is_kill()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Where there is unsafe code, which a mutant can lead into undefined behaviour.
#[derive(Clone, Copy)]
struct Unsafety {
    in_function: bool,
    in_package: bool,
}

/// A timeout is right if the plain run is still going after ten times its time and half a second.
fn clock(reference: &Reference, expected: Outcome) -> TimeLimit {
    match expected {
        Outcome::Timeout => TimeLimit::brief(reference.time),
        _ => TimeLimit::patient(reference.time),
    }
}

fn has_unsafe(code: &str) -> bool {
    ["unsafe {", "unsafe fn"].iter().any(|it| code.contains(it))
}
