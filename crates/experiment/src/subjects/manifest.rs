//! The manifest of a subject: a TOML file with its source and its selection.

use lab_producer::{Origin, Selection, Subject};
use serde::Deserialize;

use super::document::{Document, with_slashes};
use super::origins;
use crate::failure::Failure;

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

/// Reads the subject that a manifest describes. By default it has the name of the file.
pub fn read(document: &Document) -> Result<Subject, Failure> {
    let Manifest {
        name,
        source,
        mut select,
    } = document.parse("manifest")?;
    for glob in select.files.iter_mut().chain(&mut select.exclude_files) {
        *glob = with_slashes(glob);
    }
    let path = &document.path;
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    Ok(Subject {
        origin: origin(document, source).map_err(|failure| failure.about(path.display()))?,
        name: name.unwrap_or(stem.into()),
        selection: select,
        unread_settings: None,
    })
}

fn origin(document: &Document, source: Source) -> Result<Origin, Failure> {
    let has_crate_keys = source.lock.is_some() || !source.unused_dev_dependencies.is_empty();
    if has_crate_keys && source.published.is_none() || source.rev.is_some() && source.git.is_none()
    {
        return Err(Failure::input(
            "`lock` and `unused-dev-dependencies` go with `crate`, and `rev` with `git`; remove the key",
        ));
    }
    match (source.published, source.path, source.git, source.maven) {
        (Some(published), None, None, None) => {
            let (name, version) = origins::published(&published)?;
            let lock = source
                .lock
                .map(|path| document.read(&document.beside(&path)));
            Ok(Origin::Registry {
                name,
                version,
                lock: lock.transpose()?,
                unused: source.unused_dev_dependencies,
            })
        }
        (None, Some(path), None, None) if document.is_builtin => Ok(Origin::Files(
            document.host.builtin.tree(&document.beside(&path)),
        )),
        (None, Some(path), None, None) => {
            origins::project_folder(document.host, &document.beside(&path)).map(Origin::Folder)
        }
        (None, None, Some(url), None) => Ok(Origin::Git {
            url,
            revision: source.rev,
        }),
        (None, None, None, Some(artifact)) => origins::artifact(&artifact),
        _ => Err(Failure::input(
            "[source] must have exactly one of `crate`, `path`, `git` and `maven`",
        )),
    }
}
