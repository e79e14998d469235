//! Runs tests in worker JVMs. A JVM gets another job only if the last one left no trace.

use std::io;
use std::path::Path;

use lab_model::Outcome;
use lab_process::{Activity, Policy};
use lab_producer::Error;
use lab_producer::isolation::{Code, Permissions};

use super::command::{self, Mode};
use super::job::{Job, JobResult};
use super::jvm::{Jvm, JvmFolder};
use super::session::Session;
use super::table;

/// A JVM is replaced after this many jobs, as each leaves its classes in memory for a while.
const MAX_JOBS_PER_JVM: usize = 400;
/// How many JVMs of one runner may wait for a job, each of another suite or under another policy.
const MAX_IDLE_JVMS: usize = 4;

/// Runs tests one after another, and reuses JVMs where that is safe.
pub struct Runner<'a> {
    session: &'a Session<'a>,
    mode: Mode<'a>,
    /// The JVMs that wait for a job, each with the position of its suite in the build.
    idle: Vec<(usize, Jvm)>,
    /// How many JVMs the runner has started.
    pub started: usize,
}

impl<'a> Runner<'a> {
    /// Makes a test runner whose JVMs record what `mode` says. It starts a JVM only when needed.
    pub fn new(session: &'a Session, mode: Mode<'a>) -> Self {
        Self {
            session,
            mode,
            idle: Vec::new(),
            started: 0,
        }
    }

    /// Runs a test from a clean state, and widens its sandbox `permissions` by what it needed.
    pub fn run(&mut self, job: Job, permissions: &mut Permissions) -> Result<JobResult, Error> {
        let (session, isolation) = (self.session, &self.session.isolation);
        let code = job.mutant.map_or(Code::Unchanged, |_| Code::Mutated);
        let (mut result, mut activity) = isolation
            .run(permissions, code, |policy| self.run_under(policy, job))
            .map_err(|cause| session.jvm_error(cause))?;
        if result.found_disk_full && !activity.opened.contains(Path::new("/dev/full")) {
            return Err(isolation.disk_is_full());
        }
        session.reads.note(&activity, result.may_read_variables);
        if code == Code::Mutated && !activity.refusals.is_empty() {
            result.outcome = Outcome::Unmeasured;
            result.refusal = activity.refusals.pop_first();
        }
        Ok(result)
    }

    /// Gives the next job a new JVM, as earlier ones may have changed the JDK's own static fields.
    pub fn restart(&mut self) {
        self.idle.clear();
    }

    fn run_under(&mut self, mut policy: Policy, job: Job) -> io::Result<(JobResult, Activity)> {
        let may_hold_lock = policy.shares;
        let is_traced = matches!(self.mode, Mode::States(_));
        // The worker connects to the tracer, on a port that the kernel chooses.
        policy.shares |= is_traced;
        let mut jvm = self.idle_or_new_jvm(job.test.suite, policy)?;
        let limit = job.limit_in_new_jvm.filter(|_| jvm.jobs == 0);
        let mut result = JobResult::parse(jvm.ask(&job.to_line(), limit.unwrap_or(job.limit))?);
        if is_traced {
            // No test can make the tracer fail.
            if result.outcome == Outcome::Crashed {
                jvm.check_exit()?;
            }
            let trace = jvm.folder.path(command::TRACE);
            result.trace = table::read(&trace);
            std::fs::write(trace, "")?;
        }
        if result.outcome != Outcome::Passed {
            result.found_disk_full |= self.session.isolation.check_free_space().is_err();
        }
        // Tests that are traced together are meant to see what earlier ones have left.
        let is_kept = is_traced && self.session.is_together();
        result.has_ended_jvm |=
            !is_kept && jvm.folder.has_leftovers() || !jvm.policy.restored.is_empty();
        if result.has_ended_jvm || !is_kept && jvm.jobs == MAX_JOBS_PER_JVM {
            return Ok((result, jvm.sandbox.finish()?));
        }
        let activity = jvm.sandbox.take_activity()?;
        let has_left_traces = activity.changed_overlay
            || activity.communicated
            || !activity.refusals.is_empty()
            || !activity.programs.is_empty()
            || may_hold_lock;
        result.has_ended_jvm = has_left_traces && !is_kept;
        if !result.has_ended_jvm {
            if self.idle.len() == MAX_IDLE_JVMS {
                self.idle.remove(0);
            }
            self.idle.push((job.test.suite, jvm));
        }
        Ok((result, activity))
    }

    fn idle_or_new_jvm(&mut self, suite: usize, policy: Policy) -> io::Result<Jvm> {
        let fits = |(owner, jvm): &(usize, Jvm)| *owner == suite && jvm.policy == policy;
        if let Some(index) = self.idle.iter().position(fits) {
            return Ok(self.idle.remove(index).1);
        }
        self.started += 1;
        let folder = JvmFolder::new(self.session)?;
        let command = command::worker(self.session, suite, self.mode, &folder);
        let command = command.map_err(io::Error::other)?;
        Jvm::start(self.session, command, policy, folder)
    }
}
