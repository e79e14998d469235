//! What is to be measured.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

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

/// Where a Cargo project comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Origin {
    /// The absolute path of a folder with a `Cargo.toml`.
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
}

/// Narrows a project. The fields that cargo has too mean what they mean there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Selection {
    /// As `--package`.
    pub packages: Vec<String>,
    /// As `--workspace`.
    pub workspace: bool,
    /// As `--exclude`.
    pub exclude: Vec<String>,
    /// As `--features`.
    pub features: Vec<String>,
    /// As `--all-features`.
    pub all_features: bool,
    /// As `--no-default-features`.
    pub no_default_features: bool,
    /// Only the library's unit tests are in the pool.
    pub lib: bool,
    /// As `--offline`. It changes no result.
    #[serde(skip_serializing)]
    pub offline: bool,
    /// As `--locked`. It changes no result.
    #[serde(skip_serializing)]
    pub locked: bool,
    /// Globs or folders, from the subject's root. With none, all files are measured.
    pub files: Vec<String>,
    /// Likewise, for files that are not.
    pub exclude_files: Vec<String>,
    /// A test's name must hold one of these. With none, all tests are in the pool.
    pub tests: Vec<String>,
    /// A test's name must hold none of these.
    pub skip_tests: Vec<String>,
    /// The filters of tests match whole names.
    pub exact: bool,
    /// The tests of each binary run in one process, and count as one test.
    pub together: bool,
    /// The seconds that a test may take on the unchanged code.
    pub timeout: Option<u32>,
}
