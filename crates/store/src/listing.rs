//! Finds the halves that a folder holds.

use std::fs;
use std::path::{Path, PathBuf};

use crate::table::Table;
use crate::{Error, Provenance, Store, StoredPart};

impl Store {
    /// That of each half of this kind, of one subject or of all.
    pub fn list<H: StoredPart>(&self, only: Option<&str>) -> Result<Vec<Provenance>, Error> {
        let prefix = format!("{}-", H::NAME);
        let mut found = Vec::new();
        for subject in entries(&self.root) {
            if only.is_some_and(|it| it != name(&subject)) {
                continue;
            }
            for folder in entries(&subject)
                .iter()
                .filter(|it| name(it).starts_with(&prefix))
            {
                let fix = format!("delete {}, and measure it again", folder.display());
                let table = Table::read_part(&folder.join("tests.parquet"), "tests", &fix)?;
                let text = |key| table.keys.get(key).cloned().unwrap_or_default();
                found.push(Provenance {
                    subject: name(&subject),
                    subject_digest: text("subject_digest"),
                    toolchain: text("toolchain"),
                    settings: table.key("settings")?,
                });
            }
        }
        Ok(found)
    }

    /// The suite files, sorted.
    pub fn suite_files(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.root);
        files.retain(|it| it.extension().is_some_and(|it| it == "parquet"));
        files
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|it| it.path()).collect();
    paths.sort();
    paths
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into()
}
