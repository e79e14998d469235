//! Why a result could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

use crate::FORMAT_VERSION;

/// Each message names the cause. It also names the fix, unless the cause is an error of the system.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A result cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file cannot be opened.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A file does not hold what it should.
    #[error("{} {fault}; {fix}", path.display())]
    Content {
        /// The file.
        path: PathBuf,
        /// What is wrong, as a predicate.
        fault: String,
        /// What to do.
        fix: String,
    },
    /// A later release wrote it.
    #[error(
        "{} has format version {version}, and this lab reads up to {FORMAT_VERSION}; upgrade lab",
        path.display()
    )]
    Newer {
        /// The file.
        path: PathBuf,
        /// Its format version.
        version: u32,
    },
    /// Two files hold suites of one subject that must not be counted together.
    #[error(
        "{} and {} {conflict} `{subject}`, so they cannot be pooled; give only one of them",
        files.0.display(), files.1.display()
    )]
    Pooling {
        /// The two files.
        files: (PathBuf, PathBuf),
        /// The subject.
        subject: String,
        /// What they do, as a predicate.
        conflict: String,
    },
}

impl Error {
    pub(crate) fn write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.into();
        move |cause| Self::Write { path, cause }
    }
}
