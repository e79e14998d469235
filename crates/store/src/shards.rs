//! The outcomes of one shard, in the tables of a whole matrix.

use std::{fs, io};

use lab_model::{Inputs, KillMatrix};

use crate::measurement::Folder;
use crate::{Error, Provenance, Store, StoredPart};

/// All mutants, and the cells of some. Its own folder name keeps it from passing for the whole.
pub struct ShardOutcomes(pub KillMatrix);

impl StoredPart for ShardOutcomes {
    const NAME: &str = "shard";

    fn inputs(&self) -> &Inputs {
        &self.0.inputs
    }

    fn inputs_mut(&mut self) -> &mut Inputs {
        &mut self.0.inputs
    }

    fn write(&self, folder: &Folder) -> io::Result<()> {
        self.0.write(folder)
    }

    fn read(folder: &Folder) -> Result<Self, Error> {
        KillMatrix::read(folder).map(Self)
    }
}

impl Store {
    /// For a shard that is now a part of a stored measurement. If it stays, it only takes space.
    pub fn discard_shard(&self, provenance: &Provenance) {
        let _ = fs::remove_dir_all(self.folder::<ShardOutcomes>(provenance));
    }
}
