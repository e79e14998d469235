//! The parts of measurements in a folder that may have been moved or renamed.

use std::fs;
use std::path::{Path, PathBuf};

use crate::folder::Folder;
use crate::parquet::table::Table;
use crate::recognize::is_part_name;
use crate::{Error, Key, StoredPart};

/// A stored coverage, kill matrix or shard that has not been read yet.
#[derive(Clone, Debug)]
pub struct FoundPart {
    /// The folder of its tables.
    pub folder: PathBuf,
    /// What it was made from.
    pub key: Key,
}

impl FoundPart {
    /// Lists the parts of the type `P` in the folder of one subject.
    pub fn all_in<P: StoredPart>(subject: &Path) -> Result<Vec<Self>, Error> {
        let (prefix, mut found) = (format!("{}-", P::NAME), Vec::new());
        for folder in entries(subject) {
            if !name(&folder).starts_with(&prefix) || !folder.is_dir() {
                continue;
            }
            let fix = format!("delete {}, and measure it again", folder.display());
            let table = Table::read_part(&folder.join("tests.parquet"), "tests", &fix)?;
            let recorded = table.keys.get("subject").cloned();
            let recorded = table.provenance(&recorded.unwrap_or(name(subject)));
            let key = Key {
                subject: recorded.subject,
                subject_digest: recorded.subject_digest.unwrap_or_default(),
                toolchain: recorded.toolchain.unwrap_or_default(),
                subject_version: recorded.subject_version,
                selection: recorded.selection,
                settings: table.key("settings")?,
            };
            found.push(Self { folder, key });
        }
        Ok(found)
    }

    /// Reads the part, which must be of the type that it was listed as.
    pub fn load<P: StoredPart>(&self) -> Result<P, Error> {
        P::read(&Folder {
            path: self.folder.clone(),
            keys: self.key.metadata(),
        })
    }
}

/// Whether a folder is a part of a measurement, or that of a subject which holds such a part.
pub fn holds_measurement(path: &Path) -> bool {
    let is_part = |path: &Path| is_part_name(&name(path)) && path.is_dir();
    is_part(path) || entries(path).iter().any(|entry| is_part(entry))
}

/// The folder of a subject's results, given either that or the folder of one of its parts.
pub fn subject_folder(path: &Path) -> &Path {
    let parent = path.parent().filter(|_| is_part_name(&name(path)));
    parent.unwrap_or(path)
}

/// The entries of a folder, sorted. An empty path stands for the current folder.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder.join("."))
        .into_iter()
        .flatten()
        .flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| folder.join(entry.file_name())));
    paths.sort();
    paths
}

pub(crate) fn name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}
