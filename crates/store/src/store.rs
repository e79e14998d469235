//! The output folder, and the stored parts of measurements in it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lab_model::{Inputs, LAB_VERSION, Provenance};
use tracing::debug;

use crate::Error;
use crate::folder::Folder;
use crate::format::{DRAFT_PREFIX, KEY_DIGITS, Keys, REPLACED_PREFIX};

/// An output folder, which holds the measurements and the suite files of subjects.
#[derive(Clone)]
pub struct Store {
    pub(crate) root: PathBuf,
    /// The folder of a measurement in which no suite file or draft may be written.
    pub(crate) spared: Option<PathBuf>,
}

/// What a result was made from. A stored result is found by its subject, digest and settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Key {
    /// The subject's name. It must be fit for a file name.
    pub subject: String,
    /// A hash of the subject's code and all else that a measurement depends on, settings aside.
    pub subject_digest: String,
    /// The name and version of the compiler.
    pub toolchain: String,
    /// The subject's version for a reader, if it is recorded.
    pub subject_version: Option<String>,
    /// The keys of the subject's selection that are set, or null if they are not recorded.
    pub selection: serde_json::Value,
    /// The settings that this result depends on.
    pub settings: serde_json::Value,
}

/// A part of a measurement, such as its coverage or its kill matrix, that is stored as a folder of
/// tables and reused on its own.
pub trait StoredPart: Sized {
    /// The prefix of the folder in which this kind of result is stored, such as `states`.
    const NAME: &str;

    /// The files and environment variables outside the subject that this result depends on.
    fn inputs(&self) -> &Inputs;

    /// The files and environment variables that this result depends on, for adding to them.
    fn inputs_mut(&mut self) -> &mut Inputs;

    #[doc(hidden)]
    fn write(&self, folder: &Folder) -> io::Result<()>;

    #[doc(hidden)]
    fn read(folder: &Folder) -> Result<Self, Error>;
}

impl Store {
    /// Opens an output folder: creates it if need be, and checks that it can be written.
    pub fn open(root: &Path) -> Result<Self, Error> {
        let probe = fs::create_dir_all(root).and_then(|()| tempfile::tempfile_in(root));
        probe.map_err(Error::write(root))?;
        Ok(Self::at(root))
    }

    /// Refers to an output folder that is only read, and need not exist.
    pub fn at(root: &Path) -> Self {
        let (root, spared) = (root.into(), None);
        Self { root, spared }
    }

    /// The same output folder, which keeps suite files and their drafts out of the folder `spared`.
    #[must_use]
    pub fn sparing(&self, spared: Option<PathBuf>) -> Self {
        let root = self.root.clone();
        Self { root, spared }
    }

    /// The folder that holds, or would hold, the coverage or kill matrix with this key.
    pub fn folder<P: StoredPart>(&self, key: &Key) -> PathBuf {
        let inputs = format!("{}{}", key.subject_digest, key.settings);
        let hash = blake3::hash(inputs.as_bytes()).to_hex();
        self.root
            .join(&key.subject)
            .join(format!("{}-{}", P::NAME, &hash[..KEY_DIGITS]))
    }

    /// Whether a coverage or kill matrix of the type `P` is stored for this key.
    pub fn holds<P: StoredPart>(&self, key: &Key) -> bool {
        self.folder::<P>(key).exists()
    }

    /// Creates a temporary folder among a subject's results. Its path is absolute.
    pub fn draft_folder(&self, subject: &str) -> Result<tempfile::TempDir, Error> {
        let parent = self.root.join(subject);
        let draft = fs::create_dir_all(&parent)
            .and_then(|()| tempfile::TempDir::with_prefix_in(DRAFT_PREFIX, &parent));
        draft.map_err(Error::write(&parent))
    }

    /// Reads the coverage or kill matrix that is stored for this key, if there is one.
    pub fn load<P: StoredPart>(&self, key: &Key) -> Result<Option<P>, Error> {
        let (path, keys) = (self.folder::<P>(key), key.metadata());
        let is_stored = path.exists();
        debug!(?path, is_stored, "looked for a stored part");
        is_stored
            .then(|| P::read(&Folder { path, keys }))
            .transpose()
    }

    /// Stores a coverage or kill matrix atomically. An earlier one is renamed, not deleted.
    pub fn save<P: StoredPart>(&self, key: &Key, part: &P) -> Result<(), Error> {
        let path = self.folder::<P>(key);
        let draft = self.draft_folder(&key.subject)?;
        let folder = Folder {
            path: draft.path().into(),
            keys: key.metadata(),
        };
        debug!(?path, "storing a part");
        part.write(&folder).map_err(Error::write(&path))?;
        loop {
            match fs::rename(draft.path(), &path) {
                Err(error) if is_taken(&error) => self.set_aside::<P>(key)?,
                result => return result.map_err(Error::write(&path)),
            }
        }
    }

    /// Renames the stored result with this key, if any, so that nothing loads or lists it.
    pub fn set_aside<P: StoredPart>(&self, key: &Key) -> Result<(), Error> {
        let path = self.folder::<P>(key);
        let name = path.file_name().unwrap_or_default().display();
        let mut number = 1;
        loop {
            let aside = path.with_file_name(format!("{REPLACED_PREFIX}{number}-{name}"));
            match fs::rename(&path, aside) {
                Err(error) if is_taken(&error) => number += 1,
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                result => {
                    debug!(?path, number, "setting a stored part aside");
                    return result.map_err(Error::write(&path));
                }
            }
        }
    }
}

/// Whether a folder could not be renamed because another has that name.
fn is_taken(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::DirectoryNotEmpty | io::ErrorKind::AlreadyExists
    )
}

impl Key {
    /// The provenance of what this release of `lab` makes under this key, with no seed.
    pub fn provenance(&self) -> Provenance {
        Provenance {
            subject: self.subject.clone(),
            subject_version: self.subject_version.clone(),
            subject_digest: Some(self.subject_digest.clone()),
            lab_version: Some(LAB_VERSION.into()),
            toolchain: Some(self.toolchain.clone()),
            selection: self.selection.clone(),
            settings: self.settings.clone(),
            seeds: Vec::new(),
        }
    }

    /// The entries that each Parquet file under this key has in its metadata.
    pub(crate) fn metadata(&self) -> Keys {
        let names = Provenance::KEYS.map(String::from).into_iter();
        let mut keys = Keys::from_iter(names.zip(self.provenance().entries()));
        keys.retain(|_, text| !text.is_empty());
        keys.insert("subject".into(), self.subject.clone());
        keys.insert("subject_digest".into(), self.subject_digest.clone());
        keys
    }
}
