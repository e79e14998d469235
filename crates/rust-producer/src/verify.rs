//! Checks a measurement against plain edits, each built and run with no instrumentation.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use lab_model::{Coverage, KillMatrix, MutantId, Omission, Omitted, Outcome, Viability};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::baseline::{SLACK, SPARE_TIME};
use crate::enclosure::Room;
use crate::harness::Test;
use crate::plain::{self, Edit};
use crate::pool::Unfit;
use crate::project::Project;
use crate::stage::Stage;
use crate::{Error, Finding, Verification, doctests};

const FLAKY: &str = "the test is flaky";
/// One unviable mutant is checked for this many viable ones.
const VIABLE_PER_UNVIABLE: usize = 5;
/// A run that disagrees is repeated this often, to tell a flaky test from a fault. It takes many,
/// as a race may go the measured way only once in ten or twenty runs.
const REPEATS: RangeInclusive<usize> = 4..=100;
/// After this, only the least number of repeats is made.
const TIME_FOR_REPEATS: Duration = Duration::from_secs(30);
/// A pair that either side calls endless gets this in place of the usual spare time.
const SPARE_TIME_IF_ENDLESS: Duration = Duration::from_millis(300);

/// Which mutants are checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sample {
    /// How many viable ones; `usize::MAX` for all mutants.
    pub count: usize,
    /// The same seed picks the same ones.
    pub seed: u64,
}

/// A test that passes on the plain, unchanged code.
struct Reference {
    test: Test,
    time: Duration,
    room: Room,
}

impl Sample {
    /// Adding or removing a mutant does not move the others in the order of choice.
    pub(crate) fn choose(&self, matrix: &KillMatrix) -> Vec<MutantId> {
        let mutant = |id: &MutantId| &matrix.mutants[id.0 as usize];
        let mut ids: Vec<MutantId> = matrix.mutant_ids().collect();
        ids.sort_by_cached_key(|id| {
            *blake3::hash(format!("{} {}", self.seed, mutant(id).id).as_bytes()).as_bytes()
        });
        let those = |viability| {
            ids.iter()
                .filter(move |id| mutant(id).viability == viability)
        };
        let viable = those(Viability::Viable).take(self.count);
        let unviable = those(Viability::Unviable).take(self.count.div_ceil(VIABLE_PER_UNVIABLE));
        let mut chosen: Vec<MutantId> = viable.chain(unviable).copied().collect();
        chosen.sort();
        chosen
    }
}

pub(crate) fn verify(
    project: &Project,
    (coverage, matrix): (&Coverage, &KillMatrix),
    sample: Sample,
) -> Result<Verification, Error> {
    let mut verification = Verification::default();
    let references = check_unchanged(project, (coverage, matrix), &mut verification)?;
    let chosen = sample.choose(matrix);
    project
        .progress
        .phase("checking plain edits", Some(chosen.len() as u64));
    for id in chosen {
        let mutant = &matrix.mutants[id.0 as usize];
        let about_build = |plain, excuse| Finding {
            mutant: Some(id),
            test: None,
            measured: mutant.viability.name(),
            plain,
            excuse,
        };
        let is_viable = mutant.viability == Viability::Viable;
        *if is_viable {
            &mut verification.mutants
        } else {
            &mut verification.unviable
        } += 1;
        let Some(edit) = Edit::of(project, mutant) else {
            verification
                .findings
                .push(about_build("not in the source", None));
            continue;
        };
        let findings = edit.with_build(project, |build| match (is_viable, build.succeeded) {
            (true, true) => {
                verification.cells += references.len();
                check_cells(project, (matrix, id), &edit, &references)
            }
            (true, false) => Ok(vec![about_build(
                "unviable",
                at_compile_time(project, &edit),
            )]),
            (false, true) => Ok(vec![about_build("viable", None)]),
            (false, false) => Ok(Vec::new()),
        })?;
        verification.findings.extend(findings);
        project.progress.advance(1);
    }
    Ok(verification)
}

/// Checks that each test ends as it does in both instrumented builds. Returns those in the pool.
fn check_unchanged(
    project: &Project,
    (coverage, matrix): (&Coverage, &KillMatrix),
    verification: &mut Verification,
) -> Result<Vec<(u32, Reference)>, Error> {
    let tests = plain::tests(project)?;
    let stage = Stage::new(project)?;
    project.progress.phase("running the plain tests", None);
    let runs = tests
        .par_iter()
        .map(|test| plain::run(test, &stage, test.clock, Room::Trial));
    let runs: Vec<_> = runs.collect::<Result<_, _>>()?;
    verification.tests = tests.len();
    let is_flaky = |name: &String| {
        let names_it = |it: &Omission| {
            it.kind == Omitted::Test && it.name == *name && it.reason == Unfit::Flaky.reason()
        };
        coverage
            .omissions
            .iter()
            .chain(&matrix.omissions)
            .any(names_it)
    };
    let mut references = Vec::new();
    for (test, (run, room)) in tests.into_iter().zip(runs) {
        let place = matrix.tests.binary_search(&test.name).ok();
        let is_observed = coverage.tests.iter().any(|it| it.name == test.name);
        let reference = Reference {
            test,
            time: run.time,
            room: room.for_mutants(),
        };
        let passes = run.outcome == Outcome::Passed;
        if [place.is_some(), is_observed] != [passes; 2] {
            let is_flaky = is_flaky(&reference.test.name)
                || reference.varies(&stage, reference.test.clock, run.outcome)?;
            verification.findings.push(Finding {
                mutant: None,
                test: Some(reference.test.name.clone()),
                measured: if passes { "not in the pool" } else { "passed" },
                plain: run.outcome.name(),
                excuse: is_flaky.then_some(FLAKY),
            });
        }
        references.extend(place.filter(|_| passes).map(|it| (it as u32, reference)));
    }
    Ok(references)
}

fn check_cells(
    project: &Project,
    (matrix, id): (&KillMatrix, MutantId),
    edit: &Edit,
    references: &[(u32, Reference)],
) -> Result<Vec<Finding>, Error> {
    if project.cargo.builds_doctests {
        doctests::build(project)?;
    }
    let stage = Stage::new(project)?;
    let cells: HashMap<u32, Outcome> = matrix
        .cells_of(id)
        .iter()
        .map(|it| (it.test.0, it.outcome))
        .collect();
    let compile_time = at_compile_time(project, edit);
    let may_be_unsafe = project
        .sources
        .files
        .iter()
        .any(|it| it.member == edit.file.member && has_unsafe(&it.source.text));
    let is_in_unsafe = edit
        .function
        .is_some_and(|it| has_unsafe(&edit.file.source.text[it.span.clone()]));
    let check = |(place, reference): &(u32, Reference)| {
        let measured = cells.get(place).copied().unwrap_or(Outcome::Passed);
        let spare = if measured == Outcome::Timeout {
            SPARE_TIME_IF_ENDLESS
        } else {
            SPARE_TIME
        };
        let clock = reference.time * SLACK + spare;
        let plain = reference.run(&stage, clock)?;
        if (measured == Outcome::Passed) == (plain == Outcome::Passed) {
            return Ok(None);
        }
        let crashes = [measured, plain].contains(&Outcome::Crashed);
        let excuse = match measured {
            Outcome::Timeout | Outcome::Memory => Some("a budget stopped the measured run"),
            _ if reference.varies(&stage, clock, plain)? => Some(FLAKY),
            _ if is_in_unsafe || may_be_unsafe && crashes => {
                Some("the edit may cause undefined behaviour")
            }
            _ => compile_time,
        };
        Ok(Some(Finding {
            mutant: Some(id),
            test: Some(reference.test.name.clone()),
            measured: measured.name(),
            plain: plain.name(),
            excuse,
        }))
    };
    (references
        .par_iter()
        .with_max_len(1)
        .map(check)
        .filter_map(Result::transpose))
    .collect()
}

/// A plain edit also changes what the compiler works out, and a switch does not.
fn at_compile_time(project: &Project, edit: &Edit) -> Option<&'static str> {
    let is_const = edit
        .function
        .is_some_and(|it| it.signature.constness.is_some());
    let is_called = project
        .used_while_building
        .contains(project.members[edit.file.member].package.name.as_str());
    (is_const || is_called).then_some("the code may also run at compile time")
}

fn has_unsafe(code: &str) -> bool {
    ["unsafe {", "unsafe fn"].iter().any(|it| code.contains(it))
}

impl Reference {
    fn run(&self, stage: &Stage, clock: Duration) -> Result<Outcome, Error> {
        Ok(plain::run(&self.test, stage, clock, self.room)?.0.outcome)
    }

    /// Whether more runs of the same build disagree with one that had this outcome.
    fn varies(&self, stage: &Stage, clock: Duration, outcome: Outcome) -> Result<bool, Error> {
        let clock = match outcome {
            Outcome::Timeout => clock.min(self.time * SLACK + SPARE_TIME_IF_ENDLESS),
            _ => clock,
        };
        let started = Instant::now();
        let is_due = |done: &usize| done < REPEATS.start() || started.elapsed() < TIME_FOR_REPEATS;
        for _ in (0..*REPEATS.end()).take_while(is_due) {
            if (self.run(stage, clock)? == Outcome::Passed) != (outcome == Outcome::Passed) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
