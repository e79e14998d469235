//! Chooses the sandbox policy of each run, and widens it by what the run was refused.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, RwLock};

use lab_process::{Activity, Links, Policy, Refusal, Tier};
use tracing::debug;

use super::cores;
use super::links::LinkedCopy;
use super::permissions::{Code, Permissions};
use crate::{Error, Selection, files};

/// A test that asks for more sockets than this takes a new name in each run, and would never have all.
const MOST_SOCKETS: usize = 16;
/// With fewer free bytes than this, the disk counts as full.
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

/// The strongest kind of sandbox that works on this machine, and why no stronger one does.
static BEST_TIER: OnceLock<(Tier, Vec<String>)> = OnceLock::new();

/// Confines the runs on one copy of a subject, and decides which of them may run at the same time.
pub struct Isolation {
    /// The parent of the tests' temporary folders. A test's folder must be cleared before each run.
    pub temporary: PathBuf,
    /// Build folders in which a cargo that an unchanged test starts keeps its work for later runs.
    pub nested_targets: Vec<PathBuf>,
    /// The copy of the subject, if it holds links instead of big files.
    pub linked_copy: Option<Arc<dyn LinkedCopy>>,
    /// Whether a run that waits lends its core to another.
    pub overlaps: bool,
    /// Whether a run in which all threads wait for each other is a timeout at once.
    pub finds_deadlocks: bool,
    /// Whether the programs of a test start without a search for libraries that would find none.
    pub shortens_loading: bool,
    tier: Tier,
    work: PathBuf,
    /// The folders of the copy and of its build.
    own: Vec<PathBuf>,
    allowed: Vec<PathBuf>,
    cargo_home: Option<PathBuf>,
    is_unconfined: bool,
    is_serial: bool,
    /// Each run holds this lock: for writing if it must run alone, and else for reading.
    gate: RwLock<()>,
    restorations: AtomicU64,
}

impl Isolation {
    /// Prepares to confine runs. `scratch` is the subject's folder in the cache, and `own` lists the
    /// folders inside it that tests may write to, the copy first.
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
            overlaps: false,
            finds_deadlocks: false,
            shortens_loading: false,
            is_unconfined: selection.unconfined,
            is_serial: selection.serial,
            gate: RwLock::new(()),
            restorations: AtomicU64::new(0),
            temporary,
            work,
        })
    }

    /// The name of the kind of confinement, which is stored with a kill matrix.
    pub fn name(&self) -> &'static str {
        if self.is_unconfined {
            "unconfined"
        } else {
            self.tier.name()
        }
    }

    /// Whether the sandbox on this machine can trace which files a test reads and writes.
    pub fn sees_runs(&self) -> bool {
        match self.tier {
            Tier::None => false,
            // A mutant could get round the library alone.
            Tier::Preload => self.is_unconfined,
            _ => true,
        }
    }

    /// Whether all that a test reads is known, so that its results can be reused.
    pub fn sees_all_reads(&self) -> bool {
        self.tier.sees_all_calls()
    }

    /// Whether mutated code can be allowed to write anything at all.
    pub fn can_allow_writes(&self) -> bool {
        self.is_unconfined || matches!(self.tier, Tier::Overlays | Tier::Landlock | Tier::Portable)
    }

    /// The error for tests that do more than compute, where [`Self::can_allow_writes`] is false.
    pub fn cannot_confine(&self, what_needs_it: &str) -> Error {
        let reasons = BEST_TIER.get().map(|(_, reasons)| reasons.join("; "));
        let mechanisms = if cfg!(target_os = "macos") {
            "`sandbox-exec` works"
        } else if lab_process::is_portable() {
            "Landlock works (Linux 6.12) or without LAB_PORTABLE"
        } else {
            "user namespaces or Landlock work"
        };
        Error::Unusable(format!(
            "{what_needs_it}, and this system has no way to keep a mutant from harming your files \
             ({}).\nRun lab where {mechanisms}, or pass --unconfined on a \
             machine that you can afford to lose.",
            reasons.unwrap_or_default()
        ))
    }

    /// Makes all later test runs happen one at a time.
    pub fn make_serial(&mut self) {
        self.is_serial = true;
    }

    /// How many runs have had their real writes undone. A process that started before this number
    /// last changed may have lost its working folder.
    pub fn restorations(&self) -> u64 {
        self.restorations.load(Relaxed)
    }

    /// Calls `run` with a sandbox policy, and again with wider `permissions` while the sandbox
    /// denies something that can be allowed. If the returned activity still holds a denial, the
    /// outcome is void.
    pub fn run<T>(
        &self,
        permissions: &mut Permissions,
        code: Code,
        mut run: impl FnMut(Policy) -> io::Result<(T, Activity)>,
    ) -> io::Result<(T, Activity)> {
        // Nothing would hold back an unseen write of the first run.
        if self.tier == Tier::Preload {
            self.allow_unseen(permissions);
        }
        loop {
            let policy = self.policy(permissions, code);
            let restores = !policy.restored.is_empty();
            let is_alone =
                restores || policy.shares || policy.kept.len() > 1 || permissions.is_alone;
            let (ran, links) = self.in_turn(is_alone || !self.sees_runs(), || {
                let policy = self.with_links(policy, permissions.is_build);
                let links = policy.links.clone();
                let ran = run(policy);
                self.restorations.fetch_add(restores.into(), Relaxed);
                (ran, links)
            });
            let (result, activity) = ran?;
            if self.replace_links(&links, &activity)? {
                continue;
            }
            if activity.ran_unseen && !permissions.runs_unseen && !permissions.is_build {
                debug!("repeating a run that starts a program whose calls are not seen");
                self.allow_unseen(permissions);
                continue;
            }
            if !self.widen(permissions, code, &activity) {
                return Ok((result, activity));
            }
        }
    }

    /// Calls `run` once with the strictest policy, for runs that make no system call.
    pub fn run_sealed<T>(&self, run: impl FnOnce(Policy) -> T) -> T {
        let policy = self.policy(&Permissions::default(), Code::Mutated);
        self.in_turn(false, || run(self.with_links(policy, false)))
    }

    /// Tells the user what the sandbox denied a test, which left it unmeasured, and how
    /// to allow that.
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
            Refusal::Unseen => {
                "a program that lab cannot watch failed, perhaps for a denied call; --unconfined allows it".into()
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

    /// Fails unless the disk of the temporary folders has this many bytes free.
    pub fn check_space_for(&self, bytes: u64) -> Result<(), Error> {
        match lab_process::free_bytes(&self.temporary) {
            Ok(free) if free < bytes => Err(self.disk_is_full()),
            _ => Ok(()),
        }
    }

    /// The error to report when a test has run out of disk space.
    pub fn disk_is_full(&self) -> Error {
        Error::Input(format!(
            "the disk is full: a test has no space left below {}. Free some, or set LAB_CACHE to \
             another disk; the same command then goes on from the finished pairs",
            self.temporary.display()
        ))
    }

    /// Whether a test with these permissions does something on the unchanged code that its runs on
    /// mutants will be denied.
    pub fn will_deny(&self, permissions: &Permissions) -> bool {
        permissions.is_unrestricted && !self.is_unconfined
    }

    /// Adds to `permissions` what the run was refused and can be allowed. False if that is nothing.
    fn widen(&self, permissions: &mut Permissions, code: Code, activity: &Activity) -> bool {
        if activity.refusals.is_empty() || code == Code::Mutated && !self.can_allow_writes() {
            return false;
        }
        let before = permissions.clone();
        if code == Code::Unchanged {
            let mut programs = activity.programs.iter();
            permissions.starts_cargo |= programs.any(|program| program.ends_with("cargo"));
        }
        for refusal in &activity.refusals {
            match refusal {
                Refusal::Write(path) => self.allow_write(permissions, &before, path),
                Refusal::Socket(path) => {
                    if before.sockets.len() < MOST_SOCKETS {
                        permissions.sockets.insert(path.clone());
                    }
                    permissions.shares = true;
                }
                Refusal::Sharing => permissions.shares = true,
                Refusal::Signal | Refusal::Link(_) | Refusal::Unseen => {}
            }
        }
        permissions.is_unrestricted |=
            *permissions == before && (code == Code::Unchanged || self.is_unconfined);
        let is_wider = *permissions != before;
        if is_wider {
            debug!("repeating a refused run of {code:?} code with {permissions:?}");
        }
        is_wider
    }

    fn allow_write(&self, permissions: &mut Permissions, before: &Permissions, path: &Path) {
        let holds_path = |root: &&PathBuf| path.starts_with(root);
        let own = self.own.iter().find(holds_path);
        if self.tier == Tier::Overlays
            && let Some(folder) = lab_process::folder_to_overlay(path, own.map(PathBuf::as_path))
            && !before.overlaid.contains(&folder)
        {
            permissions.overlaid.insert(folder);
        } else if let Some(own) = own.filter(|_| !self.sees_all_reads()) {
            // The folder will be backed up whole before each run, so the smallest is taken.
            let nested = self.nested_targets.iter().find(holds_path);
            let mut above = path
                .ancestors()
                .skip(1)
                .filter(|above| above.starts_with(own));
            let nearest = above.find(|above| above.is_dir()).unwrap_or(own);
            permissions.restore(nested.map_or(nearest, PathBuf::as_path));
        } else if let Some(root) = own.or(self.allowed.iter().find(holds_path)) {
            permissions.restored.insert(root.clone());
        }
    }

    /// Allows all that can be allowed to a test which starts a program that is not watched, as no
    /// refusal will tell what that needs.
    fn allow_unseen(&self, permissions: &mut Permissions) {
        (permissions.runs_unseen, permissions.shares) = (true, true);
        permissions.restored.extend(self.allowed.iter().cloned());
        // Of a build folder, tests write only to `CARGO_TARGET_TMPDIR`.
        let temporary = self.own.iter().map(|folder| folder.join("tmp"));
        for folder in self.own.iter().take(1).cloned().chain(temporary) {
            if folder.is_dir() {
                permissions.restore(&folder);
            }
        }
    }

    /// The folders of ours that are backed up whole before a run, as not each write is seen.
    fn swept(&self, permissions: &Permissions) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(permissions.restored.iter().cloned());
        folders.retain(|folder| {
            !self.sees_all_reads()
                && self.own.iter().any(|own| folder.starts_with(own))
                && !self.nested_targets.contains(folder)
        });
        folders
    }

    /// Adds to a sandbox policy the symbolic links that stand for big files in the project's copy.
    /// They stay as they are only while the caller holds the lock `gate`.
    fn with_links(&self, mut policy: Policy, is_build_tool: bool) -> Policy {
        if let Some(links) = self.linked_copy.as_ref().and_then(|copy| copy.links()) {
            policy.traces_reads = true;
            policy.links = Links {
                is_build_tool,
                ..links
            };
        }
        policy
    }

    /// Makes real copies of the linked files that a run needed as such. `met` holds the symbolic
    /// links that the run started with. Returns whether the run must be repeated.
    fn replace_links(&self, met: &Links, activity: &Activity) -> io::Result<bool> {
        let obstacles = activity.obstacles();
        let Some(copy) = self.linked_copy.as_ref().filter(|_| !obstacles.is_empty()) else {
            return Ok(false);
        };
        debug!(?obstacles, "links in the copy may be in the way of a run");
        self.in_turn(true, || {
            let now = copy.links().unwrap_or_default();
            // Another run may have met the same link, and what stands there now may be enough.
            let has_changed = (&now.folders, &now.targets) != (&met.folders, &met.targets);
            Ok(has_changed || copy.replace(&obstacles).map_err(io::Error::other)?)
        })
    }

    fn in_turn<T>(&self, is_alone: bool, run: impl FnOnce() -> T) -> T {
        cores::await_core();
        if is_alone || self.is_serial {
            let _alone = self.gate.write();
            cores::during_run(true, false, run)
        } else {
            let _shared = self.gate.read();
            cores::during_run(false, self.overlaps, run)
        }
    }

    fn policy(&self, permissions: &Permissions, code: Code) -> Policy {
        let mut policy = Policy::strict(self.tier, &self.work);
        policy.traces_reads = true;
        if let Some(home) = &self.cargo_home {
            policy.dispensable = CARGO_BOOKKEEPING.map(|name| home.join(name)).into();
        }
        if code == Code::Mutated && !self.can_allow_writes() {
            return policy;
        }
        policy.kept.push(self.temporary.clone());
        policy.shares = permissions.shares;
        policy.swept = self.swept(permissions);
        if permissions.is_build {
            policy.kept.extend(self.own.iter().cloned());
            policy.traces_reads = false;
        }
        if permissions.starts_cargo && code == Code::Unchanged {
            policy.kept.extend(self.nested_targets.iter().cloned());
            policy.kept.extend(self.cargo_home.clone());
        }
        if permissions.is_unrestricted
            && (code == Code::Unchanged || self.is_unconfined)
            && self.tier != Tier::None
        {
            policy.tier = if self.sees_all_reads() {
                Tier::Seccomp
            } else {
                Tier::Preload
            };
            policy.restored.push("/".into());
            policy.signals = true;
        } else {
            policy.overlaid.extend(permissions.overlaid.iter().cloned());
            policy.sockets.extend(permissions.sockets.iter().cloned());
            policy.restored.extend(permissions.restored.iter().cloned());
        }
        policy
    }
}

/// The strongest kind of sandbox that works on this machine. The first call tries each in `work`.
pub fn best_tier(work: &Path) -> Result<Tier, Error> {
    if let Some((tier, _)) = BEST_TIER.get() {
        return Ok(*tier);
    }
    let found = lab_process::best_tier(work).map_err(Error::file("write in", work))?;
    debug!(tier = found.0.name(), rejected = ?found.1, "chose the kind of sandbox");
    Ok(BEST_TIER.get_or_init(|| found).0)
}

/// Resolves the links in a path given to `--allow-write`. Its last part need not exist.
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
