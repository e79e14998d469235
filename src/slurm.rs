//! Every call of Slurm: one job array at a time, which never outlives its owner.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::failure::Failure;

const SCRIPT: &str = include_str!("task.sh");

/// The array that may still have tasks.
static SUBMITTED: Mutex<Option<Job>> = Mutex::new(None);

/// It is cancelled when it is dropped.
pub struct JobArray(Job);

/// What tells a job from all others. An id is unique only within its cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    id: u64,
    /// Slurm names it if the options or the environment chose one.
    cluster: Option<String>,
}

/// How many tasks have not ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Queue {
    pub waiting: usize,
    pub running: usize,
}

impl JobArray {
    /// Each task runs the command with `--task` and its number. It writes `<number>.log` in `logs`,
    /// and at its end `<number>.exit`.
    pub fn submit(
        tasks: &[u32],
        options: &[String],
        logs: &Path,
        command: &[OsString],
    ) -> Result<Self, Failure> {
        let script = logs.join("task.sh");
        let here = std::fs::write(&script, SCRIPT).and_then(|()| std::env::current_dir());
        let here = here.map_err(|error| {
            Failure::io(
                format!("cannot write {}", script.display()),
                &error,
                "check --out",
            )
        })?;
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--job-name=lab", "--nodes=1"]).args(options);
        sbatch.args([
            "--parsable",
            "--output=%a.log",
            &format!("--array={}", ranges(tasks)),
        ]);
        sbatch
            .arg("--chdir")
            .arg(logs)
            .arg(script)
            .arg(here)
            .args(command);
        // An interruption waits for the id, so that it can cancel.
        let mut submitted = submitted();
        let answer = call(&mut sbatch)?;
        let job = Job::from_answer(&answer).ok_or_else(|| {
            Failure::input(
                "sbatch printed no job id, so lab cannot follow the job. Cancel it if it was \
                 submitted, and leave --quiet and --test-only out of --sbatch.",
            )
        })?;
        Ok(Self(submitted.insert(job).clone()))
    }

    pub fn job(&self) -> &Job {
        &self.0
    }

    pub fn queue(&self) -> Result<Queue, Failure> {
        let mut squeue = self.0.command("squeue");
        squeue.args(["--noheader", "--array", "--format=%T", "--jobs"]);
        squeue.arg(self.0.id.to_string());
        let states = match call(&mut squeue) {
            // Slurm forgets a job soon after its end.
            Err(failure) if failure.message.contains("Invalid job id") => String::new(),
            result => result?,
        };
        let mut queue = Queue {
            waiting: 0,
            running: 0,
        };
        for line in states.lines().map(str::trim) {
            if line == "PENDING" {
                queue.waiting += 1;
            } else if !line.is_empty() && !line.starts_with("CLUSTER:") {
                queue.running += 1;
            }
        }
        Ok(queue)
    }
}

impl Job {
    /// Finds `ID` or `ID;CLUSTER` in what `sbatch --parsable` prints. A site may add lines to that.
    fn from_answer(answer: &str) -> Option<Self> {
        answer.lines().rev().find_map(|line| {
            let mut parts = line.trim().split(';');
            Some(Self {
                id: parts.next()?.parse().ok()?,
                cluster: parts.next().map(String::from),
            })
        })
    }

    /// `squeue` or `scancel` for the job's cluster, without the user's default filters, which would
    /// hide tasks.
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let prefix = format!("{}_", program.to_uppercase());
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(prefix.as_bytes()) {
                command.env_remove(name);
            }
        }
        if let Some(cluster) = &self.cluster {
            command.arg(format!("--clusters={cluster}"));
        }
        command
    }
}

/// A job is shown as the arguments that `scancel` needs for it.
impl fmt::Display for Job {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.cluster {
            Some(cluster) => write!(formatter, "{} --clusters={cluster}", self.id),
            None => write!(formatter, "{}", self.id),
        }
    }
}

impl Drop for JobArray {
    fn drop(&mut self) {
        cancel(&mut submitted());
    }
}

/// For a process that is about to exit. No array can be submitted afterwards.
pub fn cancel_for_exit() {
    let mut submitted = submitted();
    cancel(&mut submitted);
    std::mem::forget(submitted);
}

fn cancel(submitted: &mut Option<Job>) {
    if let Some(job) = submitted.take()
        && let Err(failure) = call(
            job.command("scancel")
                .args(["--quiet", &job.id.to_string()]),
        )
    {
        crate::terminal::warn(&format!(
            "run `scancel {job}` yourself: {}",
            failure.message
        ));
    }
}

fn submitted() -> MutexGuard<'static, Option<Job>> {
    SUBMITTED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn call(command: &mut Command) -> Result<String, Failure> {
    let program = command.get_program().display().to_string();
    match lab_process::output(command) {
        Ok(it) if it.status.success() => Ok(String::from_utf8_lossy(&it.stdout).into()),
        Ok(it) => Err(Failure::input(format!(
            "{program} failed: {}\nCheck that Slurm runs, and the options in --sbatch and --shards.",
            String::from_utf8_lossy(&it.stderr).trim()
        ))),
        Err(error) => Err(Failure::io(
            format!("cannot start {program}"),
            &error,
            "run this where Slurm's commands are installed",
        )),
    }
}

/// Such as `0-3,7-7`, from sorted numbers.
fn ranges(tasks: &[u32]) -> String {
    let runs = tasks.chunk_by(|a, b| a + 1 == *b);
    Vec::from_iter(runs.map(|it| format!("{}-{}", it[0], it[it.len() - 1]))).join(",")
}
