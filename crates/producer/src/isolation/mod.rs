//! Gives each run of a test the same clean start, and keeps it from harming anything or anyone.
//!
//! A run first gets the least: its temporary folder. Whatever else it tries is refused and
//! reported. If that can be allowed without harm, it is, and the run starts again. A run that shares
//! anything with others runs alone, so no test ever sees a neighbour.

mod draws;
mod limits;
mod links;
mod needs;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};

use lab_process::{Activity, Policy, Refusal, Tier};

pub use draws::{Draws, Fitness, confirm_kill, try_unchanged};
pub use limits::{Clock, GLANCE, Watch, step_budget};
pub use links::LinkedCopy;
pub use needs::Needs;

use crate::{Error, Selection, files};

/// With less room than this, the disk counts as full.
const LEAST_FREE_BYTES: u64 = 1 << 20;
/// Cargo takes these locks and keeps this record if it can, and works without them.
const CARGO_BOOKKEEPING: [&str; 6] = [
    ".package-cache",
    ".package-cache-mutate",
    ".global-cache",
    ".global-cache-journal",
    ".global-cache-shm",
    ".global-cache-wal",
];

/// The best tier of this machine, and why no better one works.
static BEST_TIER: OnceLock<(Tier, Vec<String>)> = OnceLock::new();

/// What a run executes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Code {
    /// What the user's own test command runs too. It may write anywhere, and that is undone.
    Unchanged,
    /// Code that we have changed, or call in a way of our own. It is confined.
    Mutated,
}

/// The rules for all runs on one copy of a subject.
pub struct Isolation {
    /// The folder below which each test has its temporary one. Who runs a test must clear that.
    pub temporary: PathBuf,
    /// Build folders in which a cargo that an unchanged test starts keeps its work for later runs.
    pub nested_targets: Vec<PathBuf>,
    /// Set if the copy holds links in the place of files.
    pub linked_copy: Option<Arc<dyn LinkedCopy>>,
    tier: Tier,
    work: PathBuf,
    /// The folders of the copy and of its build.
    own: Vec<PathBuf>,
    allowed: Vec<PathBuf>,
    cargo_home: Option<PathBuf>,
    is_unconfined: bool,
    is_serial: bool,
    /// Runs share it, and one that must be alone takes it for itself.
    gate: RwLock<()>,
    restorations: AtomicU64,
}

impl Isolation {
    /// `scratch` is the subject's folder in the cache, and `own` are those in it that tests may write.
    pub fn new(scratch: &Path, own: &[PathBuf], selection: &Selection) -> Result<Self, Error> {
        let [temporary, work] = ["tmp", "sandboxes"].map(|name| scratch.join(name));
        for folder in [&temporary, &work] {
            files::remove(folder)?;
            files::create_folder(folder)?;
        }
        let cargo_home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let cargo_home = cargo_home.or_else(|| Some(std::env::home_dir()?.join(".cargo")));
        let allowed = selection.allow_write.iter();
        Ok(Self {
            tier: best_tier(&work)?,
            own: own.into(),
            allowed: allowed
                .map(|path| allowed_path(path))
                .collect::<Result<_, _>>()?,
            cargo_home: cargo_home.and_then(|home| home.canonicalize().ok()),
            nested_targets: Vec::new(),
            linked_copy: None,
            is_unconfined: selection.unconfined,
            is_serial: selection.serial,
            gate: RwLock::new(()),
            restorations: AtomicU64::new(0),
            temporary,
            work,
        })
    }

    /// What a result records of how its mutants were confined.
    pub fn name(&self) -> &'static str {
        if self.is_unconfined {
            "unconfined"
        } else {
            self.tier.name()
        }
    }

    /// Whether it is known what a run reads and writes.
    pub fn sees_runs(&self) -> bool {
        self.tier != Tier::None
    }

    /// Whether mutated code can be allowed to write anything at all.
    pub fn can_allow_writes(&self) -> bool {
        self.is_unconfined || matches!(self.tier, Tier::Overlays | Tier::Landlock)
    }

    /// The error for tests that do more than compute, where [`Self::can_allow_writes`] is false.
    pub fn cannot_confine(&self, what_needs_it: &str) -> Error {
        let reasons = BEST_TIER.get().map(|(_, reasons)| reasons.join("; "));
        Error::Unusable(format!(
            "{what_needs_it}, and this system has no way to keep a mutant from harming your files \
             ({}).\nRun lab where user namespaces or Landlock work, or pass --unconfined on a \
             machine that you can afford to lose.",
            reasons.unwrap_or_default()
        ))
    }

    /// Has runs take turns from now on.
    pub fn make_serial(&mut self) {
        self.is_serial = true;
    }

    /// How often real files were put back. A process from before may have lost its working folder.
    pub fn restorations(&self) -> u64 {
        self.restorations.load(Relaxed)
    }

    /// Calls `run` until it has had all that it can be allowed, and adds that to `needs`. A refusal
    /// that is left in the activity is final, and the run then says nothing.
    pub fn run<T>(
        &self,
        needs: &mut Needs,
        code: Code,
        mut run: impl FnMut(Policy) -> io::Result<(T, Activity)>,
    ) -> io::Result<(T, Activity)> {
        loop {
            let policy = self.policy(needs, code);
            let restores = !policy.restored.is_empty();
            let is_alone = restores || policy.shares || policy.kept.len() > 1 || needs.is_alone;
            let (ran, links) = self.in_turn(is_alone || !self.sees_runs(), || {
                let policy = self.with_links(policy, needs.is_build);
                let links = policy.links.clone();
                let ran = run(policy);
                self.restorations.fetch_add(restores.into(), Relaxed);
                (ran, links)
            });
            let (result, activity) = ran?;
            if self.replace_links(&links, &activity)? {
                continue;
            }
            if !self.widen(needs, code, &activity) {
                return Ok((result, activity));
            }
        }
    }

    /// For runs that make no system call.
    pub fn run_sealed<T>(&self, run: impl FnOnce(Policy) -> T) -> T {
        let policy = self.policy(&Needs::default(), Code::Mutated);
        self.in_turn(false, || run(self.with_links(policy, false)))
    }

    /// Why a run with this refusal was not measured, and how to allow it.
    pub fn explain(&self, refusal: &Refusal) -> String {
        match refusal {
            Refusal::Write(_) if !self.can_allow_writes() => {
                "a write cannot be confined here; --unconfined allows it".into()
            }
            Refusal::Write(path) => {
                let folder = path.parent().unwrap_or(path).display().to_string();
                let quoted = shlex::try_quote(&folder).unwrap_or_default();
                format!("a write in {folder} was denied; --allow-write {quoted} allows it")
            }
            Refusal::Link(path) => {
                format!("{} is a link that lab could not replace", path.display())
            }
            Refusal::Signal => {
                "a signal to another process was denied; --unconfined allows it".into()
            }
            Refusal::Sharing | Refusal::Socket(_) => {
                "use of the network cannot be confined here; --unconfined allows it".into()
            }
        }
    }

    /// Fails if the disk is full. A test that fails then says nothing about the code.
    pub fn check_free_space(&self) -> Result<(), Error> {
        self.check_space_for(LEAST_FREE_BYTES)
    }

    /// Fails unless so many bytes are free.
    pub fn check_space_for(&self, bytes: u64) -> Result<(), Error> {
        match lab_process::free_bytes(&self.temporary) {
            Ok(free) if free < bytes => Err(self.disk_is_full()),
            _ => Ok(()),
        }
    }

    /// The error for a run that found no space.
    pub fn disk_is_full(&self) -> Error {
        Error::Input(format!(
            "the disk is full: a test has no space left below {}. Free some, or set LAB_CACHE to \
             another disk; the same command then goes on from the finished pairs",
            self.temporary.display()
        ))
    }

    fn in_turn<T>(&self, is_alone: bool, run: impl FnOnce() -> T) -> T {
        if is_alone || self.is_serial {
            let _alone = self.gate.write();
            run()
        } else {
            let _shared = self.gate.read();
            run()
        }
    }

    fn policy(&self, needs: &Needs, code: Code) -> Policy {
        let mut policy = Policy::strict(self.tier, &self.work);
        policy.traces_reads = true;
        if let Some(home) = &self.cargo_home {
            policy.dispensable = CARGO_BOOKKEEPING.map(|name| home.join(name)).into();
        }
        if code == Code::Mutated && !self.can_allow_writes() {
            return policy;
        }
        policy.kept.push(self.temporary.clone());
        policy.shares = needs.shares;
        if needs.is_build {
            policy.kept.extend(self.own.iter().cloned());
            policy.traces_reads = false;
        }
        if needs.starts_cargo && code == Code::Unchanged {
            policy.kept.extend(self.nested_targets.iter().cloned());
            policy.kept.extend(self.cargo_home.clone());
        }
        if needs.is_free && (code == Code::Unchanged || self.is_unconfined) && self.sees_runs() {
            policy.tier = Tier::Seccomp;
            policy.restored.push("/".into());
            policy.signals = true;
        } else {
            policy.overlaid.extend(needs.overlaid.iter().cloned());
            policy.sockets.extend(needs.sockets.iter().cloned());
            policy.restored.extend(needs.restored.iter().cloned());
        }
        policy
    }
}

/// The best way to confine on this machine. The first call tries each in the folder `work`.
pub fn best_tier(work: &Path) -> Result<Tier, Error> {
    if let Some((tier, _)) = BEST_TIER.get() {
        return Ok(*tier);
    }
    let found = lab_process::best_tier(work).map_err(Error::file("write in", work))?;
    Ok(BEST_TIER.get_or_init(|| found).0)
}

/// The path without links. Its last part need not exist.
fn allowed_path(text: &str) -> Result<PathBuf, Error> {
    let path = Path::new(text);
    let in_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    match path.canonicalize().ok().or_else(in_folder) {
        Some(resolved) if path.is_absolute() => Ok(resolved),
        _ => Err(Error::Input(format!(
            "`allow-write` names {text}, which is no absolute path in a folder that exists; correct it"
        ))),
    }
}
