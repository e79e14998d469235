//! What is to be measured.

use std::path::PathBuf;

use serde::Serialize;

use crate::Selection;

/// A set of source files with a pool of tests.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    /// Names it in reports and in files.
    pub name: String,
    /// Where its code comes from.
    pub origin: Origin,
    /// Which part of that code is measured, and by which tests.
    pub selection: Selection,
}

/// Where a project comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Origin {
    /// The absolute path of a folder with a manifest.
    Folder(PathBuf),
    /// A published crate.
    Registry {
        /// The crate.
        name: String,
        /// Its exact version.
        version: String,
        /// The text of a `Cargo.lock` that pins its dependencies.
        lock: Option<String>,
        /// Dev-dependencies that no test needs.
        unused: Vec<String>,
    },
    /// A git repository.
    Git {
        /// What `git clone` takes.
        url: String,
        /// A branch, tag or commit; by default the remote's head.
        revision: Option<String>,
    },
    /// The path and text of each file.
    Files(Vec<(String, String)>),
    /// A published Maven artifact, as `group:artifact:version`.
    Artifact(String),
}
