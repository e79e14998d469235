//! Runs each test on the unchanged code, and keeps those that pass.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use lab_model::{Omission, Omitted, Outcome};
use lab_workshop::Error;

use crate::jobs::{self, Job, Mode, Ran};
use crate::project::Project;

/// A mutated run may take this many times the steps and the time of the unchanged one, and then
/// the spare ones below.
const SLACK: u32 = 10;
const SPARE_STEPS: u64 = 1_000_000;
const SPARE_TIME: Duration = Duration::from_secs(5);

pub struct Pool {
    /// Sorted by name.
    pub tests: Vec<Test>,
    /// Those that can be run whole: none of their tests is skipped, hangs or ends the JVM.
    pub classes: BTreeSet<String>,
    pub omissions: Vec<Omission>,
}

pub struct Test {
    pub name: String,
    /// The most steps of a mutated run.
    pub budget: u64,
    /// The most time of a mutated run.
    pub clock: Duration,
    reached: HashSet<String>,
}

/// If tests seem to get in each other's way, all later runs are serial.
pub fn gather(project: &Project) -> Result<Pool, Error> {
    let (all, mut omissions) = project.tests()?;
    let (names, mut unsafe_to_run): (Vec<_>, Vec<_>) = all
        .iter()
        .partition(|it| project.selection.takes_test(it, it));
    (project.progress).phase("running the tests unchanged", Some(3 * names.len() as u64));
    let (before, mut passed) = (project.changes(), Vec::new());
    for (name, ran) in names.iter().copied().zip(run(project, &names)?) {
        match ran.outcome {
            Some(Outcome::Passed) => passed.push((name, ran)),
            outcome => {
                omissions.push(Omission {
                    failure: outcome.map(|_| ran.cause.clone()),
                    ..Omission::new(Omitted::Test, name, reason(&ran))
                });
                unsafe_to_run.extend(outcome.filter(|&it| it != Outcome::Failed).map(|_| name));
            }
        }
    }
    // Twice the same list makes each test run beside itself, as it will against two mutants.
    let backwards = Vec::from_iter(passed.iter().rev().map(|it| it.0));
    let mut again = run(project, &backwards.repeat(2))?;
    let writes = project.changes() != before;
    if writes {
        project.forget_copy()?;
    }
    let is_disturbed = again.iter().any(|it| it.outcome != Some(Outcome::Passed));
    if (writes || is_disturbed) && project.go_serial() {
        (project.progress)
            .remark("its tests write files or disturb each other, so they run one at a time");
        return gather(project);
    }
    let mut tests = Vec::new();
    let third = again.split_off(passed.len());
    for ((name, first), (second, third)) in
        passed.into_iter().zip(again.into_iter().zip(third).rev())
    {
        let runs = [first, second, third];
        if runs.iter().any(|it| it.outcome != Some(Outcome::Passed)) {
            omissions.push(Omission::new(Omitted::Test, name, "it is flaky"));
            unsafe_to_run.push(name);
            continue;
        }
        tests.push(Test {
            name: name.clone(),
            budget: runs.iter().map(|it| it.steps).fold(0, u64::max) * u64::from(SLACK)
                + SPARE_STEPS,
            // A longer run may have been the first in its JVM, which the spare time is for.
            clock: runs.iter().map(|it| it.time).min().unwrap_or_default() * SLACK + SPARE_TIME,
            reached: runs
                .iter()
                .flat_map(|it| it.reached.split(' '))
                .map(String::from)
                .collect(),
        });
    }
    if tests.is_empty() {
        let examples = omissions
            .iter()
            .take(5)
            .map(|it| format!("\n  {}: {}", it.name, it.reason));
        return Err(Error::Unusable(format!(
            "the subject has no passing JUnit test; make `mvn test` pass one that is selected{}",
            String::from_iter(examples)
        )));
    }
    let mut classes = BTreeSet::from_iter(tests.iter().map(|it| class_of(&it.name).to_owned()));
    // JUnit runs a nested class with the one around it.
    classes.retain(|class| {
        !unsafe_to_run
            .iter()
            .any(|it| outermost(it) == outermost(class))
    });
    Ok(Pool {
        tests,
        classes,
        omissions,
    })
}

impl Pool {
    /// Fails if the mutants have left something behind that makes a test fail without them.
    pub fn check_again(&self, project: &Project) -> Result<(), Error> {
        let names = Vec::from_iter(self.tests.iter().map(|it| &it.name));
        (project.progress).phase("running the tests unchanged", Some(names.len() as u64));
        let mut runs = names.iter().zip(run(project, &names)?);
        let Some((name, _)) = runs.find(|it| it.1.outcome != Some(Outcome::Passed)) else {
            return Ok(());
        };
        project.forget_copy()?;
        Err(Error::Unusable(format!(
            "{name} no longer passes after the mutants have run, so its kills may be false; have it write only to a temporary folder, or skip it"
        )))
    }
}

impl Test {
    /// Whether it runs any part of the line.
    pub fn reaches(&self, class: &str, line: u32) -> bool {
        self.starts(class, line) || self.reached.contains(&format!("{class}~{line}"))
    }

    /// Whether it passes a place at which a debugger stops for the line.
    pub fn starts(&self, class: &str, line: u32) -> bool {
        self.reached.contains(&format!("{class}:{line}"))
    }
}

pub fn class_of(test: &str) -> &str {
    test.split('#').next().unwrap_or(test)
}

fn outermost(name: &str) -> &str {
    name.split(['#', '$']).next().unwrap_or(name)
}

fn run(project: &Project, tests: &[&String]) -> Result<Vec<Ran>, Error> {
    let jobs = Vec::from_iter(tests.iter().map(|it| Job::unchanged(it, project.timeout())));
    Ok(jobs::run(project, Mode::Lines, &jobs)?.0)
}

fn reason(ran: &Ran) -> String {
    match ran.outcome {
        None => "it is ignored".into(),
        Some(Outcome::Timeout) => "it does not end in time (see --timeout)".into(),
        Some(Outcome::Memory) => "it runs out of memory".into(),
        Some(Outcome::Crashed) => "it ends the JVM on the unchanged code".into(),
        Some(_) => format!(
            "it fails on the unchanged code, with {}; make it pass, or skip it",
            ran.cause
        ),
    }
}
