//! What is to be measured.

use std::path::PathBuf;

use serde::Serialize;

use crate::{Error, Selection};

/// A project that is to be measured, with the choice of its code and tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    /// The name of the subject in reports and in stored files.
    pub name: String,
    /// Where the subject's code comes from.
    pub origin: Origin,
    /// Which part of the project is measured, and by which tests.
    pub selection: Selection,
    /// The path of a file of settings that would count if the subject were not downloaded. The
    /// producer tells the user if the subject turns out to have it.
    pub unread_settings: Option<&'static str>,
}

/// Where a project comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Origin {
    /// The absolute path of a folder with a manifest.
    Folder(PathBuf),
    /// A published crate.
    Registry {
        /// The name of the crate.
        name: String,
        /// The exact version of the crate.
        version: String,
        /// The text of a `Cargo.lock` that pins its dependencies.
        lock: Option<String>,
        /// The dev-dependencies that are removed from the manifest, as no test needs them.
        unused: Vec<String>,
    },
    /// A git repository.
    Git {
        /// The address of the repository, as `git clone` takes it.
        url: String,
        /// A branch, tag or commit; by default the remote's head.
        revision: Option<String>,
    },
    /// A project that is given as the path and the text of each of its files.
    Files(Vec<(String, String)>),
    /// A published Maven artifact, as `group:artifact:version`.
    Artifact(String),
    /// The folder of a stored measurement, or of one of its parts. There is no project to build.
    Stored(PathBuf),
}

impl Subject {
    /// Fails if the subject is a stored measurement. `what` names the command or the flag that
    /// needs the code.
    pub fn require_project(&self, what: &str) -> Result<(), Error> {
        match &self.origin {
            Origin::Stored(folder) => Err(Error::Input(format!(
                "{what} needs the project itself, and {} is a stored measurement; name the project",
                folder.display()
            ))),
            _ => Ok(()),
        }
    }
}
