//! Runs the tests of one binary in one process, as `cargo test` does.
//!
//! There a test meets what earlier ones have left in statics and files, and sees no argument. Some
//! tests pass only then, and some mutants show only then.

use std::collections::HashSet;
use std::sync::Arc;

use lab_model::{Outcome, TestId};
use lab_process::Activity;
use lab_producer::Error;
use lab_producer::isolation::{Code, Isolation, TimeLimit};

use crate::build::{Builder, Harness, Test};
use crate::run::process::TestProcess;
use crate::run::setup::{Neighbours, Setup};
use crate::run::{libtest, symbols};

/// The end of the name of a [`WholeBinary`].
pub(crate) const WHOLE_BINARY: &str = " and the others of its binary";

/// The passing tests of one binary, joined into a single test that runs them in one process.
pub(crate) struct WholeBinary {
    pub test: Test,
    pub setup: Setup,
    /// The id of each test that runs in the binary's one process, with the names that
    /// libtest has for it.
    members: Vec<(TestId, Vec<String>)>,
}

impl WholeBinary {
    /// Finds the binaries whose tests may end differently in one process than alone. Each test comes
    /// with the setup and the activity of its run alone, if that passed. Its id is its position.
    pub fn find_all<'a>(
        builder: &Builder,
        isolation: &Isolation,
        tests: impl Iterator<Item = (&'a Test, Option<(&'a Setup, &'a Activity)>)>,
    ) -> Vec<Self> {
        let mut texts = builder.sources.files.iter().map(|file| &file.source.text);
        let reads_arguments =
            texts.any(|text| text.contains("args()") || text.contains("args_os()"));
        let numbered = tests.enumerate().map(|(id, (test, run))| (test, (id, run)));
        let mut binaries = Vec::new();
        for group in by_binary(numbered) {
            let (mut passing, mut members, mut has_side_effects) = (Vec::new(), Vec::new(), false);
            for &(test, (id, alone)) in &group {
                if let Some((setup, activity)) = alone
                    && !isolation.will_deny(&setup.permissions)
                {
                    passing.push(test);
                    members.push((TestId(id as u32), test.cases.clone()));
                    has_side_effects |= activity.wrote || activity.communicated;
                }
            }
            let runs_all = takes_all_tests(builder) && passing.len() == group.len();
            let shares_state =
                || has_side_effects || symbols::abilities(&passing[0].binary.path).keeps_state;
            if runs_all && reads_arguments || passing.len() > 1 && shares_state() {
                let mut setup = Setup::default();
                if runs_all {
                    setup.neighbours = Neighbours::All;
                }
                binaries.push(Self {
                    test: joined(&passing),
                    setup,
                    members,
                });
            }
        }
        binaries
    }

    /// Whether both run the same tests.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.members == other.members
    }

    /// The test in which a run of the binary with this output failed, or was stopped.
    pub fn failed_test(&self, output: &str) -> TestId {
        let failed = libtest::failures(output).first().copied();
        let name = failed.or(libtest::last_started(output));
        let mut members = self.members.iter();
        let found = members.find(|(_, cases)| cases.iter().any(|case| Some(case.as_str()) == name));
        found.unwrap_or(&self.members[0]).0
    }
}

/// Groups the tests that libtest runs by their binary. Each keeps the value that comes with it.
pub(super) fn by_binary<'a, T>(
    tests: impl Iterator<Item = (&'a Test, T)>,
) -> Vec<Vec<(&'a Test, T)>> {
    let mut groups: Vec<Vec<(&Test, T)>> = Vec::new();
    for (test, value) in tests.filter(|(test, _)| test.binary.harness == Harness::Libtest) {
        let is_same = |group: &&mut Vec<(&Test, T)>| Arc::ptr_eq(&group[0].0.binary, &test.binary);
        match groups.iter_mut().rfind(is_same) {
            Some(group) => group.push((test, value)),
            None => groups.push(vec![(test, value)]),
        }
    }
    groups
}

/// For each test that fails alone, finds the other tests that must run in its process for it to
/// pass. `tests` holds the tests of one binary, each with the outcome of its run alone.
pub(super) fn find_neighbours<'a>(
    builder: &Builder,
    isolation: &Isolation,
    tests: &[(&'a Test, Outcome)],
) -> Result<Vec<(&'a Test, Neighbours)>, Error> {
    let (mut ending, mut failing, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for &(test, outcome) in tests.iter().filter(|(_, end)| *end != Outcome::Timeout) {
        ending.push(test);
        if outcome.is_kill() {
            failing.push(test);
        }
    }
    let may_run_all = takes_all_tests(builder) && ending.len() == tests.len();
    let attempts = [
        (Neighbours::None, ending.len() > 1),
        (Neighbours::All, may_run_all),
    ];
    for (neighbours, is_possible) in attempts {
        if failing.is_empty() || !is_possible {
            continue;
        }
        let passed = passing_together(&joined(&ending), neighbours.clone(), isolation)?;
        let passes = |test: &mut &Test| test.cases.iter().all(|case| passed.contains(case));
        for test in failing.extract_if(.., passes) {
            if neighbours == Neighbours::All {
                found.push((test, Neighbours::All));
            } else {
                let earlier = ending.iter().take_while(|other| other.name < test.name);
                let cases = earlier.flat_map(|other| other.cases.clone());
                found.push((test, Neighbours::Earlier(cases.collect())));
            }
        }
    }
    Ok(found)
}

/// Whether the selected tests are those that a binary runs without filters.
fn takes_all_tests(builder: &Builder) -> bool {
    let mut selections = builder.members.iter().map(|member| &member.selection);
    selections.all(|selection| {
        selection.tests.is_empty() && selection.skip_tests.is_empty() && !selection.ignored
    })
}

/// Makes one test that runs all these tests of one binary in one process.
fn joined(tests: &[&Test]) -> Test {
    Test {
        name: format!("{}{WHOLE_BINARY}", tests[0].name),
        binary: Arc::clone(&tests[0].binary),
        cases: tests.iter().flat_map(|test| test.cases.clone()).collect(),
        clock: tests[0].clock * tests.len().min(10) as u32,
    }
}

fn passing_together(
    joined: &Test,
    neighbours: Neighbours,
    isolation: &Isolation,
) -> Result<HashSet<String>, Error> {
    let mut process = TestProcess::new(joined, Setup::with_neighbours(neighbours), isolation)?;
    let run = process.run_plain(Code::Unchanged, TimeLimit::fixed(joined.clock))?;
    let failed = libtest::failures(&run.output);
    let has_verdicts = run.outcome == Outcome::Passed || !failed.is_empty();
    let has_passed = |case: &&String| has_verdicts && !failed.contains(&case.as_str());
    Ok(joined.cases.iter().filter(has_passed).cloned().collect())
}
