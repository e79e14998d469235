//! Cuts subjects into Slurm tasks, submits again what fails, and merges the shards.

use std::ffi::OsString;
use std::path::Path;

use lab_model::{Coverage, KillMatrix, Shard};
use lab_producer::{Identity, Subject};
use lab_store::{Key, ShardOutcomes};

use super::job_array::JobArray;
use crate::failure::{Failure, FailureKind};
use crate::measure::shards::{self, FoundShard};
use crate::measure::{MeasuredShard, Measurer, key_of};

/// How often a task is submitted before lab gives up.
const ATTEMPTS: u32 = 3;
/// How many lines of a failed task's log are shown.
const LOG_LINES: usize = 20;

/// The measuring of subjects as a Slurm job array. Task `n` is shard `n % shards` of subject
/// `n / shards`.
pub struct ClusterRun<'a> {
    /// Measures a task's shard, and holds the store that all nodes share.
    pub measurer: &'a Measurer<'a>,
    /// The subjects to measure, in the same order on every node.
    pub subjects: &'a [Subject],
    /// Into how many Slurm tasks each subject's kill matrix is split.
    pub shards: u32,
    /// The output folder, in which the tasks store their shards.
    pub out: &'a Path,
}

/// The keys under which one subject's program states, kill matrix and shards are stored.
struct SubjectKeys {
    identity: Identity,
    states: Key,
    outcomes: Key,
    shards: Vec<Key>,
}

impl ClusterRun<'_> {
    /// Has the cluster measure each subject that has no stored measurement which is up to date.
    /// `options` go to `sbatch`, and each task runs `command`, which must call [`Self::run_task`].
    pub fn measure(&self, options: &[String], command: &[OsString]) -> Result<(), Failure> {
        let keys = self.subjects.iter().map(|subject| self.keys(subject));
        let keys: Vec<SubjectKeys> = keys.collect::<Result<_, _>>()?;
        for (subject, keys) in self.subjects.iter().zip(&keys) {
            self.set_aside_stale(subject, keys)?;
        }
        let is_unfinished = |task: &u32| self.is_unfinished(*task, &keys);
        let all = 0..self.subjects.len() as u32 * self.shards;
        let mut tasks = Vec::from_iter(all.filter(is_unfinished));
        let mut logs = self
            .measurer
            .reuse
            .store
            .draft_folder(&self.subjects[0].name)?;
        let reporter = self.measurer.host.reporter;
        let progress = reporter.progress("slurm");
        let mut attempts = 0;
        while let Some(&first) = tasks.first() {
            if attempts == ATTEMPTS {
                logs.disable_cleanup(true);
                return Err(self.failure(first, logs.path()));
            } else if attempts > 0 {
                let names = Vec::from_iter(tasks.iter().map(|&task| self.name(task))).join(", ");
                progress.remark(&format!("submitting again what failed: {names}"));
            }
            JobArray::submit(&tasks, options, logs.path(), command, reporter)?.wait(&*progress)?;
            tasks.retain(is_unfinished);
            attempts += 1;
        }
        for (subject, keys) in self.subjects.iter().zip(&keys) {
            self.merge(&subject.name, keys)?;
        }
        Ok(())
    }

    /// Measures and stores the shard of one task. This runs on a node of the cluster.
    pub fn run_task(&self, task: u32) -> Result<MeasuredShard, Failure> {
        let (index, shard) = self.subject_and_shard(task);
        let changed = || Failure::input("the experiment has changed; run it again");
        self.measurer
            .measure_shard(self.subjects.get(index).ok_or_else(changed)?, shard)
    }

    fn keys(&self, subject: &Subject) -> Result<SubjectKeys, Failure> {
        let (name, measurer) = (&subject.name, self.measurer);
        let identity = measurer.with_subject(subject, |subject| Ok(subject.identity))?;
        let key = |shard| key_of(name, &identity, &measurer.shard_settings(shard));
        Ok(SubjectKeys {
            states: key_of(name, &identity, &measurer.states),
            outcomes: key_of(name, &identity, &measurer.outcomes),
            shards: Shard::all(self.shards).map(key).collect(),
            identity,
        })
    }

    /// Moves aside a subject's stale results, so that any found later is up to date or from a task.
    /// A task's inputs cannot be checked here, as its node has other environment variables.
    fn set_aside_stale(&self, subject: &Subject, keys: &SubjectKeys) -> Result<(), Failure> {
        let reuse = &self.measurer.reuse;
        reuse.set_aside_if_stale::<Coverage>(subject, &keys.states)?;
        reuse.set_aside_if_stale::<KillMatrix>(subject, &keys.outcomes)?;
        for key in &keys.shards {
            reuse.set_aside_if_stale::<ShardOutcomes>(subject, key)?;
        }
        Ok(())
    }

    /// Tells whether the store lacks something that this task would measure.
    fn is_unfinished(&self, task: u32, keys: &[SubjectKeys]) -> bool {
        let (index, shard) = self.subject_and_shard(task);
        let (keys, store) = (&keys[index], &self.measurer.reuse.store);
        let has_outcomes = store.holds::<KillMatrix>(&keys.outcomes)
            || store.holds::<ShardOutcomes>(&keys.shards[shard.index() as usize]);
        !has_outcomes || shard.index() == 0 && !store.holds::<Coverage>(&keys.states)
    }

    /// Joins a subject's shards into a stored measurement, and deletes them.
    fn merge(&self, name: &str, keys: &SubjectKeys) -> Result<(), Failure> {
        let reuse = &self.measurer.reuse;
        if !reuse.store.holds::<KillMatrix>(&keys.outcomes) {
            let found = |shard| FoundShard {
                root: self.out.into(),
                identity: keys.identity.clone(),
                settings: self.measurer.shard_settings(shard),
            };
            let mut found = Vec::from_iter(Shard::all(self.shards).map(found));
            shards::join(self.measurer.host, name, &mut found)?.save(&reuse.store)?;
        }
        reuse.mark_just_stored::<Coverage>(&keys.states);
        reuse.mark_just_stored::<KillMatrix>(&keys.outcomes);
        for key in &keys.shards {
            reuse.store.discard_shard(key);
        }
        Ok(())
    }

    /// Explains why a task keeps failing, from its log and its exit code.
    fn failure(&self, task: u32, logs: &Path) -> Failure {
        let read = |kind| std::fs::read(logs.join(format!("{task}.{kind}"))).unwrap_or_default();
        let (log, code) = (read("log"), read("exit"));
        let (log, code) = (String::from_utf8_lossy(&log), code.trim_ascii());
        let lines: Vec<&str> = log.lines().collect();
        let fix = match code {
            b"0" => {
                "It stored another measurement: give the nodes this machine's toolchain, and do not edit the subject meanwhile."
            }
            b"3" => "Remove that cause, and run the command again.",
            _ if lines.is_empty() => {
                "Check that the nodes share this folder, --out and the lab binary."
            }
            _ => "Remove that cause, or ask for more time or memory with --sbatch.",
        };
        let message = format!(
            "{} failed {ATTEMPTS} times. Its log in {} ends with:\n{}\n{fix} Finished shards are kept.",
            self.name(task),
            logs.display(),
            lines[lines.len().saturating_sub(LOG_LINES)..].join("\n"),
        );
        let kind = if code == b"3" {
            FailureKind::Subject
        } else {
            FailureKind::Input
        };
        Failure { kind, message }
    }

    fn name(&self, task: u32) -> String {
        let (index, shard) = self.subject_and_shard(task);
        format!("shard {shard} of {}", self.subjects[index].name)
    }

    /// Returns the index of a task's subject, and its shard.
    fn subject_and_shard(&self, task: u32) -> (usize, Shard) {
        let shard = Shard::all(self.shards).nth((task % self.shards) as usize);
        (
            (task / self.shards) as usize,
            shard.expect("it is below the count"),
        )
    }
}
