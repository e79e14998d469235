//! Runs each test on the unchanged code, and keeps those that pass.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use lab_model::{Omission, Omitted, Outcome};
use lab_producer::Error;
use lab_producer::isolation::{Permissions, Reliability, TimeLimit, step_budget, try_unchanged};
use lab_producer::pool::{FLAKY, IGNORED, exclusion_reason};

use super::command::Mode;
use super::job::{Job, JobResult};
use super::listing::{self, TestCase};
use super::parallel;
use super::runner::Runner;
use super::session::Session;
use crate::project::packages::class_of;

/// How often all tests are run to choose the pool: once in their order, and then backwards.
const ROUNDS: usize = 3;

/// The selected tests that pass on the unchanged code.
pub struct Pool {
    /// The passing tests, sorted by name.
    pub tests: Vec<PoolTest>,
    /// The test classes that PIT can run whole: none of their tests is deselected, hangs, ends the
    /// JVM, is flaky or needs more than its temporary folder.
    pub classes_for_pit: BTreeSet<String>,
    /// The selected tests that are left out of the pool, each with the reason.
    pub omissions: Vec<Omission>,
}

/// A test that passes on the unchanged code, with what those runs showed.
pub struct PoolTest {
    pub case: TestCase,
    /// After how many loop iterations this test's run on a mutant is suspected of being endless.
    pub step_budget: u64,
    /// The time of the test's quickest run. A longer one may have been the first in its JVM.
    pub time: Duration,
    /// What the sandbox had to allow the test on the unchanged code.
    pub permissions: Permissions,
    is_flaky: AtomicBool,
    reached: HashSet<String>,
}

/// What a test did on the unchanged code in one round, which repeats a test that fails.
struct Trial {
    reliability: Reliability,
    last: JobResult,
    permissions: Permissions,
}

/// Lists the selected tests, and runs them on the unchanged code. Fails if none of them passes.
pub fn gather(session: &Session) -> Result<Pool, Error> {
    let (all, mut omissions) = listing::list(session)?;
    let (mut tests, mut not_for_pit) = (Vec::new(), Vec::new());
    let selection = session.project.selection;
    for case in all {
        if selection.takes_test(&case.method, &case.name) {
            tests.push(PoolTest::new(case));
        } else {
            not_for_pit.push(case.name);
        }
    }
    let runs = Some((ROUNDS * tests.len()) as u64);
    session.progress.phase("running the tests unchanged", runs);
    for round in 0..ROUNDS {
        if round == 1 {
            tests.reverse();
        }
        let start = || Runner::new(session, Mode::Lines);
        let trials = parallel::map(session.threads(), &tests, start, |runner, test| {
            run_trial(session, runner, test)
        })?;
        for (mut test, trial) in std::mem::take(&mut tests).into_iter().zip(trials) {
            let Some(omission) = omission(&test.case.name, &trial, round) else {
                test.learn_from(trial);
                tests.push(test);
                continue;
            };
            tracing::debug!("{} leaves the pool: {}", omission.name, omission.reason);
            omissions.push(omission);
            let always_fails = trial.reliability == Reliability::NeverPasses(Outcome::Failed);
            let pit_skips_it = trial.last.is_ignored || round == 0 && always_fails;
            if !pit_skips_it {
                not_for_pit.push(test.case.name);
            }
        }
    }
    tests.reverse();
    if tests.is_empty() {
        let mut message = "no selected test is found that passes when it is run alone".to_owned();
        for Omission { name, reason, .. } in omissions.iter().take(5) {
            message += &format!("\n  {name}: {reason}");
        }
        return Err(Error::Unusable(message));
    }
    let mut classes_for_pit = BTreeSet::new();
    for test in &tests {
        classes_for_pit.insert(class_of(&test.case.name).to_owned());
        if test.is_flaky() || test.permissions != Permissions::default() {
            not_for_pit.push(test.case.name.clone());
        }
    }
    // JUnit runs a nested class with the one around it.
    let excluded = BTreeSet::from_iter(not_for_pit.iter().map(|test| outermost_class(test)));
    classes_for_pit.retain(|class| !excluded.contains(outermost_class(class)));
    Ok(Pool {
        tests,
        classes_for_pit,
        omissions,
    })
}

impl PoolTest {
    /// Whether the test has been seen to pass and to fail on the same code.
    pub fn is_flaky(&self) -> bool {
        self.is_flaky.load(Relaxed)
    }

    /// Notes that the test is flaky, so that each of its kills is repeated many times.
    pub fn mark_flaky(&self) {
        if !self.is_flaky.swap(true, Relaxed) {
            tracing::debug!("{} is flaky, so its kills are repeated", self.case.name);
        }
    }

    /// Whether the test runs any part of this line of a class.
    pub fn reaches(&self, class: &str, line: u32) -> bool {
        self.reaches_start(class, line) || self.reached.contains(&format!("{class}~{line}"))
    }

    /// Whether the test runs the start of this line of a class, where a debugger would stop.
    pub fn reaches_start(&self, class: &str, line: u32) -> bool {
        self.reached.contains(&format!("{class}:{line}"))
    }

    fn new(case: TestCase) -> Self {
        Self {
            case,
            step_budget: 0,
            time: Duration::MAX,
            permissions: Permissions::default(),
            is_flaky: false.into(),
            reached: HashSet::new(),
        }
    }

    fn learn_from(&mut self, trial: Trial) {
        self.step_budget = self.step_budget.max(step_budget(trial.last.steps));
        self.time = self.time.min(trial.last.time);
        self.permissions = trial.permissions;
        let lines = trial.last.reached.split(' ');
        self.reached.extend(lines.map(String::from));
        if trial.reliability == Reliability::MostlyPasses {
            self.mark_flaky();
        }
    }
}

fn outermost_class(name: &str) -> &str {
    name.split(['#', '$']).next().unwrap_or(name)
}

fn run_trial(session: &Session, runner: &mut Runner, test: &PoolTest) -> Result<Trial, Error> {
    let mut job = Job::new(&test.case, TimeLimit::fixed(session.timeout()));
    // The steps are counted, but never run out.
    job.step_budget = Some(i64::MAX as u64);
    let (mut permissions, mut last) = (test.permissions.clone(), None);
    let reliability = try_unchanged(|| {
        let result = runner.run(job, &mut permissions)?;
        // An earlier test in that JVM may be to blame.
        if last.is_none() && result.outcome != Outcome::Passed {
            runner.restart();
        }
        let result = last.insert(result);
        Ok::<_, Error>((result.outcome, result.time))
    })?;
    session.progress.advance(1);
    Ok(Trial {
        last: last.expect("a test is tried at least once"),
        reliability,
        permissions,
    })
}

/// The omission that says why a trial puts a test out of the pool. `None` if the test stays in.
fn omission(name: &str, trial: &Trial, round: usize) -> Option<Omission> {
    let ignored = trial.last.is_ignored.then_some(IGNORED);
    let usual_reason = exclusion_reason(trial.reliability).or(ignored)?;
    let reason = match trial.reliability {
        _ if round > 0 => FLAKY,
        Reliability::NeverPasses(Outcome::Crashed) => "it ends the JVM on the unchanged code",
        Reliability::NeverPasses(Outcome::Failed | Outcome::Unmeasured) => &format!(
            "it fails on the unchanged code when it is run alone, with {}",
            trial.last.exception
        ),
        _ => usual_reason,
    };
    let mut omission = Omission::new(Omitted::Test, name, reason);
    // A failure with no message is ours, as for a test that cannot be run alone.
    if let Reliability::NeverPasses(outcome) = trial.reliability
        && (outcome != Outcome::Failed || !trial.last.message.is_empty())
    {
        omission.failure = Some(trial.last.message.clone());
    }
    Some(omission)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks why a test leaves the pool, given the JVM's last answer with commas between cells.
    #[track_caller]
    fn check(reliability: Reliability, answer: &str, round: usize, reason: Option<&str>) {
        let trial = Trial {
            reliability,
            last: JobResult::parse(Ok(answer.split(',').map(Into::into).collect())),
            permissions: Permissions::default(),
        };
        let found = omission("T#a", &trial, round).map(|omission| omission.reason);
        assert_eq!(found.as_deref(), reason);
    }

    #[test]
    fn a_test_that_stops_passing_in_a_later_round_is_flaky() {
        let fails = Reliability::NeverPasses(Outcome::Failed);
        let reason = "it fails on the unchanged code when it is run alone, with E";
        check(fails, "failed,E", 0, Some(reason));
        check(fails, "failed,E", 1, Some("it is flaky"));
        check(Reliability::Passes, "ignored", 0, Some("it is ignored"));
        check(Reliability::Passes, "ignored", 2, Some("it is flaky"));
        check(Reliability::MostlyPasses, "passed", 1, None);
    }

    #[test]
    fn a_crash_and_a_timeout_have_reasons_of_their_own() {
        for (outcome, reason) in [
            (Outcome::Crashed, "it ends the JVM on the unchanged code"),
            (Outcome::Timeout, "it does not end in time (see --timeout)"),
        ] {
            check(Reliability::NeverPasses(outcome), "", 0, Some(reason));
        }
    }
}
