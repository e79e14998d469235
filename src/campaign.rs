//! Measures an experiment's subjects as shards on a cluster.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use lab_model::{Coverage, KillMatrix, Progress, Shard};
use lab_producer::{Identity, Subject};
use lab_report::counted;
use lab_store::ShardOutcomes;

use crate::arguments::Run;
use crate::failure::{Exit, Failure};
use crate::laboratory::{Laboratory, MeasuredShard, provenance, with_producer};
use crate::shards::{self, Found};
use crate::slurm::{JobArray, Queue};
use crate::terminal::Bar;

const DEFAULT_SHARDS: u32 = 4;
/// How often a task is submitted before we give up.
const ATTEMPTS: u32 = 3;
/// The queue is asked ever less often, to spare a controller that many share.
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);
/// A controller may be away for this many questions in a row.
const MISSED_ANSWERS: u32 = 10;
/// How many lines of a failed task's log are shown.
const LOG_LINES: usize = 20;

/// Task `n` is shard `n % shards` of subject `n / shards`.
pub struct Campaign<'a> {
    pub laboratory: &'a Laboratory,
    pub subjects: &'a [Subject],
    pub arguments: &'a Run,
}

impl Campaign<'_> {
    /// Stores the measurement of each subject that has none that is up to date.
    /// Each task gets `cores`, if given.
    pub fn measure(&self, cores: Option<usize>) -> Result<(), Failure> {
        let identify = |it: &Subject| with_producer(it, &[], |producer| Ok(producer.identify()?));
        let identities: Vec<Identity> = self
            .subjects
            .iter()
            .map(identify)
            .collect::<Result<_, _>>()?;
        for (subject, identity) in self.subjects.iter().zip(&identities) {
            self.set_aside_stale(subject, identity)?;
        }
        let is_open = |task: &u32| self.is_open(*task, &identities);
        let mut open: Vec<u32> = (0..self.subjects.len() as u32 * self.shards())
            .filter(is_open)
            .collect();
        let store = &self.laboratory.store;
        let mut logs = store.draft_folder(&self.subjects[0].name)?;
        let cores = cores.map(|it| format!("--cpus-per-task={it}"));
        let options: Vec<String> = cores
            .into_iter()
            .chain(self.arguments.sbatch.clone())
            .collect();
        let bar = Bar::new("slurm");
        for attempt in 1.. {
            let Some(&first) = open.first() else {
                break;
            };
            if attempt > ATTEMPTS {
                logs.disable_cleanup(true);
                return Err(self.failure(first, logs.path()));
            } else if attempt > 1 {
                let names: Vec<String> = open.iter().map(|&it| self.name(it)).collect();
                bar.remark(&format!(
                    "submitting again what failed: {}",
                    names.join(", ")
                ));
            }
            wait(
                &JobArray::submit(&open, &options, logs.path(), &self.command()?)?,
                open.len(),
                &bar,
            )?;
            open.retain(is_open);
        }
        self.subjects
            .iter()
            .zip(identities)
            .try_for_each(|(it, identity)| self.merge(it, identity))
    }

    pub fn run_task(&self, task: u32) -> Result<MeasuredShard, Failure> {
        let subject = self.subjects.get((task / self.shards()) as usize);
        let subject =
            subject.ok_or_else(|| Failure::input("the experiment has changed; run it again"))?;
        self.laboratory.measure_shard(subject, self.place(task).1)
    }

    /// After this, whatever the store holds of the subject is up to date, or comes from our tasks.
    /// Their inputs cannot be checked here, as a node has another environment.
    fn set_aside_stale(&self, subject: &Subject, identity: &Identity) -> Result<(), Failure> {
        let (name, laboratory) = (&subject.name, self.laboratory);
        let states = provenance(name, identity, &laboratory.states);
        laboratory.set_aside_if_stale::<Coverage>(subject, &states)?;
        let outcomes = provenance(name, identity, &laboratory.outcomes);
        laboratory.set_aside_if_stale::<KillMatrix>(subject, &outcomes)?;
        for shard in Shard::all(self.shards()) {
            let key = provenance(name, identity, &laboratory.of_shard(shard));
            laboratory.set_aside_if_stale::<ShardOutcomes>(subject, &key)?;
        }
        Ok(())
    }

    fn is_open(&self, task: u32, identities: &[Identity]) -> bool {
        let ((index, shard), laboratory) = (self.place(task), self.laboratory);
        let (name, identity, store) = (
            &self.subjects[index].name,
            &identities[index],
            &laboratory.store,
        );
        let has_states = store.holds::<Coverage>(&provenance(name, identity, &laboratory.states));
        let has_outcomes =
            store.holds::<KillMatrix>(&provenance(name, identity, &laboratory.outcomes))
                || store.holds::<ShardOutcomes>(&provenance(
                    name,
                    identity,
                    &laboratory.of_shard(shard),
                ));
        !has_outcomes || shard.index() == 0 && !has_states
    }

    fn merge(&self, subject: &Subject, identity: Identity) -> Result<(), Failure> {
        let (name, store) = (&subject.name, &self.laboratory.store);
        let found = |shard| Found {
            root: self.arguments.out.clone(),
            identity: identity.clone(),
            settings: self.laboratory.of_shard(shard),
        };
        let mut found: Vec<Found> = Shard::all(self.shards()).map(found).collect();
        let states = provenance(name, &identity, &self.laboratory.states);
        let outcomes = provenance(name, &identity, &self.laboratory.outcomes);
        if !store.holds::<KillMatrix>(&outcomes) {
            shards::join(name, &mut found)?.save(store)?;
        }
        self.laboratory.mark_just_stored::<Coverage>(&states);
        self.laboratory.mark_just_stored::<KillMatrix>(&outcomes);
        found
            .iter()
            .for_each(|it| store.discard_shard(&it.key(name)));
        Ok(())
    }

    fn command(&self) -> Result<Vec<OsString>, Failure> {
        let Run {
            experiment,
            out,
            offline,
            shortcuts,
            ..
        } = self.arguments;
        let program = std::env::current_exe().map_err(|error| {
            Failure::io(
                "cannot find lab's own binary",
                &error,
                "check that /proc is mounted",
            )
        })?;
        let mut command: Vec<OsString> = vec![program.into(), "run".into()];
        command.extend([
            experiment.into(),
            "--out".into(),
            Path::new(".").join(out).into(),
        ]);
        command.push(format!("--shards={}", self.shards()).into());
        command.extend(offline.then(|| "--offline".into()));
        command.extend(
            shortcuts
                .names
                .iter()
                .map(|it| format!("--no-shortcut={it}").into()),
        );
        Ok(command)
    }

    fn failure(&self, task: u32, logs: &Path) -> Failure {
        let read = |kind| std::fs::read(logs.join(format!("{task}.{kind}"))).unwrap_or_default();
        let (log, code) = (read("log"), read("exit"));
        let log = String::from_utf8_lossy(&log);
        let lines: Vec<&str> = log.lines().collect();
        let (exit, fix) = match code.trim_ascii() {
            b"0" => (
                Exit::Input,
                "It stored another measurement: give the nodes this machine's toolchain, and do not edit the subject meanwhile.",
            ),
            b"3" => (
                Exit::Subject,
                "Remove that cause, and run the command again.",
            ),
            _ if lines.is_empty() => (
                Exit::Input,
                "Check that the nodes share this folder, --out and the lab binary.",
            ),
            _ => (
                Exit::Input,
                "Remove that cause, or ask for more time or memory with --sbatch.",
            ),
        };
        let message = format!(
            "{} failed {ATTEMPTS} times. Its log in {} ends with:\n{}\n{fix} Finished shards are kept.",
            self.name(task),
            logs.display(),
            lines[lines.len().saturating_sub(LOG_LINES)..].join("\n"),
        );
        Failure { exit, message }
    }

    fn name(&self, task: u32) -> String {
        let (index, shard) = self.place(task);
        format!("shard {shard} of {}", self.subjects[index].name)
    }

    fn place(&self, task: u32) -> (usize, Shard) {
        let shard = Shard::all(self.shards()).nth((task % self.shards()) as usize);
        (
            (task / self.shards()) as usize,
            shard.expect("it is below the count"),
        )
    }

    fn shards(&self) -> u32 {
        self.arguments.shards.unwrap_or(DEFAULT_SHARDS)
    }
}

fn wait(array: &JobArray, tasks: usize, bar: &Bar) -> Result<(), Failure> {
    let (mut pause, mut missed, mut shown) = (FIRST_PAUSE, 0, None);
    loop {
        match array.queue() {
            Ok(Queue {
                waiting: 0,
                running: 0,
            }) => return Ok(()),
            Ok(queue @ Queue { waiting, running }) => {
                missed = 0;
                if shown.replace(queue) != Some(queue) {
                    let (job, all) = (array.job(), counted(tasks, "task"));
                    let ended = tasks.saturating_sub(waiting + running);
                    bar.phase(
                        &format!(
                            "job {job}, {all}: {waiting} waiting, {running} running, {ended} ended"
                        ),
                        None,
                    );
                }
            }
            Err(failure) if missed == MISSED_ANSWERS => return Err(failure),
            Err(_) => missed += 1,
        }
        std::thread::sleep(pause);
        pause = pause.mul_f32(1.1).min(LONGEST_PAUSE);
    }
}
