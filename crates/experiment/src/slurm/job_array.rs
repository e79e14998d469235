//! Every call of Slurm's commands. There is one job array at a time, which never outlives lab.

use std::ffi::OsString;
use std::fmt;
use std::path::Path;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use lab_model::Progress;
use lab_report::counted;

use crate::failure::Failure;
use crate::host::Reporter;

const SCRIPT: &str = include_str!("task.sh");
/// The first pause between two calls of `squeue`. Pauses grow, to spare a shared controller.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// How many calls of `squeue` in a row may fail before lab gives up.
const MAX_MISSED_ANSWERS: u32 = 10;

/// The job array that may still have tasks, and must be cancelled if lab ends.
static SUBMITTED: Mutex<Option<Job>> = Mutex::new(None);

/// A submitted Slurm job array, which is cancelled when it is dropped.
pub struct JobArray {
    job: Job,
    tasks: usize,
    reporter: &'static dyn Reporter,
}

/// The id of a Slurm job with its cluster, as an id is unique only within one cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Job {
    id: u64,
    /// The cluster's name, which Slurm gives only if an option or environment variable chose one.
    cluster: Option<String>,
}

impl JobArray {
    /// Submits tasks that each run `command` with `--task` and their number. A task writes
    /// `<number>.log` in the folder `logs`, and at its end `<number>.exit`.
    pub fn submit(
        tasks: &[u32],
        options: &[String],
        logs: &Path,
        command: &[OsString],
        reporter: &'static dyn Reporter,
    ) -> Result<Self, Failure> {
        let script = logs.join("task.sh");
        let here = std::fs::write(&script, SCRIPT).and_then(|()| std::env::current_dir());
        let what = format!("cannot write {}", script.display());
        let here = here.map_err(|error| Failure::io(what, &error, "check --out"))?;
        let array = format!("--array={}", ranges(tasks));
        let mut sbatch = Command::new("sbatch");
        sbatch.args(["--job-name=lab", "--nodes=1"]).args(options);
        sbatch.args(["--parsable", "--output=%a.log", &array, "--chdir"]);
        sbatch.args([logs, &script, &here]).args(command);
        // An interruption waits for the id, so that it can cancel.
        let mut submitted = submitted();
        let job = Job::from_answer(&call(&mut sbatch)?).ok_or_else(|| {
            Failure::input(
                "sbatch printed no job id, so lab cannot follow the job. Cancel it if it was \
                 submitted, and leave --quiet and --test-only out of --sbatch.",
            )
        })?;
        tracing::info!("submitted the job {job} with {array}");
        *submitted = Some(job.clone());
        let tasks = tasks.len();
        Ok(Self {
            job,
            tasks,
            reporter,
        })
    }

    /// Waits until every task has ended, and shows each change in the queue.
    pub fn wait(self, progress: &dyn Progress) -> Result<(), Failure> {
        let (mut pause, mut missed, mut shown) = (FIRST_PAUSE, 0, None);
        loop {
            match self.queue() {
                Ok((0, 0)) => return Ok(()),
                Ok(queue @ (waiting, running)) => {
                    missed = 0;
                    if shown.replace(queue) != Some(queue) {
                        let (job, all) = (&self.job, counted(self.tasks, "task"));
                        let ended = self.tasks.saturating_sub(waiting + running);
                        let counts = format!("{waiting} waiting, {running} running, {ended} ended");
                        progress.phase(&format!("job {job}, {all}: {counts}"), None);
                    }
                }
                Err(failure) if missed == MAX_MISSED_ANSWERS => return Err(failure),
                Err(_) => {
                    missed += 1;
                    tracing::debug!("squeue failed, {missed} in a row; it is asked again");
                }
            }
            std::thread::sleep(pause);
            pause = pause.mul_f32(1.1).min(LONGEST_PAUSE);
        }
    }

    /// Asks Slurm how many tasks are waiting, and how many are running.
    fn queue(&self) -> Result<(usize, usize), Failure> {
        let mut squeue = self.job.command("squeue");
        squeue.args(["--noheader", "--array", "--format=%T", "--jobs"]);
        match call(squeue.arg(self.job.id.to_string())) {
            // Slurm forgets a job soon after its end.
            Err(failure) if failure.message.contains("Invalid job id") => Ok((0, 0)),
            states => Ok(count_states(&states?)),
        }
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

    /// Prepares `squeue` or `scancel` for the job's cluster, without the user's default filters,
    /// which would hide tasks.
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
        cancel(&mut submitted(), self.reporter);
    }
}

/// Cancels the running Slurm job, if any, and blocks all later submissions. Call it just before exit.
pub fn cancel_for_exit(reporter: &dyn Reporter) {
    let mut submitted = submitted();
    cancel(&mut submitted, reporter);
    std::mem::forget(submitted);
}

fn cancel(submitted: &mut Option<Job>, reporter: &dyn Reporter) {
    if let Some(job) = submitted.take()
        && let Err(failure) = call(
            job.command("scancel")
                .args(["--quiet", &job.id.to_string()]),
        )
    {
        reporter.warn(&format!(
            "run `scancel {job}` yourself: {}",
            failure.message
        ));
    }
}

fn submitted() -> MutexGuard<'static, Option<Job>> {
    SUBMITTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs one of Slurm's commands, and returns what it prints.
fn call(command: &mut Command) -> Result<String, Failure> {
    let program = command.get_program().display().to_string();
    let output = lab_process::output(command).map_err(|error| {
        let fix = "run this where Slurm's commands are installed";
        Failure::io(format!("cannot start {program}"), &error, fix)
    })?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    Err(Failure::input(format!(
        "{program} failed: {}\nCheck that Slurm runs, and the options in --sbatch and --shards.",
        String::from_utf8_lossy(&output.stderr).trim()
    )))
}

/// Counts the waiting and the running tasks in what `squeue` prints.
fn count_states(states: &str) -> (usize, usize) {
    let (mut waiting, mut running) = (0, 0);
    for line in states.lines().map(str::trim) {
        if line == "PENDING" {
            waiting += 1;
        } else if !line.is_empty() && !line.starts_with("CLUSTER:") {
            running += 1;
        }
    }
    (waiting, running)
}

/// Writes sorted task numbers as ranges for `sbatch --array`, such as `0-3,7-7`.
fn ranges(tasks: &[u32]) -> String {
    let runs = tasks.chunk_by(|a, b| a + 1 == *b);
    Vec::from_iter(runs.map(|run| format!("{}-{}", run[0], run[run.len() - 1]))).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_job_is_found_among_the_lines_that_a_site_adds() {
        let check = |answer| Job::from_answer(answer).map(|job| job.to_string());
        assert_eq!(check("Welcome\n42\n").unwrap(), "42");
        assert_eq!(check("42;east\nBye").unwrap(), "42 --clusters=east");
        assert_eq!(check("Submitted"), None);
    }

    #[test]
    fn every_task_that_is_not_pending_counts_as_running() {
        assert_eq!(
            count_states("CLUSTER: east\nPENDING\n\nRUNNING\nCOMPLETING\n"),
            (1, 2)
        );
    }

    #[test]
    fn neighbouring_tasks_make_one_range() {
        assert_eq!(ranges(&[0, 1, 2, 3, 7]), "0-3,7-7");
    }
}
