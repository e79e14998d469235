//! Finds and reads the TOML files that users write: manifests of subjects, and experiments.

use std::path::{Path, PathBuf};

use lab_model::text::with_nearest_key;
use serde::de::DeserializeOwned;

use crate::failure::Failure;
use crate::host::Host;

/// The limit on the size of a file, far above that of any manifest or lock file.
const MAX_BYTES: u64 = 16 << 20;

/// A subject's manifest or an experiment file, in TOML, on the disk or built into the binary.
pub struct Document<'a> {
    pub host: &'a Host,
    pub path: PathBuf,
    pub is_builtin: bool,
}

impl<'a> Document<'a> {
    /// Looks for the file `name` in `base`, then for `folder/name.toml` in `base` and each folder
    /// above it, and last among the built-in files.
    pub fn find(host: &'a Host, name: &str, base: &Path, folder: &str) -> Option<Self> {
        let listed = Path::new(folder).join(format!("{name}.toml"));
        let start = std::path::absolute(base.join(".")).unwrap_or_default();
        let above = start.ancestors().map(|ancestor| ancestor.join(&listed));
        let on_disk = [base.join(name)]
            .into_iter()
            .chain(above)
            .find(|path| path.is_file());
        let is_builtin = on_disk.is_none();
        let path = on_disk.or_else(|| host.builtin.text(&listed).map(|_| listed))?;
        tracing::debug!(is_builtin, "`{name}` is the file {}", path.display());
        Some(Self {
            host,
            path,
            is_builtin,
        })
    }

    /// Returns the folder from which the relative paths in the document start.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Resolves a path that is written in the document.
    pub fn beside(&self, path: &str) -> PathBuf {
        self.folder().join(with_slashes(path))
    }

    /// Reads the document as TOML. An error calls it `what`, such as "manifest".
    pub fn parse<T: DeserializeOwned>(&self, what: &str) -> Result<T, Failure> {
        toml::from_str(&self.read(&self.path)?).map_err(|error| {
            let (path, error) = (self.path.display(), with_nearest_key(&error.to_string()));
            let fix = if error.contains('\\') {
                "In a path, write / for each backslash."
            } else {
                "Correct it; docs/files.md lists the keys."
            };
            Failure::input(format!("{path} is no valid {what}: {error}\n{fix}"))
        })
    }

    /// Reads the document or a file that it names. A built-in document names built-in files.
    pub fn read(&self, path: &Path) -> Result<String, Failure> {
        let text = match self.host.builtin.text(path) {
            Some(text) if self.is_builtin => Ok(text.into()),
            _ => self
                .host
                .with_notices(|notices| lab_import::read_text(path, MAX_BYTES, notices)),
        };
        text.map_err(|error| {
            let what = format!("cannot read {}", path.display());
            Failure::io(what, &error, "name a text file in UTF-8")
        })
    }
}

/// Replaces the backslashes in a path from a file that may have been written on Windows.
pub fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}
