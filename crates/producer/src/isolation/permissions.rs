//! What a test may do beyond using its temporary folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Whether a run executes the subject as it is or a mutant, which decides how it is confined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    /// The code that the user's own test command runs. It may write anywhere, and that is undone.
    Unchanged,
    /// Code that lab has changed, or calls with inputs of its own. It is confined.
    Mutated,
}

/// What the sandbox allows the runs of one test. The default allows nothing, and
/// `Isolation::run` widens it by what a run was refused.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Permissions {
    /// Whether the test must run while no other does, whatever it touches.
    pub is_alone: bool,
    /// The folders in which writes go to an overlay that is thrown away.
    pub(super) overlaid: BTreeSet<PathBuf>,
    /// The folders in which writes are real, and are undone after the run.
    pub(super) restored: BTreeSet<PathBuf>,
    pub(super) sockets: BTreeSet<PathBuf>,
    /// Whether the test may use resources that processes share, such as the network.
    pub(super) shares: bool,
    pub(super) starts_cargo: bool,
    /// Whether the test starts a program whose calls the supervisor does not see.
    pub(super) runs_unseen: bool,
    pub(super) is_build: bool,
    /// Whether the test does something that no confinement can allow.
    pub(super) is_unrestricted: bool,
}

impl Permissions {
    /// Lets the test write below a path, with its writes undone. It replaces the restored paths
    /// inside it, as a run cannot remove those.
    pub(super) fn restore(&mut self, root: &Path) {
        self.restored.retain(|other| !other.starts_with(root));
        self.restored.insert(root.into());
    }

    /// The permissions of a build, whose writes to the copy and the build folder are kept.
    pub fn for_build() -> Self {
        Self {
            is_build: true,
            shares: true,
            ..Self::default()
        }
    }
}
