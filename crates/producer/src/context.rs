//! What one command shares among all its subjects.

use std::path::{Path, PathBuf};

use lab_model::Progress;

use crate::Shortcut;

/// Where and how subjects are built.
pub struct Context<'a> {
    /// Holds the copies and their builds. It can be deleted between runs.
    pub cache: PathBuf,
    /// Tells the files that we wrote into a project from those that belong to it.
    pub is_output: fn(&Path) -> bool,
    /// The real path of a file that is about to be replaced. It is empty in the copy.
    pub replaced: Option<PathBuf>,
    /// The shortcuts that are turned off.
    pub without: &'a [Shortcut],
    /// Hears what is being done.
    pub progress: &'a dyn Progress,
}

impl Context<'_> {
    /// Whether the shortcut is on.
    pub fn takes(&self, shortcut: Shortcut) -> bool {
        !self.without.contains(&shortcut)
    }
}
