//! Why a user's table cannot be used.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// Why a user's table cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The file cannot be read as text. The caller adds the advice that fits the cause.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file, as the user named it.
        path: PathBuf,
        /// What the system or the decoder reported.
        cause: io::Error,
    },
    /// The content of a table is wrong. The message names the place, the cause and the fix.
    #[error("{0}")]
    Invalid(String),
    /// A Parquet file of suites cannot be read, or cannot be combined with the other files given.
    #[error(transparent)]
    Store(#[from] lab_store::Error),
}

impl Error {
    /// An error about the content of a file. `fault` names the cause and the fix.
    pub(crate) fn in_file(path: &Path, fault: impl Display) -> Self {
        Self::Invalid(format!("{}: {fault}", path.display()))
    }
}
