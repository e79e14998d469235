//! Runs tests in worker JVMs. A JVM gets another job only if the last one left no trace.

use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use lab_model::Outcome;
use lab_process::{Activity, Policy, Refusal};
use lab_producer::Error;
use lab_producer::isolation::{Code, Permissions, TimeLimit};

use crate::harness::{self, Mode, read_table};
use crate::jvm::{self, Draft, Jvm};
use crate::listing::Case;
use crate::project::Project;

/// Each run leaves its classes behind for a while.
const MOST_FOR_A_JVM: usize = 400;
/// How many JVMs of one runner may wait for a job, each of another suite or under another policy.
const MOST_IDLE: usize = 4;

/// One run of one test.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub test: &'a Case,
    /// The name of a class, and the file that stands in for it.
    pub mutant: Option<(&'a str, &'a Path)>,
    /// The most turns of loops. With none, the classes are run as they are.
    pub budget: Option<u64>,
    pub clock: TimeLimit,
    /// Replaces `clock` in a new JVM, which must still load JUnit.
    pub first_clock: Option<TimeLimit>,
}

/// What became of a job.
pub struct Ran {
    /// `Unmeasured` if there is a refusal, and `Passed` if the test was ignored.
    pub outcome: Outcome,
    /// Whether JUnit passed over the test, as for an assumption that does not hold.
    pub is_ignored: bool,
    /// What a run on a mutant was denied, and cannot be allowed.
    pub refusal: Option<Refusal>,
    pub steps: u64,
    pub time: Duration,
    /// Whether its JVM could not be used again.
    pub has_ended_jvm: bool,
    /// The class of what was thrown.
    pub cause: String,
    /// The same with its message, in [`Mode::Lines`].
    pub message: String,
    /// Each as a class, a colon and a line, with spaces between.
    pub reached: String,
    /// The rows that the tracer wrote.
    pub traced: Vec<Vec<String>>,
    has_found_no_space: bool,
    may_read_variables: bool,
}

/// Runs one job after another.
pub struct Runner<'a> {
    project: &'a Project<'a>,
    mode: Mode<'a>,
    /// Each with the position of its suite.
    idle: Vec<(usize, Jvm)>,
}

impl<'a> Job<'a> {
    /// A run on the unchanged code, whose steps are counted.
    pub fn unchanged(test: &'a Case, clock: TimeLimit) -> Self {
        Self {
            test,
            mutant: None,
            budget: Some(i64::MAX as u64),
            first_clock: None,
            clock,
        }
    }

    fn row(&self) -> String {
        let (class, file) = self.mutant.unwrap_or(("", Path::new("")));
        let budget = self.budget.map(|steps| steps.to_string());
        let budget = budget.unwrap_or_default();
        let Case {
            method,
            root,
            framework,
            ..
        } = self.test;
        format!(
            "{method}\t{root}\t{framework}\t{class}\t{}\t{budget}",
            file.display()
        )
    }
}

impl<'a> Runner<'a> {
    pub fn new(project: &'a Project, mode: Mode<'a>) -> Self {
        Self {
            project,
            mode,
            idle: Vec::new(),
        }
    }

    /// Runs the job from a clean state, and adds what it turns out to need to `needs`.
    pub fn run(&mut self, job: Job, needs: &mut Permissions) -> Result<Ran, Error> {
        let (project, isolation) = (self.project, &self.project.isolation);
        let code = match job.mutant {
            Some(_) => Code::Mutated,
            None => Code::Unchanged,
        };
        let (mut ran, mut activity) = isolation
            .run(needs, code, |policy| self.run_under(policy, job))
            .map_err(|cause| jvm::failure(project, cause))?;
        if ran.has_found_no_space && !activity.opened.contains(Path::new("/dev/full")) {
            return Err(isolation.disk_is_full());
        }
        project.reads.note(&activity, ran.may_read_variables);
        if code == Code::Mutated && !activity.refusals.is_empty() {
            (ran.outcome, ran.refusal) = (Outcome::Unmeasured, activity.refusals.pop_first());
        }
        Ok(ran)
    }

    /// The next job gets a new JVM, whatever earlier ones did to the JDK's own static fields.
    pub fn restart(&mut self) {
        self.idle.clear();
    }

    fn run_under(&mut self, mut policy: Policy, job: Job) -> io::Result<(Ran, Activity)> {
        let may_hold_lock = policy.shares;
        // The worker connects to the tracer, on a port that the kernel chooses.
        policy.shares |= matches!(self.mode, Mode::States(..));
        let suite = job.test.suite;
        let fits = |(owner, jvm): &(usize, Jvm)| *owner == suite && jvm.policy == policy;
        let mut jvm = match self.idle.iter().position(fits) {
            Some(at) => self.idle.remove(at).1,
            None => {
                let draft = Draft::new(self.project)?;
                let command = harness::command(self.project, suite, self.mode, &draft);
                let command = command.map_err(io::Error::other)?;
                Jvm::start(self.project, command, policy, draft)?
            }
        };
        let clock = job.first_clock.filter(|_| jvm.jobs == 0);
        let mut ran = parse(jvm.ask(&job.row(), clock.unwrap_or(job.clock))?);
        if let Mode::States(..) = self.mode {
            // No test can make the tracer fail.
            if ran.outcome == Outcome::Crashed {
                jvm.check_ending()?;
            }
            let trace = jvm.draft.path(harness::TRACE);
            ran.traced = read_table(&trace);
            std::fs::write(trace, "")?;
        }
        if ran.outcome != Outcome::Passed {
            ran.has_found_no_space |= self.project.isolation.check_free_space().is_err();
        }
        ran.has_ended_jvm |= jvm.draft.has_leftovers() || !jvm.policy.restored.is_empty();
        if ran.has_ended_jvm || jvm.jobs == MOST_FOR_A_JVM {
            return Ok((ran, jvm.finish()?));
        }
        let activity = jvm.take_activity()?;
        ran.has_ended_jvm = activity.changed_overlay
            || activity.communicated
            || !activity.refusals.is_empty()
            || !activity.programs.is_empty()
            || may_hold_lock;
        if !ran.has_ended_jvm {
            if self.idle.len() == MOST_IDLE {
                self.idle.remove(0);
            }
            self.idle.push((suite, jvm));
        }
        Ok((ran, activity))
    }
}

/// Calls `work` for each item, on as many threads as tests may run at once. Each thread gets its
/// own state from `start`. The results are in the order of the items.
pub fn for_each<State, Item: Sync, Output: Send>(
    project: &Project,
    items: &[Item],
    start: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, &Item) -> Result<Output, Error> + Sync,
) -> Result<Vec<Output>, Error> {
    let next = AtomicUsize::new(0);
    let threads = project.threads();
    let parts = rayon::broadcast(|thread| {
        let (mut state, mut done) = (start(), Vec::new());
        while thread.index() < threads {
            let position = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(position) else {
                break;
            };
            let output = work(&mut state, item).inspect_err(|_| next.store(items.len(), Relaxed));
            done.push((position, output?));
        }
        Ok(done)
    });
    let mut outputs = Vec::new();
    for part in parts {
        outputs.extend(part?);
    }
    outputs.sort_by_key(|(position, _)| *position);
    Ok(outputs.into_iter().map(|(_, output)| output).collect())
}

/// Reads the row that `Worker.java` sends. `Alone.java` sends only its first two cells.
fn parse(answer: jvm::Answer) -> Ran {
    let row = answer.unwrap_or_else(|outcome| vec![outcome.name().into()]);
    let cell = |at: usize| row.get(at).cloned().unwrap_or_default();
    let is_ignored = cell(0) == "ignored";
    let unnamed = if is_ignored {
        Outcome::Passed
    } else {
        Outcome::Failed
    };
    Ran {
        outcome: cell(0).parse().unwrap_or(unnamed),
        has_found_no_space: cell(0) == "no-space",
        cause: cell(1),
        message: cell(2),
        steps: cell(3).parse().unwrap_or(0),
        time: Duration::from_millis(cell(4).parse().unwrap_or(0)),
        reached: cell(5),
        may_read_variables: cell(6) == "true",
        has_ended_jvm: cell(7) != "true",
        refusal: None,
        traced: Vec::new(),
        is_ignored,
    }
}
