//! Starts the engine in a sandbox. Each run that is under way has a copy of the folder to itself,
//! so a test that loads a file by its name gets the mutant.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, RawFd};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use lab_model::{Inputs, Outcome};
use lab_process::{Activity, KERNEL_FOLDERS, Policy, Program, Sandbox};
use lab_producer::inputs::{self, Reads};
use lab_producer::isolation::{Code, Isolation, Monitor, Permissions, TimeLimit};
use lab_producer::{Error, Selection, files};

use super::output::{self, Ending};
use super::{driver, engine};
use crate::project::base::RuleBase;
use crate::project::folder::without_gz;
use crate::syntax::source::{Edit, Source};

/// How much a run may print, or write to one file, unless it is traced.
pub const MAX_OUTPUT_MEGABYTES: u64 = 32;
const STDIN: RawFd = 0;

/// Runs the engine on copies of one rule base.
pub struct Runner<'a> {
    pub isolation: Isolation,
    /// A text that lab's own commands print around their notes. It is a hash of the sources, so no
    /// source holds it.
    pub marker: String,
    base: &'a RuleBase,
    scratch: &'a Path,
    /// What the engine gets for each unchanged source, by its name.
    sources: BTreeMap<&'a str, Vec<u8>>,
    copies: AtomicUsize,
    /// The numbers of the copies that no run uses.
    idle: Mutex<Vec<usize>>,
    reads: Mutex<Reads>,
}

/// One run of the engine.
pub struct Job<'a> {
    /// The name and the content of the driver, and of each file that differs from the subject's.
    files: BTreeMap<&'a str, Vec<u8>>,
    pub input: &'a [u8],
    pub limit: TimeLimit,
    pub code: Code,
    pub max_megabytes: u64,
    /// Tells from the output so far whether the rest is of no interest.
    pub is_decided: Option<&'a dyn Fn(&str) -> bool>,
}

/// What came of a [`Job`].
pub struct Run {
    pub output: String,
    pub ending: Ending,
    pub time: Duration,
    /// Whether the run printed as much as it may.
    pub has_overflowed: bool,
    /// What the sandbox denied the run, in words.
    pub denial: Option<String>,
    /// Whether the run opened a file of the program where the user keeps it, and not in the copy.
    pub has_left_copy: bool,
}

impl<'a> Job<'a> {
    /// A run of a driver on the unchanged code, with no input.
    pub fn new(driver: &'a Source, limit: TimeLimit) -> Self {
        Self {
            files: [(driver::NAME, driver.encode(&driver.text))].into(),
            input: &[],
            limit,
            code: Code::Unchanged,
            max_megabytes: MAX_OUTPUT_MEGABYTES,
            is_decided: None,
        }
    }

    /// Gives the engine this text in place of a source's own.
    pub fn replace(&mut self, source: &'a Source, text: &str) {
        self.files.insert(&source.name, source.encode(text));
    }

    /// Gives the engine a source with these edits.
    pub fn edit(&mut self, source: &'a Source, edits: Vec<Edit>) {
        if !edits.is_empty() {
            self.replace(source, &source.edited(edits));
        }
    }
}

impl<'a> Runner<'a> {
    /// Prepares to run a rule base. `scratch` is its folder in the cache.
    pub fn new(
        base: &'a RuleBase,
        scratch: &'a Path,
        selection: &Selection,
    ) -> Result<Self, Error> {
        let copies = scratch.join("copies");
        files::remove(&copies)?;
        files::create_folder(&copies)?;
        let isolation = Isolation::new(scratch, &[copies], selection)?;
        let facts = base.tests.iter().flat_map(|test| &test.facts);
        let (mut sources, mut hasher) = (BTreeMap::new(), blake3::Hasher::new());
        for source in base.all_sources().chain(facts) {
            hasher.update(source.text.as_bytes());
            sources.insert(&*source.name, source.encode(&source.text));
        }
        let unseen = "this system cannot show what tests read";
        let reads = Reads {
            unknown: (!isolation.sees_all_reads()).then(|| unseen.into()),
            ..Reads::default()
        };
        Ok(Self {
            marker: format!("<{}>", &hasher.finalize().to_hex()[..12]),
            copies: AtomicUsize::new(0),
            idle: Mutex::default(),
            reads: Mutex::new(reads),
            isolation,
            base,
            scratch,
            sources,
        })
    }

    /// Fails if this system cannot keep a mutant from doing harm.
    pub fn check_confinement(&self) -> Result<(), Error> {
        if self.isolation.sees_runs() || self.isolation.can_allow_writes() {
            return Ok(());
        }
        Err(self.isolation.cannot_confine("a rule can call `system`"))
    }

    /// The fingerprints of what the runs so far have read outside the subject.
    pub fn inputs(&self) -> Inputs {
        inputs::record(&lock(&self.reads))
    }

    /// Runs a job, and widens the `permissions` of its test by what it needed.
    pub fn run(&self, job: &Job, permissions: &mut Permissions) -> Result<Run, Error> {
        let idle = lock(&self.idle).pop();
        let copy = idle.unwrap_or_else(|| self.copies.fetch_add(1, Relaxed));
        let mut is_made = idle.is_some();
        // The files change only in the run's turn, as a run that is alone may back up all copies.
        let ran = self.isolation.run(permissions, job.code, |policy| {
            let is_new = !std::mem::replace(&mut is_made, true);
            self.prepare(copy, is_new, job).map_err(io::Error::other)?;
            let ran = self.start(copy, job, policy)?;
            self.restore(copy, job).map_err(io::Error::other)?;
            Ok(ran)
        });
        let (mut run, activity) = ran.map_err(|cause| match cause.downcast::<Error>() {
            Ok(error) => error,
            Err(cause) => Error::start(engine::PROGRAM, cause),
        })?;
        lock(&self.idle).push(copy);
        if activity.wrote {
            self.isolation.check_free_space()?;
        }
        self.note_reads(&activity);
        let originals = self.base.program.iter();
        let mut originals = originals.map(|source| &self.base.folder.files[&source.name]);
        run.has_left_copy = originals.any(|path| activity.opened.contains(path));
        if let Some(refusal) = activity.refusals.first() {
            run.ending = Ending::Cut(Outcome::Unmeasured);
            run.denial = Some(self.isolation.explain(refusal));
        }
        Ok(run)
    }

    /// The folder in which the engine runs, and its temporary folder.
    fn folders(&self, copy: usize) -> (PathBuf, PathBuf) {
        let root = self.scratch.join(format!("copies/{copy}/subject"));
        (root, self.isolation.temporary.join(copy.to_string()))
    }

    fn prepare(&self, copy: usize, is_new: bool, job: &Job) -> Result<(), Error> {
        let (root, temporary) = self.folders(copy);
        for (name, path) in self.base.folder.files.iter().filter(|_| is_new) {
            let original = path.to_string_lossy();
            let is_packed = without_gz(&original) != original && without_gz(name) == name;
            match self.sources.get(&**name) {
                Some(content) => files::write(&root.join(name), content)?,
                None if is_packed => files::write(&root.join(name), self.base.folder.bytes(name)?)?,
                None => files::copy(path, &root.join(name))?,
            }
        }
        for (name, content) in &job.files {
            files::write(&root.join(name), content)?;
        }
        files::remove(&temporary)?;
        files::create_folder(&temporary)
    }

    fn restore(&self, copy: usize, job: &Job) -> Result<(), Error> {
        let (root, _) = self.folders(copy);
        for name in job.files.keys() {
            if let Some(content) = self.sources.get(name) {
                files::write(&root.join(name), content)?;
            }
        }
        Ok(())
    }

    fn start(&self, copy: usize, job: &Job, mut policy: Policy) -> io::Result<(Run, Activity)> {
        let (root, temporary) = self.folders(copy);
        let mut command = Command::new(engine::PROGRAM);
        command.args(["-f2", driver::NAME]).current_dir(&root);
        command.env("PWD", &root).env("TMPDIR", temporary);
        policy.file_bytes = job.max_megabytes << 20;
        let [stdin, stdout] = [lab_process::anonymous_file(), lab_process::anonymous_file()];
        let (stdin, stdout, stderr) = (stdin?, stdout?, File::create("/dev/null")?);
        stdin.write_all_at(job.input, 0)?;
        let (program, descriptors) = (Program::inheriting(&command), [(stdin.as_fd(), STDIN)]);
        let (started, mut monitor) = (Instant::now(), Monitor::new(job.limit, 1));
        let mut sandbox = Sandbox::spawn(program, &policy, [&stdout, &stderr], &descriptors)?;
        let ending = loop {
            if let Some(status) = sandbox.wait_at_most(monitor.pause())? {
                let code = status.code();
                break code.map_or(Ending::Cut(Outcome::Crashed), Ending::Exited);
            } else if let Some(outcome) = monitor.check(&mut sandbox, 0)? {
                break Ending::Cut(outcome);
            }
            let so_far = || lab_process::contents(&stdout).map(output::decode);
            let is_decided = job.is_decided;
            let is_decided = is_decided.is_some_and(|tell| so_far().is_ok_and(|text| tell(&text)));
            if is_decided || stdout.metadata()?.len() >= policy.file_bytes {
                break Ending::Cut(Outcome::Timeout);
            }
        };
        let (time, activity) = (started.elapsed(), sandbox.finish()?);
        let printed = lab_process::contents(&stdout)?;
        let run = Run {
            has_overflowed: printed.len() as u64 >= policy.file_bytes,
            output: output::decode(printed),
            denial: None,
            has_left_copy: false,
            ending,
            time,
        };
        Ok((run, activity))
    }

    fn note_reads(&self, activity: &Activity) {
        let is_outside = |path: &&PathBuf| {
            let mut kernel = KERNEL_FOLDERS.iter();
            !path.starts_with(self.scratch) && !kernel.any(|folder| path.starts_with(folder))
        };
        // The search of the path for the engine shows as a start of other programs.
        let mut programs = activity.programs.iter();
        let starts_others = programs.any(|path| !path.ends_with(engine::PROGRAM));
        lock(&self.reads).merge(Reads {
            contents: activity.opened.iter().filter(is_outside).cloned().collect(),
            whole_environment: starts_others,
            unknown: activity
                .communicated
                .then(|| "a test uses the network".into()),
            ..Reads::default()
        });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
