//! Why a result could not be read or written.

use std::io;
use std::path::{Path, PathBuf};

use crate::format::FORMAT_VERSION;

/// Why a result cannot be read or written. A message names the fix, unless the system is the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A result cannot be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder that was to be written.
        path: PathBuf,
        /// The error of the operating system.
        cause: io::Error,
    },
    /// A file cannot be opened.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file that was to be read.
        path: PathBuf,
        /// The error of the operating system.
        cause: io::Error,
    },
    /// A file of stored results is damaged, or does not hold what it should.
    #[error("{} {fault}; {fix}", path.display())]
    Content {
        /// The file with the wrong content.
        path: PathBuf,
        /// What is wrong, as a phrase that follows the file's name, such as "is not sorted".
        fault: String,
        /// What the user can do about the file's wrong content.
        fix: String,
    },
    /// A later release of lab wrote the file, in a format that this one cannot read.
    #[error(
        "{} has format version {version}, and this lab reads up to {FORMAT_VERSION}; upgrade lab",
        path.display()
    )]
    Newer {
        /// The file in the newer format.
        path: PathBuf,
        /// The format version that the file declares.
        version: u32,
    },
    /// Two files hold suites of one subject that must not be counted together.
    #[error(
        "{} and {} {conflict} `{subject}`, so they cannot be pooled; give only one of them",
        files.0.display(), files.1.display()
    )]
    Pooling {
        /// The two suite files that conflict.
        files: (PathBuf, PathBuf),
        /// The subject that both files hold.
        subject: String,
        /// How the files conflict, as a phrase such as "hold the same suites of".
        conflict: String,
    },
}

impl Error {
    pub(crate) fn write(path: &Path) -> impl FnOnce(io::Error) -> Self {
        let path = path.into();
        move |cause| Self::Write { path, cause }
    }
}
