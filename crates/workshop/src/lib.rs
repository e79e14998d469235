//! What all producers of measurements share: subjects, the cache and errors.

mod advice;
pub mod bulk;
pub mod cache;
mod error;
pub mod files;
pub mod globs;
pub mod inputs;
pub mod isolation;
mod selection;
mod shortcut;
mod subject;
mod verification;

use std::path::{Path, PathBuf};

use lab_model::Progress;
use serde::{Deserialize, Serialize};

pub use advice::advice;
pub use error::{Error, last_lines, nearest};
pub use selection::{Selection, with_nearest_key};
pub use shortcut::Shortcut;
pub use subject::{Maven, Origin, Subject};
pub use verification::{Finding, Verification};

/// Where and how subjects are built.
pub struct Workshop<'a> {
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

/// What a measurement was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Of the subject's code and selection, the toolchain, the compiler flags and our method.
    pub digest: String,
    /// The compiler's version and platform.
    pub toolchain: String,
}

/// What the states of a subject depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StateSettings {
    /// How many levels of fields and elements are hashed.
    pub depth: u32,
    /// How many distinct states are kept for each test and line.
    pub cap: u32,
}

impl Workshop<'_> {
    /// Whether the shortcut is on.
    pub fn takes(&self, shortcut: Shortcut) -> bool {
        !self.without.contains(&shortcut)
    }
}
