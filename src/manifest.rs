//! The TOML files that users write, and among them the manifest of a subject.

use std::path::{Path, PathBuf};

use lab_model::text::with_nearest_key;
use lab_producer::{Origin, Selection, Subject};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::failure::Failure;
use crate::{builtin, subjects};

/// Far above any manifest or lock file.
const MAX_BYTES: u64 = 16 << 20;

const ONE_SOURCE: &str = "[source] must have exactly one of `crate`, `path`, `git` and `maven`";

/// A file on the disk or in the binary.
pub struct Document {
    pub path: PathBuf,
    is_builtin: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    name: Option<String>,
    source: Source,
    #[serde(default)]
    select: Selection,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Source {
    #[serde(rename = "crate")]
    published: Option<String>,
    lock: Option<String>,
    #[serde(default)]
    unused_dev_dependencies: Vec<String>,
    path: Option<String>,
    maven: Option<String>,
    git: Option<String>,
    rev: Option<String>,
}

impl Document {
    /// The file `name` from `base`; or `name.toml` in `folder`, here, further up or built in.
    pub fn find(name: &str, base: &Path, folder: &str) -> Option<Self> {
        let listed = Path::new(folder).join(format!("{name}.toml"));
        let above = std::path::absolute(base.join(".")).unwrap_or_default();
        let mut on_disk = [base.join(name)]
            .into_iter()
            .chain(above.ancestors().map(|it| it.join(&listed)));
        match on_disk.find(|it| it.is_file()) {
            Some(path) => Some(Self {
                path,
                is_builtin: false,
            }),
            None => builtin::file(&listed).map(|_| Self {
                path: listed,
                is_builtin: true,
            }),
        }
    }

    /// The folder from which its relative paths start.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// A path that it gives.
    pub fn beside(&self, path: &str) -> PathBuf {
        self.folder().join(with_slashes(path))
    }

    pub fn parse<T: DeserializeOwned>(&self, what: &str) -> Result<T, Failure> {
        let text = self.read(&self.path)?;
        toml::from_str(&text).map_err(|error| {
            let (path, error) = (self.path.display(), with_nearest_key(&error.to_string()));
            let fix = match error.contains('\\') {
                true => "In a path, write / for each backslash.",
                false => "Correct it; docs/files.md lists the keys.",
            };
            Failure::input(format!("{path} is no valid {what}: {error}\n{fix}"))
        })
    }

    pub fn subject(&self) -> Result<Subject, Failure> {
        let mut manifest: Manifest = self.parse("manifest")?;
        let Selection {
            files,
            exclude_files,
            ..
        } = &mut manifest.select;
        (files.iter_mut().chain(exclude_files)).for_each(|it| *it = with_slashes(it));
        let stem = self.path.file_stem().unwrap_or_default().to_string_lossy();
        Ok(Subject {
            origin: self
                .origin(manifest.source)
                .map_err(|it| it.about(self.path.display()))?,
            name: manifest.name.unwrap_or(stem.into()),
            selection: manifest.select,
        })
    }

    fn origin(&self, source: Source) -> Result<Origin, Failure> {
        let for_crate = source.lock.is_some() || !source.unused_dev_dependencies.is_empty();
        let misplaced =
            for_crate && source.published.is_none() || source.rev.is_some() && source.git.is_none();
        let has_other = source.published.is_some() || source.path.is_some() || source.git.is_some();
        match (source.published, source.path, source.git) {
            _ if misplaced => Err(Failure::input(
                "`lock` and `unused-dev-dependencies` go with `crate`, and `rev` with `git`; remove the key",
            )),
            _ if source.maven.is_some() && has_other => Err(Failure::input(ONE_SOURCE)),
            (Some(published), None, None) => {
                let (name, version) = subjects::published(&published)?;
                Ok(Origin::Registry {
                    lock: (source.lock.map(|it| self.read(&self.beside(&it)))).transpose()?,
                    unused: source.unused_dev_dependencies,
                    name,
                    version,
                })
            }
            (None, Some(path), None) if self.is_builtin => {
                Ok(Origin::Files(builtin::tree(&self.beside(&path))))
            }
            (None, Some(path), None) => {
                subjects::project_folder(&self.beside(&path)).map(Origin::Folder)
            }
            (None, None, Some(url)) => Ok(Origin::Git {
                url,
                revision: source.rev,
            }),
            _ => (source.maven).map_or(Err(Failure::input(ONE_SOURCE)), |it| {
                subjects::artifact(&it)
            }),
        }
    }

    fn read(&self, path: &Path) -> Result<String, Failure> {
        let text = match builtin::file(path) {
            Some(text) if self.is_builtin => Ok(text.into()),
            _ => crate::terminal::with_notices(|notices| {
                lab_import::read_text(path, MAX_BYTES, notices)
            }),
        };
        text.map_err(|error| {
            let what = format!("cannot read {}", path.display());
            Failure::io(what, &error, "name a text file in UTF-8")
        })
    }
}

/// A file that was written on Windows may have its separator in a path.
pub fn with_slashes(path: &str) -> String {
    path.replace('\\', "/")
}
