//! The outcomes of one shard, in the tables of a whole matrix.

use std::{fs, io};

use lab_model::{Inputs, KillMatrix};

use crate::folder::Folder;
use crate::{Error, Key, Store, StoredPart};

/// The kill matrix of one shard: it lists all mutants, but has outcomes only for the shard's share.
/// It is stored under another name, so that it is not taken for the whole matrix.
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
    /// Deletes a shard that has been merged. A failure is ignored, as the shard only takes space.
    pub fn discard_shard(&self, key: &Key) {
        let _ = fs::remove_dir_all(self.folder::<ShardOutcomes>(key));
    }
}
