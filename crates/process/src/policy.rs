//! What a program in a sandbox may do, and what it did.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The devices that keep nothing of what is written to them.
pub(crate) const HARMLESS_DEVICES: [&str; 9] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/dtracehelper",
];

/// The mechanism that confines a program, from the best to none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tier {
    /// Namespaces, in which all is read-only and a write can go to an overlay that is thrown away.
    Overlays,
    /// The kernel's Landlock, which can only deny a write.
    Landlock,
    /// A seccomp filter alone. That is sound only for a policy that allows no write at all.
    Seccomp,
    /// The system's own sandbox, which can only deny. The supervisor hears of calls from a library
    /// that is preloaded into the program, and so not of all.
    Portable,
    /// The preloaded library alone. A program can get round it, so it confines nothing.
    Preload,
    /// The program is neither confined nor watched.
    None,
}

impl Tier {
    /// The name of the sandbox mechanism in results and messages.
    pub fn name(self) -> &'static str {
        match self {
            Self::Overlays => "overlays",
            Self::Landlock => "landlock",
            Self::Seccomp => "seccomp",
            Self::Portable => "portable",
            Self::Preload => "preload",
            Self::None => "none",
        }
    }

    /// Whether the supervisor sees each system call that names a file, an address or a process.
    pub fn sees_all_calls(self) -> bool {
        matches!(self, Self::Overlays | Self::Landlock | Self::Seccomp)
    }
}

/// What a program in a sandbox may do. Every path is absolute and holds no link.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Policy {
    /// The mechanism that enforces the policy.
    pub tier: Tier,
    /// A folder in which the sandbox keeps its overlays and backups while it runs.
    #[serde(with = "crate::path_serde::one")]
    pub work: PathBuf,
    /// Folders in which the sandboxed program's writes are real and are not undone.
    #[serde(with = "crate::path_serde::many")]
    pub kept: Vec<PathBuf>,
    /// Folders in which writes are seen only by the program. They need [`Tier::Overlays`].
    #[serde(with = "crate::path_serde::many")]
    pub overlaid: Vec<PathBuf>,
    /// Files and folders in which writes are real, and are undone afterwards.
    #[serde(with = "crate::path_serde::many")]
    pub restored: Vec<PathBuf>,
    /// Restored folders that no other program uses. They are backed up whole before the program
    /// starts, so that writes which the supervisor does not see are undone too.
    #[serde(with = "crate::path_serde::many")]
    pub swept: Vec<PathBuf>,
    /// Unix sockets of other programs that stay reachable, although an overlay would hide them.
    #[serde(with = "crate::path_serde::many")]
    pub sockets: Vec<PathBuf>,
    /// Files that the program is known to do without. A write to one is refused, and not reported.
    #[serde(with = "crate::path_serde::many")]
    pub dispensable: Vec<PathBuf>,
    /// The symbolic links in a project's copy, which the sandboxed program must not tell from
    /// files.
    pub links: Links,
    /// Whether the sandboxed program may use network addresses, file locks and memory that other
    /// processes share. Locks on its private files are always allowed.
    pub shares: bool,
    /// Whether the program may send a signal to a process outside the sandbox.
    pub signals: bool,
    /// Whether the files that the program reads are reported in its [`Activity`].
    pub traces_reads: bool,
    /// The size to which the program may grow a file.
    pub file_bytes: u64,
    /// How many times the usual stack the program's main thread gets.
    pub stack_factor: u64,
}

/// The symbolic links that stand in a copy of a project for large files and folders of the
/// original.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Links {
    /// The root folder of the project's copy.
    #[serde(with = "crate::path_serde::one")]
    pub copy: PathBuf,
    /// The root folder of the user's project. Each link in the copy leads to the same path below
    /// it.
    #[serde(with = "crate::path_serde::one")]
    pub original: PathBuf,
    /// The folders of the project's copy that hold a symbolic link to the original.
    #[serde(with = "crate::path_serde::many")]
    pub folders: BTreeSet<PathBuf>,
    /// Real paths that together contain the targets of all symbolic links in the project's copy.
    #[serde(with = "crate::path_serde::many")]
    pub targets: BTreeSet<PathBuf>,
    /// An empty folder, which a build tool is shown in place of a linked one.
    #[serde(with = "crate::path_serde::one")]
    pub empty_folder: PathBuf,
    /// Whether the sandboxed program is a build tool, which scans all files to see what is out of
    /// date. Its own scan, unlike its children's, counts neither as a read nor as noticing a link.
    /// Linked folders look empty to it, so the caller must detect changes in those. It is killed
    /// when a call is refused, so that it cannot take a disturbed build step for finished.
    pub is_build_tool: bool,
}

/// What a program in a sandbox did, as far as its system calls show.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Activity {
    /// The files and folders that the program opened or ran, or tried to.
    #[serde(with = "crate::path_serde::many")]
    pub opened: BTreeSet<PathBuf>,
    /// The paths that the program only looked up, as by `stat`.
    #[serde(with = "crate::path_serde::many")]
    pub looked_up: BTreeSet<PathBuf>,
    /// The other programs that the program started.
    #[serde(with = "crate::path_serde::many")]
    pub programs: BTreeSet<PathBuf>,
    /// The paths that the program changed, with their links resolved, if its reads are traced.
    #[serde(with = "crate::path_serde::many")]
    pub written: BTreeSet<PathBuf>,
    /// The folders and links that the program made before it started another, and left unchanged.
    #[serde(with = "crate::path_serde::many")]
    pub prepared: BTreeSet<PathBuf>,
    /// Whether the program wrote to any file.
    pub wrote: bool,
    /// Whether the program wrote to an overlay. The sandbox is then no longer as it started.
    pub changed_overlay: bool,
    /// Whether the program used an address or memory that other programs can use too.
    pub communicated: bool,
    /// Whether a program ran that did not load the preloaded library, so that its calls are unknown.
    pub ran_unseen: bool,
    /// Whether such a program failed in a sandbox, which may have denied it something.
    pub may_be_denied: bool,
    /// What the program tried and was not allowed to do.
    pub refusals: BTreeSet<Refusal>,
}

/// A system call that the policy did not allow, and that might have worked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Refusal {
    /// The call would have changed this file or folder.
    Write(#[serde(with = "crate::path_serde::one")] PathBuf),
    /// The call would have connected to this socket, which is not among [`Policy::sockets`].
    Socket(#[serde(with = "crate::path_serde::one")] PathBuf),
    /// The system call would have acted differently on one of the [`Policy::links`] than on a copy.
    /// The path is that link, its target, or the folder that holds it.
    Link(#[serde(with = "crate::path_serde::one")] PathBuf),
    /// The call would have used an address, a lock or memory that needs [`Policy::shares`].
    Sharing,
    /// The call would have signalled a process outside the sandbox.
    Signal,
    /// A program whose calls are unknown may have been denied one.
    Unseen,
}

/// The time and memory that all the processes of a sandbox use.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    /// The processor time of the processes since they started.
    pub time: Duration,
    /// The bytes of memory that the processes have touched and still hold.
    pub memory: u64,
    /// Whether the sandbox has refused a system call since its [`Activity`] was last taken.
    pub is_refused: bool,
    /// Whether all threads sleep or are blocked just now. False if the system cannot tell.
    pub is_waiting: bool,
    /// If all threads wait with no timer, and nothing outside can wake one, a number that changes
    /// whenever one of them runs. The same number twice in a row proves a deadlock.
    pub standstill: Option<u64>,
}

/// What becomes of a write below one of a policy's paths.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Treatment {
    Kept,
    Overlaid,
    Restored,
}

impl Policy {
    /// Makes a sandbox policy that allows no write, no shared resource and no signal to other
    /// processes. It sets no limit on file sizes.
    pub fn strict(tier: Tier, work: &Path) -> Self {
        Self {
            tier,
            work: work.into(),
            kept: Vec::new(),
            overlaid: Vec::new(),
            restored: Vec::new(),
            swept: Vec::new(),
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
    pub(crate) fn roots(&self) -> Vec<(&Path, Treatment)> {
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

    /// The folders in which the kernel must allow writes for the [`Self::roots`]. To create or
    /// replace a file takes the rights to its whole folder, which the supervisor then narrows.
    pub(crate) fn grants(&self) -> Vec<(&Path, Treatment)> {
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
    /// The paths at which a symbolic link made a difference to the program: one for each
    /// [`Refusal::Link`].
    pub fn obstacles(&self) -> Vec<&Path> {
        let mut paths = Vec::new();
        for refusal in &self.refusals {
            if let Refusal::Link(path) = refusal {
                paths.push(path.as_path());
            }
        }
        paths
    }

    /// Adds the reads, writes and refused system calls of another sandboxed run.
    pub fn merge(&mut self, other: Self) {
        self.prepared.retain(|path| other.prepared.contains(path));
        self.written.extend(other.written);
        self.opened.extend(other.opened);
        self.looked_up.extend(other.looked_up);
        self.programs.extend(other.programs);
        self.wrote |= other.wrote;
        self.changed_overlay |= other.changed_overlay;
        self.communicated |= other.communicated;
        self.ran_unseen |= other.ran_unseen;
        self.may_be_denied |= other.may_be_denied;
        self.refusals.extend(other.refusals);
    }
}
