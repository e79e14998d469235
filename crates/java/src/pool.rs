//! Runs each test on the unchanged code, and keeps those that pass.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use lab_model::{Omission, Omitted, Outcome};
use lab_producer::Error;
use lab_producer::isolation::{Permissions, Reliability, TimeLimit, step_budget, try_unchanged};

use crate::harness::Mode;
use crate::jobs::{self, Job, Ran, Runner};
use crate::listing::{self, Case};
use crate::pit::Mutation;
use crate::points::Point;
use crate::project::Project;

/// How often each test is run: once in their order, and then backwards.
const ROUNDS: usize = 3;

pub struct Pool {
    /// Sorted by name.
    pub tests: Vec<Test>,
    /// Classes that PIT can run whole: no test of theirs is skipped, hangs, ends the JVM, varies or
    /// needs more than its temporary folder.
    pub classes: BTreeSet<String>,
    pub omissions: Vec<Omission>,
}

pub struct Test {
    pub case: Case,
    /// The steps after which a run on a mutant is suspected of being endless.
    pub budget: u64,
    /// The time of its quickest run. A longer one may have been the first in its JVM.
    pub time: Duration,
    /// What its unchanged runs had to be allowed.
    pub needs: Permissions,
    is_flaky: AtomicBool,
    reached: HashSet<String>,
}

/// What a test did in one round.
struct Trial {
    fitness: Reliability,
    last: Ran,
    needs: Permissions,
}

pub fn gather(project: &Project) -> Result<Pool, Error> {
    let (all, mut omissions) = listing::list(project)?;
    let (mut tests, mut not_for_pit) = (Vec::new(), Vec::new());
    for case in all {
        if project.selection.takes_test(&case.method, &case.name) {
            tests.push(Test::new(case));
        } else {
            not_for_pit.push(case.name);
        }
    }
    let runs = (ROUNDS * tests.len()) as u64;
    (project.progress).phase("running the tests unchanged", Some(runs));
    for round in 0..ROUNDS {
        if round == 1 {
            tests.reverse();
        }
        let start = || Runner::new(project, Mode::Lines);
        let trials = jobs::for_each(project, &tests, start, |runner, test| {
            try_out(project, runner, test)
        })?;
        for (mut test, trial) in std::mem::take(&mut tests).into_iter().zip(trials) {
            let Some(omission) = omission(&test.case.name, &trial, round) else {
                test.learn(trial);
                tests.push(test);
                continue;
            };
            omissions.push(omission);
            let only_fails =
                round == 0 && trial.fitness == Reliability::NeverPasses(Outcome::Failed);
            if !only_fails && !trial.last.is_ignored {
                not_for_pit.push(test.case.name);
            }
        }
    }
    tests.reverse();
    if tests.is_empty() {
        let examples = omissions
            .iter()
            .take(5)
            .map(|omission| format!("\n  {}: {}", omission.name, omission.reason));
        return Err(Error::Unusable(format!(
            "no selected test is found that passes when it is run alone{}",
            String::from_iter(examples)
        )));
    }
    let mut classes = BTreeSet::new();
    for test in &tests {
        classes.insert(class_of(&test.case.name).to_owned());
        if test.is_flaky() || test.needs != Permissions::default() {
            not_for_pit.push(test.case.name.clone());
        }
    }
    // JUnit runs a nested class with the one around it.
    classes.retain(|class| (not_for_pit.iter()).all(|test| outermost(test) != outermost(class)));
    Ok(Pool {
        tests,
        classes,
        omissions,
    })
}

impl Test {
    /// Whether it has been seen to pass and to fail on the same code.
    pub fn is_flaky(&self) -> bool {
        self.is_flaky.load(Relaxed)
    }

    /// Has each of its kills repeated many times.
    pub fn mark_flaky(&self) {
        self.is_flaky.store(true, Relaxed);
    }

    /// Whether it runs any part of the mutant's line.
    pub fn reaches(&self, project: &Project, mutation: &Mutation) -> bool {
        let Mutation { class, line, .. } = mutation;
        project.loads(self.case.suite, mutation.module, class)
            && [':', '~']
                .iter()
                .any(|entry| self.reached.contains(&format!("{class}{entry}{line}")))
    }

    /// Whether it passes a place at which a debugger stops for the line.
    pub fn starts(&self, project: &Project, point: &Point) -> bool {
        let Point { class, line, .. } = point;
        project.loads(self.case.suite, point.module, class)
            && self.reached.contains(&format!("{class}:{}", line.number))
    }

    fn new(case: Case) -> Self {
        Self {
            case,
            budget: 0,
            time: Duration::MAX,
            needs: Permissions::default(),
            is_flaky: false.into(),
            reached: HashSet::new(),
        }
    }

    fn learn(&mut self, trial: Trial) {
        self.budget = self.budget.max(step_budget(trial.last.steps));
        self.time = self.time.min(trial.last.time);
        self.needs = trial.needs;
        (self.reached).extend(trial.last.reached.split(' ').map(String::from));
        if trial.fitness == Reliability::MostlyPasses {
            self.mark_flaky();
        }
    }
}

pub fn class_of(test: &str) -> &str {
    test.split('#').next().unwrap_or(test)
}

fn outermost(name: &str) -> &str {
    name.split(['#', '$']).next().unwrap_or(name)
}

fn try_out(project: &Project, runner: &mut Runner, test: &Test) -> Result<Trial, Error> {
    let job = Job::unchanged(&test.case, TimeLimit::fixed(project.timeout()));
    let (mut needs, mut last) = (test.needs.clone(), None);
    let fitness = try_unchanged(|| {
        let ran = runner.run(job, &mut needs)?;
        // An earlier test in that JVM may be to blame.
        if last.is_none() && ran.outcome != Outcome::Passed {
            runner.restart();
        }
        let ran = last.insert(ran);
        Ok::<_, Error>((ran.outcome, ran.time))
    })?;
    project.progress.advance(1);
    Ok(Trial {
        last: last.expect("a test is tried at least once"),
        fitness,
        needs,
    })
}

/// Why the test cannot be in the pool, if it cannot.
fn omission(name: &str, trial: &Trial, round: usize) -> Option<Omission> {
    let reason = match trial.fitness {
        Reliability::Passes | Reliability::MostlyPasses if !trial.last.is_ignored => return None,
        Reliability::SeldomPasses => "it is flaky".into(),
        _ if round > 0 => "it is flaky".into(),
        Reliability::Passes | Reliability::MostlyPasses => "it is ignored".into(),
        Reliability::NeverPasses(Outcome::Timeout) => {
            "it does not end in time (see --timeout)".into()
        }
        Reliability::NeverPasses(Outcome::Memory) => "it runs out of memory".into(),
        Reliability::NeverPasses(Outcome::Crashed) => {
            "it ends the JVM on the unchanged code".into()
        }
        Reliability::NeverPasses(_) => format!(
            "it fails on the unchanged code when it is run alone, with {}",
            trial.last.cause
        ),
    };
    let mut omission = Omission::new(Omitted::Test, name, reason);
    // A failure with no message is ours, as for a test that cannot be run alone.
    if let Reliability::NeverPasses(outcome) = trial.fitness
        && (outcome != Outcome::Failed || !trial.last.message.is_empty())
    {
        omission.failure = Some(trial.last.message.clone());
    }
    Some(omission)
}
