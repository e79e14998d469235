//! The files of a subject, by the names that they have in its copy.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;
use lab_producer::{Context, Error, Origin, Subject, files};

use crate::syntax::source::Source;

const MAX_FILES: usize = 20_000;
const MAX_FOLDER_MEGABYTES: u64 = 256;
const MAX_FILE_MEGABYTES: u64 = 16;

/// What a file is for, going by its extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Constructs,
    Commands,
    Facts,
    Input,
    Expected,
}

/// The files in a subject's folder, and those of tests that lie elsewhere.
pub struct Folder {
    pub root: PathBuf,
    /// The real path of each file, by its name in the copy.
    pub files: BTreeMap<String, PathBuf>,
    /// The folders and files in the copy that `--test-package` names.
    pub test_places: Vec<String>,
}

impl Role {
    /// The role of the file with this name, which may end in `.gz`. Case does not matter.
    pub fn of(name: &str) -> Option<Self> {
        let (_, extension) = without_gz(name).rsplit_once('.')?;
        Some(match &*extension.to_lowercase() {
            "clp" => Self::Constructs,
            "bat" | "tst" => Self::Commands,
            "fct" | "facts" => Self::Facts,
            "in" => Self::Input,
            "out" | "expected" => Self::Expected,
            _ => return None,
        })
    }
}

impl Folder {
    /// Lists the files of a subject. Fails if they are too many to be copied for each job.
    pub fn of(context: &Context, subject: &Subject) -> Result<Self, Error> {
        let Origin::Folder(root) = &subject.origin else {
            return Err(Error::Input("a rule base must lie in a folder".into()));
        };
        let mut folder = Self {
            root: root.clone(),
            files: BTreeMap::new(),
            test_places: Vec::new(),
        };
        folder.add(context, root, Path::new(""));
        for place in &subject.selection.test_packages {
            folder.add_tests(context, place)?;
        }
        let sizes = folder.files.values().flat_map(|path| path.metadata());
        let bytes: u64 = sizes.map(|metadata| metadata.len()).sum();
        if folder.files.len() > MAX_FILES || bytes > MAX_FOLDER_MEGABYTES << 20 {
            return Err(Error::Input(format!(
                "{} holds more than {MAX_FILES} files or {MAX_FOLDER_MEGABYTES} MB, and each job \
                 needs a copy; move the rule base to a folder of its own",
                root.display()
            )));
        }
        Ok(folder)
    }

    /// The content of a file of text, unpacked, and in UTF-8 if it was in UTF-16.
    pub fn bytes(&self, name: &str) -> Result<Vec<u8>, Error> {
        let path = &self.files[name];
        let mut bytes = files::read(path)?;
        let most = MAX_FILE_MEGABYTES << 20;
        if bytes.starts_with(&[0x1f, 0x8b]) {
            let packed = std::mem::take(&mut bytes);
            let mut unpacked = MultiGzDecoder::new(&packed[..]).take(most + 1);
            let read = unpacked.read_to_end(&mut bytes);
            read.map_err(Error::file("unpack", path))?;
        }
        if bytes.len() as u64 > most {
            let message = format!("{name} is larger than {MAX_FILE_MEGABYTES} MB; split it");
            return Err(Error::Input(message));
        }
        Ok(match Encoding::for_bom(&bytes) {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => {
                encoding.decode(&bytes).0.into_owned().into_bytes()
            }
            _ => bytes,
        })
    }

    pub fn source(&self, name: &str) -> Result<Source, Error> {
        Source::read(name, self.bytes(name)?)
    }

    /// Adds the file or the files at `path`, which is called `name` in the copy.
    fn add(&mut self, context: &Context, path: &Path, name: &Path) {
        let mut found = Vec::new();
        if path.is_file() {
            found.push((name.to_owned(), path.to_owned()));
        }
        for (entry, is_folder) in files::project_entries(context, path) {
            if !is_folder {
                found.push((name.join(&entry), path.join(entry)));
            }
        }
        // A file that has been unpacked comes before its archive, and stands for it.
        for (name, path) in found.into_iter().rev() {
            self.files.insert(name_in_copy(&name), path);
        }
    }

    /// Finds the tests at a path from the subject's folder, or else from the current one.
    fn add_tests(&mut self, context: &Context, place: &str) -> Result<(), Error> {
        let candidates = [
            self.root.join(place),
            self.root.join(format!("{place}.gz")),
            place.into(),
        ];
        let Some(path) = candidates.iter().find_map(|path| path.canonicalize().ok()) else {
            return Err(Error::Input(format!(
                "there is no `{place}` in {} or in the current folder; give --test-package the \
                 folder of the tests",
                self.root.display()
            )));
        };
        let name = match path.strip_prefix(&self.root) {
            Ok(inside) => inside.to_owned(),
            Err(_) => {
                let mut name = path.file_name().unwrap_or_default().to_owned();
                while self.root.join(&name).exists() && !name.is_empty() {
                    name.push("+");
                }
                self.add(context, &path, Path::new(&name));
                name.into()
            }
        };
        self.test_places.push(name_in_copy(&name));
        Ok(())
    }
}

/// A file's name without its extension, and without `.gz` after that.
pub fn stem(name: &str) -> &str {
    let name = without_gz(name);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

pub fn without_gz(name: &str) -> &str {
    let stem = name.strip_suffix(".gz").or(name.strip_suffix(".GZ"));
    stem.unwrap_or(name)
}

fn name_in_copy(path: &Path) -> String {
    let name = path.to_string_lossy();
    match Role::of(&name) {
        Some(_) => without_gz(&name).into(),
        None => name.into(),
    }
}

/// Whether a file is hidden, as are the locks and backups that editors leave beside a source.
pub fn is_hidden(name: &str) -> bool {
    name.split('/').any(|part| part.starts_with('.'))
}
