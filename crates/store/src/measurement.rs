//! The output folder, and the halves of a measurement in it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use lab_model::{Inputs, Omission};

use crate::Error;
use crate::draft::Draft;
use crate::table::{Keys, Table};

/// What the name of an unfinished file or folder starts with.
pub(crate) const DRAFT_PREFIX: &str = ".lab-draft-";
/// What the name of a replaced half starts with. A number and its former name follow.
pub(crate) const REPLACED_PREFIX: &str = "replaced-";
/// How many hexadecimal digits end the name of a half's folder.
pub(crate) const KEY_DIGITS: usize = 16;

/// An output folder.
#[derive(Clone)]
pub struct Store {
    pub(crate) root: PathBuf,
}

/// What a result was made from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Provenance {
    /// The subject's name. It must be fit for a file name.
    pub subject: String,
    /// Of its code and all else that a measurement depends on, settings aside.
    pub subject_digest: String,
    /// The compiler.
    pub toolchain: String,
    /// The settings that this result depends on.
    pub settings: serde_json::Value,
}

/// States or outcomes: a folder of tables that is stored and reused on its own.
pub trait StoredPart: Sized {
    /// What its folder's name starts with.
    const NAME: &str;

    /// What it depends on besides its provenance.
    fn inputs(&self) -> &Inputs;

    /// The inputs of this half, to add to.
    fn inputs_mut(&mut self) -> &mut Inputs;

    #[doc(hidden)]
    fn write(&self, folder: &Folder) -> io::Result<()>;

    #[doc(hidden)]
    fn read(folder: &Folder) -> Result<Self, Error>;
}

pub struct Folder {
    path: PathBuf,
    keys: Keys,
}

impl Store {
    /// Creates the folder if need be, and checks that it can be written.
    pub fn open(root: &Path) -> Result<Self, Error> {
        let probe = fs::create_dir_all(root).and_then(|()| tempfile::tempfile_in(root));
        probe.map_err(Error::write(root))?;
        Ok(Self::at(root))
    }

    /// A folder that is only read, and need not exist.
    pub fn at(root: &Path) -> Self {
        Self { root: root.into() }
    }

    /// The folder that holds, or would hold, the half with this provenance.
    pub fn folder<H: StoredPart>(&self, provenance: &Provenance) -> PathBuf {
        let inputs = format!("{}{}", provenance.subject_digest, provenance.settings);
        let key = blake3::hash(inputs.as_bytes()).to_hex();
        (self.root.join(&provenance.subject)).join(format!("{}-{}", H::NAME, &key[..KEY_DIGITS]))
    }

    /// Whether the half with this provenance is stored.
    pub fn holds<H: StoredPart>(&self, provenance: &Provenance) -> bool {
        self.folder::<H>(provenance).exists()
    }

    /// A folder among a subject's results, for files that are no result. Its path is absolute.
    pub fn draft_folder(&self, subject: &str) -> Result<tempfile::TempDir, Error> {
        let parent = self.root.join(subject);
        let draft = fs::create_dir_all(&parent)
            .and_then(|()| tempfile::TempDir::with_prefix_in(DRAFT_PREFIX, &parent));
        draft.map_err(Error::write(&parent))
    }

    /// The stored half with this provenance, if there is one.
    pub fn load<H: StoredPart>(&self, provenance: &Provenance) -> Result<Option<H>, Error> {
        let (path, keys) = (self.folder::<H>(provenance), provenance.keys());
        (path.exists().then(|| H::read(&Folder { path, keys }))).transpose()
    }

    /// Stores a half beside those with another provenance. One with the same is set aside.
    pub fn save<H: StoredPart>(&self, provenance: &Provenance, half: &H) -> Result<(), Error> {
        let path = self.folder::<H>(provenance);
        let draft = self.draft_folder(&provenance.subject)?;
        let folder = Folder {
            path: draft.path().into(),
            keys: provenance.keys(),
        };
        half.write(&folder).map_err(Error::write(&path))?;
        loop {
            match fs::rename(draft.path(), &path) {
                Err(error) if is_taken(&error) => self.set_aside::<H>(provenance)?,
                result => return result.map_err(Error::write(&path)),
            }
        }
    }

    /// Renames the half with this provenance, if there is one, so that nothing loads or lists it.
    pub fn set_aside<H: StoredPart>(&self, provenance: &Provenance) -> Result<(), Error> {
        let path = self.folder::<H>(provenance);
        let name = path.file_name().unwrap_or_default().display();
        let mut number = 1;
        loop {
            let aside = path.with_file_name(format!("{REPLACED_PREFIX}{number}-{name}"));
            match fs::rename(&path, aside) {
                Err(error) if is_taken(&error) => number += 1,
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                result => return result.map_err(Error::write(&path)),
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

impl Folder {
    pub(crate) fn write<Row>(
        &self,
        table: &str,
        draft: Draft<Row>,
        more: &[(&str, String)],
    ) -> io::Result<()> {
        let mut keys = self.keys.clone();
        keys.extend(
            more.iter()
                .map(|(key, value)| (key.to_string(), value.clone())),
        );
        draft.write(&File::create(self.file(table))?, table, &keys)
    }

    pub(crate) fn read(&self, name: &str) -> Result<Table, Error> {
        let fix = format!("delete {} to measure it again", self.path.display());
        let table = Table::read_part(&self.file(name), name, &fix)?;
        let agrees = |key| table.keys.get(key) == self.keys.get(key);
        let belongs = agrees("subject_digest") && agrees("settings");
        table.check(belongs, "is not a part of this measurement")?;
        Ok(table)
    }

    pub(crate) fn has(&self, table: &str) -> bool {
        self.file(table).exists()
    }

    pub(crate) fn write_omissions(&self, omissions: &[Omission]) -> io::Result<()> {
        let draft = Draft::new(omissions)
            .column("kind", |it| it.kind.name())
            .column("reason", |it| it.reason.as_str())
            .column("file", |it| it.file.as_deref())
            .column("line", |it| it.line)
            .column("name", |it| it.name.as_str())
            .column("amount", |it| it.amount);
        self.write("omissions", draft, &[])
    }

    pub(crate) fn read_omissions(&self) -> Result<Vec<Omission>, Error> {
        let table = self.read("omissions")?;
        let kinds = table.variants("kind")?;
        let (reasons, names) = (table.texts("reason")?, table.texts("name")?);
        let (files, lines) = (
            table.optional_texts("file")?,
            table.optional_numbers("line")?,
        );
        let amounts = table.numbers("amount")?;
        let omission = |row: usize| Omission {
            kind: kinds[row],
            reason: reasons[row].clone(),
            file: files[row].clone(),
            line: lines[row],
            name: names[row].clone(),
            amount: amounts[row],
            failure: None,
        };
        Ok((0..table.height()).map(omission).collect())
    }

    fn file(&self, table: &str) -> PathBuf {
        self.path.join(format!("{table}.parquet"))
    }
}
