//! Finds the parts that a folder holds.

use std::fs;
use std::path::{Path, PathBuf};

use crate::parquet::table::Table;
use crate::{Error, Key, Store, StoredPart};

impl Store {
    /// What each stored result of the type `P` was made from, for the subject `only` or for all.
    pub fn list<P: StoredPart>(&self, only: Option<&str>) -> Result<Vec<Key>, Error> {
        let prefix = format!("{}-", P::NAME);
        let mut found = Vec::new();
        for subject in entries(&self.root) {
            if only.is_some_and(|only| only != name(&subject)) {
                continue;
            }
            let folders = entries(&subject);
            for folder in folders
                .iter()
                .filter(|path| name(path).starts_with(&prefix))
            {
                let fix = format!("delete {}, and measure it again", folder.display());
                let table = Table::read_part(&folder.join("tests.parquet"), "tests", &fix)?;
                let recorded = table.provenance(&name(&subject));
                found.push(Key {
                    subject: recorded.subject,
                    subject_digest: recorded.subject_digest.unwrap_or_default(),
                    toolchain: recorded.toolchain.unwrap_or_default(),
                    subject_version: recorded.subject_version,
                    selection: recorded.selection,
                    settings: table.key("settings")?,
                });
            }
        }
        Ok(found)
    }

    /// The Parquet files at the top of the output folder, which hold suites, sorted by name.
    pub fn suite_files(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.root);
        files.retain(|file| file.extension().is_some_and(|suffix| suffix == "parquet"));
        files
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().into()
}
