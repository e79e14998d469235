//! The interface to a copy of a project in which links stand for big folders.

use std::path::Path;

use lab_process::Links;

use crate::Error;

/// A copy of a project that holds links to the user's big files instead of copies of them.
pub trait LinkedCopy: Send + Sync {
    /// The links that the copy holds now. `None` if the project has nothing big enough for a link.
    fn links(&self) -> Option<Links>;

    /// Replaces the links at these paths, which were in the way of a run, by real folders or files.
    /// Returns false if none of the paths is a link.
    fn replace(&self, obstacles: &[&Path]) -> Result<bool, Error>;
}
