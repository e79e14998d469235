//! What a test needs beyond its temporary folder, as learnt from what it was refused.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use lab_process::{Activity, Refusal, Tier};

use super::{Code, Isolation};

/// A test that asks for more sockets than this takes a new name in each run, and would never have all.
const MOST_SOCKETS: usize = 16;

/// What the runs of a test are allowed. At first that is nothing.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Needs {
    /// Whether no other run may go on beside it, whatever it touches.
    pub is_alone: bool,
    pub(super) overlaid: BTreeSet<PathBuf>,
    pub(super) restored: BTreeSet<PathBuf>,
    pub(super) sockets: BTreeSet<PathBuf>,
    pub(super) shares: bool,
    pub(super) starts_cargo: bool,
    pub(super) is_build: bool,
    /// Whether it does what no confinement allows.
    pub(super) is_free: bool,
}

impl Needs {
    /// The needs of a build, whose work in the copy and the build folder is to stay.
    pub fn of_build() -> Self {
        Self {
            is_build: true,
            shares: true,
            ..Self::default()
        }
    }
}

impl Isolation {
    /// Whether a test with these needs does, unchanged, what its runs on mutants will be denied.
    pub fn will_deny(&self, needs: &Needs) -> bool {
        needs.is_free && !self.is_unconfined
    }

    /// Allows what can be allowed of all that was refused. False if that is nothing.
    pub(super) fn widen(&self, needs: &mut Needs, code: Code, activity: &Activity) -> bool {
        if activity.refusals.is_empty() || code == Code::Mutated && !self.can_allow_writes() {
            return false;
        }
        let before = needs.clone();
        if code == Code::Unchanged {
            let mut programs = activity.programs.iter();
            needs.starts_cargo |= programs.any(|program| program.ends_with("cargo"));
        }
        for refusal in &activity.refusals {
            match refusal {
                Refusal::Write(path) => self.allow_write(needs, &before, path),
                Refusal::Socket(path) => {
                    if before.sockets.len() < MOST_SOCKETS {
                        needs.sockets.insert(path.clone());
                    }
                    needs.shares = true;
                }
                Refusal::Sharing => needs.shares = true,
                Refusal::Signal | Refusal::Link(_) => {}
            }
        }
        needs.is_free |= *needs == before && (code == Code::Unchanged || self.is_unconfined);
        *needs != before
    }

    fn allow_write(&self, needs: &mut Needs, before: &Needs, path: &Path) {
        let holds_path = |root: &&PathBuf| path.starts_with(root);
        let own = self.own.iter().find(holds_path);
        if self.tier == Tier::Overlays
            && let Some(folder) = lab_process::folder_to_overlay(path, own.map(PathBuf::as_path))
            && !before.overlaid.contains(&folder)
        {
            needs.overlaid.insert(folder);
        } else if let Some(root) = own.or(self.allowed.iter().find(holds_path)) {
            needs.restored.insert(root.clone());
        }
    }
}
