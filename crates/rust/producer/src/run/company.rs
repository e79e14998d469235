//! Finds the other tests that must run in a test's process for it to pass, as they do under
//! `cargo test`.

use std::collections::HashSet;
use std::sync::Arc;

use lab_model::Outcome;
use lab_producer::isolation::{Code, Isolation, TimeLimit};

use crate::build::Builder;
use crate::build::{Harness, Test};
use crate::run::libtest;
use crate::run::process::{Enclosure, Setup};
use crate::run::reference;
use lab_producer::Error;

/// The tests that run in the same process as a test, one after another.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) enum Company {
    #[default]
    None,
    /// The tests that come before it by name.
    After(Vec<String>),
    /// All of its binary, which then gets no argument.
    All,
}

/// Whether no test is selected or skipped by name, so that a binary may run without arguments.
pub(crate) fn takes_all_tests(project: &Builder) -> bool {
    let mut selections = project.members.iter().map(|member| &member.selection);
    selections.all(|selection| selection.tests.is_empty() && selection.skip_tests.is_empty())
}

/// The tests of libtest, by their binary. The outcome of each is that of its run alone.
pub(crate) fn by_binary<'a, T: Copy>(
    tests: impl Iterator<Item = (&'a Test, T)>,
) -> Vec<Vec<(&'a Test, T)>> {
    let mut groups: Vec<Vec<(&Test, T)>> = Vec::new();
    for entry in tests.filter(|(test, _)| test.binary.harness == Harness::Libtest) {
        let is_same =
            |group: &&mut Vec<(&Test, T)>| Arc::ptr_eq(&group[0].0.binary, &entry.0.binary);
        match groups.iter_mut().rfind(is_same) {
            Some(group) => group.push(entry),
            None => groups.push(vec![entry]),
        }
    }
    groups
}

/// One test that stands for these of one binary, run in one process.
pub(crate) fn joined(tests: &[&Test]) -> Test {
    Test {
        name: format!("{} and the others of its binary", tests[0].name),
        binary: Arc::clone(&tests[0].binary),
        cases: tests.iter().flat_map(|test| test.cases.clone()).collect(),
        clock: tests[0].clock * tests.len().min(10) as u32,
    }
}

/// The company in which each test passes that fails alone. `tests` are those of one binary, each
/// with its outcome alone.
pub(crate) fn find<'a>(
    tests: &[(&'a Test, Outcome)],
    may_run_all: bool,
    isolation: &Isolation,
) -> Result<Vec<(&'a Test, Company)>, Error> {
    let ending = tests
        .iter()
        .filter(|(_, outcome)| *outcome != Outcome::Timeout);
    let mut failing = Vec::from_iter(ending.clone().filter(|(_, outcome)| outcome.is_kill()));
    let (ending, mut found) = (Vec::from_iter(ending.map(|(test, _)| *test)), Vec::new());
    for company in [Company::None, Company::All] {
        let is_possible = match company {
            Company::All => may_run_all && ending.len() == tests.len(),
            _ => ending.len() > 1,
        };
        if failing.is_empty() || !is_possible {
            continue;
        }
        let passed = passing_together(&joined(&ending), &company, isolation)?;
        let passes = |(test, _): &mut &(&Test, _)| test.cases.iter().all(|it| passed.contains(it));
        for (test, _) in failing.extract_if(.., passes) {
            let earlier = ending.iter().take_while(|other| other.name < test.name);
            let earlier = earlier.flat_map(|other| other.cases.clone()).collect();
            let is_all = company == Company::All;
            found.push((
                *test,
                if is_all {
                    Company::All
                } else {
                    Company::After(earlier)
                },
            ));
        }
    }
    Ok(found)
}

fn passing_together(
    joined: &Test,
    company: &Company,
    isolation: &Isolation,
) -> Result<HashSet<String>, Error> {
    let setup = Setup {
        company: company.clone(),
        ..Setup::default()
    };
    let mut enclosure = Enclosure::new(joined, setup, isolation)?;
    let run = reference::run(
        &mut enclosure,
        Code::Unchanged,
        TimeLimit::fixed(joined.clock),
    )?;
    let failed = libtest::failures(&run.output);
    let has_verdicts = run.outcome == Outcome::Passed || !failed.is_empty();
    let passed = joined
        .cases
        .iter()
        .filter(|case| has_verdicts && !failed.contains(&case.as_str()));
    Ok(passed.cloned().collect())
}
