//! Runs the tests that only a mutant of a proc macro brings into a binary.
//!
//! A macro that writes tests can add one, rename one, or take its `#[ignore]` away. `cargo test` then
//! runs a test that the pool lacks, so its failure is counted for the first test of the binary.

use std::os::fd::{BorrowedFd, RawFd};
use std::path::Path;
use std::sync::Arc;

use lab_model::Outcome;
use lab_process::{Program, Sandbox};
use lab_producer::Error;
use lab_producer::isolation::{Code, Isolation, KillCheck, TimeLimit, confirm_kill};

use crate::build::{Binary, LISTING_OPTIONS, Test};
use crate::run::process::TestProcess;
use crate::run::result::{TestRun, is_failure};
use crate::run::setup::Setup;

/// Runs the selected tests of a mutated `program` that the unchanged binary of `test` does not run,
/// and makes sure of a failure. The runs inherit the `descriptors`.
///
/// `None` if the mutant adds no test. Any other result depends on the filters and on tests that have
/// no history, so it must not be stored for reuse.
pub(crate) fn run(
    test: &Test,
    program: &Path,
    isolation: &Isolation,
    descriptors: &[(BorrowedFd, RawFd)],
) -> Result<Option<TestRun>, Error> {
    let Some(listing) = &test.binary.listing else {
        return Ok(None);
    };
    let mut added = Test {
        name: test.name.clone(),
        binary: Arc::new(Binary {
            path: program.into(),
            ..listing.binary.clone()
        }),
        cases: Vec::new(),
        clock: test.clock,
    };
    let mut names = listing.added_in(&list(&added, &[], isolation)?);
    if !names.is_empty() && !added.binary.runs_ignored {
        let ignored = listing.added_in(&list(&added, &["--ignored"], isolation)?);
        names.retain(|name| !ignored.contains(name));
    }
    if names.is_empty() {
        return Ok(None);
    }
    added.cases = names
        .into_iter()
        .filter(|name| listing.selects(name))
        .collect();
    if added.cases.is_empty() {
        return Ok(Some(TestRun::not_started(Outcome::Passed)));
    }
    // No run on the unchanged code tells how long these tests take.
    let limit = TimeLimit::fixed(added.clock);
    let run_once = || {
        let mut process = TestProcess::new(&added, Setup::default(), isolation)?;
        process.run(Code::Mutated, |process, policy| {
            let mut sandbox = process.spawn(&policy, descriptors)?;
            let ending = process.monitor(limit).wait(&mut sandbox)?;
            Ok((ending, sandbox.finish()?))
        })
    };
    let mut run = run_once()?;
    if is_failure(run.outcome) {
        let again = |is_mutated| {
            if is_mutated {
                run_once().map(|run| run.outcome)
            } else {
                Ok(Outcome::Passed)
            }
        };
        match confirm_kill(run.time, false, false, again)? {
            KillCheck::Confirmed => {}
            KillCheck::Passed => run.outcome = Outcome::Passed,
            KillCheck::Inconclusive => run.outcome = Outcome::Unmeasured,
        }
    }
    Ok(Some(run))
}

/// What a test's binary prints when it is asked for its tests. Mutated code may run before `main`,
/// so this is confined as a test is.
fn list(test: &Test, options: &[&str], isolation: &Isolation) -> Result<String, Error> {
    let mut printed = Vec::new();
    let mut process = TestProcess::new(test, Setup::default(), isolation)?;
    process.run(Code::Mutated, |process, policy| {
        let (mut command, output) = (test.binary.command(), lab_process::anonymous_file()?);
        command.args(LISTING_OPTIONS).args(options);
        command.env("TMPDIR", process.temporary());
        let mut sandbox = Sandbox::spawn(Program::isolated(&command), &policy, [&output; 2], &[])?;
        let mut monitor = process.monitor(TimeLimit::fixed(test.clock));
        let ending = monitor.wait(&mut sandbox)?;
        printed = lab_process::contents(&output)?;
        Ok((ending, sandbox.finish()?))
    })?;
    Ok(String::from_utf8_lossy(&printed).into())
}
