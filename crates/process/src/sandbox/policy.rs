//! What a program in a sandbox may do, and what it did.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Links;

/// The mechanism that confines a program, from the best to none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tier {
    /// Namespaces, in which all is read-only and a write can go to an overlay that is thrown away.
    Overlays,
    /// Landlock, which can only deny a write.
    Landlock,
    /// The supervisor alone. That is sound only for a policy that allows no write at all.
    Seccomp,
    /// Nothing. The program is neither confined nor watched.
    None,
}

impl Tier {
    /// As results name it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Overlays => "overlays",
            Self::Landlock => "landlock",
            Self::Seccomp => "seccomp",
            Self::None => "none",
        }
    }
}

/// What a program may do. Every path is absolute and holds no link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// What enforces it.
    pub tier: Tier,
    /// A folder in which the supervisor keeps overlays and backups while it lives.
    #[serde(with = "super::messages::bytes")]
    pub work: PathBuf,
    /// Folders in which writes stay.
    #[serde(with = "super::messages::each")]
    pub kept: Vec<PathBuf>,
    /// Folders in which writes are seen only by the program. They need [`Tier::Overlays`].
    #[serde(with = "super::messages::each")]
    pub overlaid: Vec<PathBuf>,
    /// Files and folders in which writes are real, and are undone afterwards.
    #[serde(with = "super::messages::each")]
    pub restored: Vec<PathBuf>,
    /// Sockets of other programs that an overlay would hide.
    #[serde(with = "super::messages::each")]
    pub sockets: Vec<PathBuf>,
    /// Files that a program is known to do without. A write to one is refused, and not reported.
    #[serde(with = "super::messages::each")]
    pub dispensable: Vec<PathBuf>,
    /// Links that it must not be able to tell from copies.
    pub links: Links,
    /// Whether it may use what other programs use too: addresses, file locks and shared memory.
    pub shares: bool,
    /// Whether it may signal any process.
    pub signals: bool,
    /// Whether its reads are reported.
    pub traces_reads: bool,
    /// The size to which a file may grow.
    pub file_bytes: u64,
    /// How many times the usual stack its main thread gets.
    pub stack_factor: u64,
}

/// What a program did.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// The files and folders that it opened or ran, or tried to.
    #[serde(with = "super::messages::each")]
    pub opened: BTreeSet<PathBuf>,
    /// The paths that it only looked up.
    #[serde(with = "super::messages::each")]
    pub looked_up: BTreeSet<PathBuf>,
    /// The programs that it started.
    #[serde(with = "super::messages::each")]
    pub programs: BTreeSet<PathBuf>,
    /// Whether it wrote to any file.
    pub wrote: bool,
    /// Whether it wrote to an overlay. The sandbox is then no longer as it started.
    pub changed_overlay: bool,
    /// Whether it used an address or memory that other programs can use too.
    pub communicated: bool,
    /// What it was not allowed to do.
    pub refusals: BTreeSet<Refusal>,
}

/// A system call that the policy did not allow, and that might have worked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Refusal {
    /// It would have changed this file or folder.
    Write(#[serde(with = "super::messages::bytes")] PathBuf),
    /// It needs this among [`Policy::sockets`].
    Socket(#[serde(with = "super::messages::bytes")] PathBuf),
    /// One of the [`Policy::links`] would have made a difference to it. This is that link, what it
    /// leads to, or the folder that holds it.
    Link(#[serde(with = "super::messages::bytes")] PathBuf),
    /// It needs [`Policy::shares`].
    Sharing,
    /// It would have signalled a process outside the sandbox.
    Signal,
}

/// What all the processes of a sandbox use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    /// Processor time since they started.
    pub time: Duration,
    /// Bytes of memory that they have touched and still hold.
    pub memory: u64,
    /// Whether a call has been refused since the activity was last taken.
    pub is_refused: bool,
}

/// What becomes of a write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    Kept,
    Overlaid,
    Restored,
}

impl Policy {
    /// Allows nothing, and caps nothing.
    pub fn strict(tier: Tier, work: &Path) -> Self {
        Self {
            tier,
            work: work.into(),
            kept: Vec::new(),
            overlaid: Vec::new(),
            restored: Vec::new(),
            sockets: Vec::new(),
            dispensable: Vec::new(),
            links: Links::default(),
            shares: false,
            signals: false,
            traces_reads: false,
            file_bytes: u64::MAX,
            stack_factor: 1,
        }
    }

    /// The paths that may be written, each before those inside it.
    pub(super) fn roots(&self) -> Vec<(&Path, Treatment)> {
        let mut roots = Vec::new();
        for (paths, treatment) in [
            (&self.overlaid, Treatment::Overlaid),
            (&self.restored, Treatment::Restored),
            (&self.kept, Treatment::Kept),
        ] {
            roots.extend(paths.iter().map(|path| (path.as_path(), treatment)));
        }
        roots.sort_by_key(|(path, _)| *path);
        roots
    }

    /// The folders that the kernel must open up for the roots. To create or replace a file takes
    /// the rights to its whole folder, which the supervisor then narrows.
    pub(super) fn grants(&self) -> Vec<(&Path, Treatment)> {
        let mut grants = self.roots();
        for (path, _) in &mut grants {
            *path = path
                .ancestors()
                .find(|above| above.is_dir())
                .unwrap_or(path);
        }
        grants.sort_by_key(|(path, _)| *path);
        grants
    }
}

impl Activity {
    /// The path of each [`Refusal::Link`].
    pub fn obstacles(&self) -> Vec<&Path> {
        let mut paths = Vec::new();
        for refusal in &self.refusals {
            if let Refusal::Link(path) = refusal {
                paths.push(path.as_path());
            }
        }
        paths
    }

    /// Adds what was done in another run.
    pub fn merge(&mut self, other: Self) {
        self.opened.extend(other.opened);
        self.looked_up.extend(other.looked_up);
        self.programs.extend(other.programs);
        self.wrote |= other.wrote;
        self.changed_overlay |= other.changed_overlay;
        self.communicated |= other.communicated;
        self.refusals.extend(other.refusals);
    }
}
