//! The outcomes of one shard, in the tables of a whole matrix.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lab_model::KillMatrix;

use crate::measurement::Folder;
use crate::table::Table;
use crate::{Error, Half, Provenance, Store};

/// All mutants, and the cells of some. Its own folder name keeps it from passing for the whole.
pub struct ShardOutcomes(pub KillMatrix);

impl Half for ShardOutcomes {
    const NAME: &str = "shard";

    fn write(&self, folder: &Folder) -> io::Result<()> {
        self.0.write(folder)
    }

    fn read(folder: &Folder) -> Result<Self, Error> {
        KillMatrix::read(folder).map(Self)
    }
}

impl Store {
    /// That of each shard of each subject.
    pub fn shards(&self) -> Result<Vec<Provenance>, Error> {
        let prefix = format!("{}-", ShardOutcomes::NAME);
        let mut found = Vec::new();
        for subject in entries(&self.root) {
            for folder in entries(&subject)
                .iter()
                .filter(|it| name(it).starts_with(&prefix))
            {
                let fix = format!("delete {}, and measure that shard again", folder.display());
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

    /// For a shard that is now a part of a stored measurement. If it stays, it only takes space.
    pub fn discard_shard(&self, provenance: &Provenance) {
        let _ = fs::remove_dir_all(self.folder::<ShardOutcomes>(provenance));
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
