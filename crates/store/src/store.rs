//! The output folder, and the stored parts of measurements in it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use lab_model::Inputs;
use tracing::debug;

use crate::Error;
use crate::folder::Folder;
use crate::format::{DRAFT_PREFIX, KEY_DIGITS, Keys, REPLACED_PREFIX};

/// An output folder, which holds the measurements and the suite files of subjects.
#[derive(Clone)]
pub struct Store {
    pub(crate) root: PathBuf,
}

/// What a result was made from. A stored result is found by its subject, digest and settings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The subject's name. It must be fit for a file name.
    pub subject: String,
    /// A hash of the subject's code and all else that a measurement depends on, settings aside.
    pub subject_digest: String,
    /// The name and version of the compiler.
    pub toolchain: String,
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
        Self { root: root.into() }
    }

    /// The folder that holds, or would hold, the coverage or kill matrix with this provenance.
    pub fn folder<P: StoredPart>(&self, provenance: &Provenance) -> PathBuf {
        let inputs = format!("{}{}", provenance.subject_digest, provenance.settings);
        let key = blake3::hash(inputs.as_bytes()).to_hex();
        self.root
            .join(&provenance.subject)
            .join(format!("{}-{}", P::NAME, &key[..KEY_DIGITS]))
    }

    /// Whether a coverage or kill matrix of the type `P` is stored for this provenance.
    pub fn holds<P: StoredPart>(&self, provenance: &Provenance) -> bool {
        self.folder::<P>(provenance).exists()
    }

    /// Creates a temporary folder among a subject's results. Its path is absolute.
    pub fn draft_folder(&self, subject: &str) -> Result<tempfile::TempDir, Error> {
        let parent = self.root.join(subject);
        let draft = fs::create_dir_all(&parent)
            .and_then(|()| tempfile::TempDir::with_prefix_in(DRAFT_PREFIX, &parent));
        draft.map_err(Error::write(&parent))
    }

    /// Reads the coverage or kill matrix that is stored for this provenance, if there is one.
    pub fn load<P: StoredPart>(&self, provenance: &Provenance) -> Result<Option<P>, Error> {
        let (path, keys) = (self.folder::<P>(provenance), provenance.keys());
        let is_stored = path.exists();
        debug!(?path, is_stored, "looked for a stored part");
        is_stored
            .then(|| P::read(&Folder { path, keys }))
            .transpose()
    }

    /// Stores a coverage or kill matrix atomically. An earlier one is renamed, not deleted.
    pub fn save<P: StoredPart>(&self, provenance: &Provenance, part: &P) -> Result<(), Error> {
        let path = self.folder::<P>(provenance);
        let draft = self.draft_folder(&provenance.subject)?;
        let folder = Folder {
            path: draft.path().into(),
            keys: provenance.keys(),
        };
        debug!(?path, "storing a part");
        part.write(&folder).map_err(Error::write(&path))?;
        loop {
            match fs::rename(draft.path(), &path) {
                Err(error) if is_taken(&error) => self.set_aside::<P>(provenance)?,
                result => return result.map_err(Error::write(&path)),
            }
        }
    }

    /// Renames the stored result with this provenance, if any, so that nothing loads or lists it.
    pub fn set_aside<P: StoredPart>(&self, provenance: &Provenance) -> Result<(), Error> {
        let path = self.folder::<P>(provenance);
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

impl Provenance {
    pub(crate) fn keys(&self) -> Keys {
        Keys::from([
            ("subject".into(), self.subject.clone()),
            ("subject_digest".into(), self.subject_digest.clone()),
            ("toolchain".into(), self.toolchain.clone()),
            ("settings".into(), self.settings.to_string()),
        ])
    }
}
