//! Finds the parts that a folder holds.

use std::path::PathBuf;

use crate::found::{FoundPart, entries, holds_measurement, name};
use crate::{Error, Key, Store, StoredPart};

impl Store {
    /// What each stored result of the type `P` was made from, for the subject `only` or for all.
    pub fn list<P: StoredPart>(&self, only: Option<&str>) -> Result<Vec<Key>, Error> {
        let mut found = Vec::new();
        for folder in entries(&self.root) {
            let subject = name(&folder);
            if only.is_none_or(|only| only == subject) {
                let key = |part: FoundPart| Key {
                    subject: subject.clone(),
                    ..part.key
                };
                found.extend(FoundPart::all_in::<P>(&folder)?.into_iter().map(key));
            }
        }
        Ok(found)
    }

    /// The folder of each subject that has a stored measurement, sorted by name.
    pub fn measured_subjects(&self) -> Vec<PathBuf> {
        let mut folders = entries(&self.root);
        folders.retain(|folder| holds_measurement(folder));
        folders
    }

    /// The Parquet files at the top of the output folder, which hold suites, sorted by name.
    pub fn suite_files(&self) -> Vec<PathBuf> {
        let mut files = entries(&self.root);
        files.retain(|file| file.extension().is_some_and(|suffix| suffix == "parquet"));
        files
    }
}
