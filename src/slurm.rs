//! Every call of Slurm: one job array at a time, which never outlives its owner.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::failure::Failure;

const SCRIPT: &str = include_str!("task.sh");

/// The id of the array that may still have tasks.
static SUBMITTED: Mutex<Option<String>> = Mutex::new(None);

/// It is cancelled when it is dropped.
pub struct JobArray(String);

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
            Failure::input(format!(
                "cannot write {}: {error}; check --out",
                script.display()
            ))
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
        let id = answer.trim().split(';').next().unwrap_or_default();
        Ok(Self(submitted.insert(id.into()).clone()))
    }

    pub fn id(&self) -> &str {
        &self.0
    }

    pub fn queue(&self) -> Result<Queue, Failure> {
        let mut squeue = Command::new("squeue");
        squeue.args(["--noheader", "--array", "--format=%T", "--jobs", &self.0]);
        // The user's defaults would hide tasks.
        for filter in ["ACCOUNT", "NAMES", "PARTITION", "QOS", "STATES", "USERS"] {
            squeue.env_remove(format!("SQUEUE_{filter}"));
        }
        let states = match call(&mut squeue) {
            // Slurm forgets a job soon after its end.
            Err(failure) if failure.message.contains("Invalid job id") => String::new(),
            result => result?,
        };
        let waiting = states.lines().filter(|it| *it == "PENDING").count();
        Ok(Queue {
            waiting,
            running: states.lines().count() - waiting,
        })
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

fn cancel(submitted: &mut Option<String>) {
    if let Some(id) = submitted.take()
        && let Err(failure) = call(Command::new("scancel").args(["--quiet", &id]))
    {
        crate::terminal::warn(&format!("run `scancel {id}` yourself: {}", failure.message));
    }
}

fn submitted() -> MutexGuard<'static, Option<String>> {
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
        Err(error) => Err(Failure::input(format!(
            "cannot start {program}: {error}; run this where Slurm's commands are installed"
        ))),
    }
}

/// Such as `0-3,7-7`, from sorted numbers.
fn ranges(tasks: &[u32]) -> String {
    let runs = tasks.chunk_by(|a, b| a + 1 == *b);
    Vec::from_iter(runs.map(|it| format!("{}-{}", it[0], it[it.len() - 1]))).join(",")
}
