//! What one command shares among all its subjects.

use std::path::{Path, PathBuf};

use lab_model::Progress;

use crate::Shortcut;

/// The settings of one command that hold for all its subjects.
pub struct Context<'a> {
    /// The folder for the copies of subjects and their builds. It can be deleted between runs.
    pub cache: PathBuf,
    /// Whether a file is an output of lab's, such as a report, and so is neither copied nor hashed.
    pub is_output: fn(&Path) -> bool,
    /// The real path of a file that the command is about to overwrite, such as one of generated
    /// tests. That file is empty in the copy.
    pub replaced: Option<PathBuf>,
    /// The optimisations, such as fork servers, that are turned off.
    pub without: &'a [Shortcut],
    /// Receives the phases of the work, and notes for the user.
    pub progress: &'a dyn Progress,
}

impl Context<'_> {
    /// Whether an optimisation, such as fork servers, is turned on.
    pub fn takes(&self, shortcut: Shortcut) -> bool {
        !self.without.contains(&shortcut)
    }
}
