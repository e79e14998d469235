//! Puts a subject's code into a folder, wherever it comes from.

use std::path::{Path, PathBuf};

use lab_producer::checkout::{self, SHA256_DIGITS, run_git};
use lab_producer::{Context, Error, Origin, Subject, files};

use super::mirror;
use crate::cargo;

/// How many digits a commit id has under SHA-1.
const SHA1_DIGITS: usize = 40;
/// The prefixes under which a revision is looked for among a repository's references, in order. As
/// in `git clone`, a branch comes before a tag.
const REFERENCE_PREFIXES: [&str; 5] = ["", "refs/heads/", "refs/tags/", "refs/", "refs/remotes/"];

/// The folder of the subject's unchanged code, which lies in `scratch` if it is downloaded.
pub(crate) fn folder(subject: &Subject, scratch: &Path) -> PathBuf {
    match &subject.origin {
        Origin::Folder(folder) => folder.clone(),
        _ => scratch.join("source"),
    }
}

/// Downloads or writes the subject's code into its [`folder`] if needed, and returns that folder.
pub(crate) fn fetch(
    context: &Context,
    subject: &Subject,
    scratch: &Path,
) -> Result<PathBuf, Error> {
    let folder = folder(subject, scratch);
    match &subject.origin {
        Origin::Folder(_) => return Ok(folder),
        Origin::Registry { .. } if folder.exists() => {
            tracing::debug!("{} is already downloaded", subject.name);
            return Ok(folder);
        }
        _ => context.progress.phase("fetching", None),
    }
    let draft = scratch.join("draft");
    files::remove(&draft)?;
    match &subject.origin {
        Origin::Folder(_) | Origin::Artifact(_) | Origin::Stored(_) => {}
        Origin::Registry {
            name,
            version,
            lock,
            unused,
        } => {
            let download = scratch.join("download");
            let unpacked = cargo::download(name, version, &download, subject.selection.offline)?;
            mirror::copy_tree(context, &unpacked, &draft)?;
            if let Some(lock) = lock {
                files::write(&draft.join("Cargo.lock"), lock)?;
            }
            drop_dev_dependencies(&draft.join("Cargo.toml"), unused)?;
        }
        Origin::Git { url, revision } => {
            checkout::clone(url, &commit(url, revision.as_deref())?, &draft)?;
            checkout::add_submodules(url, &draft)?;
        }
        Origin::Files(texts) => {
            for (path, text) in texts {
                files::write(&draft.join(path), text)?;
            }
        }
    }
    if !draft.join("Cargo.toml").is_file() {
        let message = "it has no Cargo.toml at its root; clone it, and name the crate's folder";
        return Err(Error::Input(message.into()));
    }
    mirror::make_workspace_root(&draft)?;
    files::remove(&folder)?;
    std::fs::rename(&draft, &folder).map_err(Error::file("create", &folder))?;
    Ok(folder)
}

/// The commit id that a branch, a tag or a whole id stands for today in a remote repository.
pub(crate) fn commit(url: &str, revision: Option<&str>) -> Result<String, Error> {
    let revision = revision.unwrap_or("HEAD");
    if [SHA1_DIGITS, SHA256_DIGITS].contains(&revision.len())
        && revision.bytes().all(|digit| digit.is_ascii_hexdigit())
    {
        return Ok(revision.into());
    }
    // Git lists every reference that ends in the revision, such as `backport/main` for `main`.
    let listing = run_git(Path::new("."), url, &["ls-remote", "--", url, revision])?;
    for prefix in REFERENCE_PREFIXES {
        let ending = format!("\t{prefix}{revision}");
        if let Some(id) = listing.lines().find_map(|line| line.strip_suffix(&ending)) {
            return Ok(id.into());
        }
    }
    let fix = "name a branch, a tag or a whole commit id";
    Err(Error::Input(format!(
        "{url} has no revision `{revision}`; {fix}"
    )))
}

fn drop_dev_dependencies(manifest: &Path, names: &[String]) -> Result<(), Error> {
    let mut table = files::read_toml(manifest)?;
    for name in names {
        let dependencies = table.get_mut("dev-dependencies");
        let removed = dependencies.and_then(|table| table.as_table_mut()?.remove(name));
        if removed.is_none() {
            let fix = "remove it from `unused-dev-dependencies`";
            return Err(Error::Input(format!(
                "`{name}` is no dev-dependency; {fix}"
            )));
        }
    }
    files::write(manifest, table.to_string())
}
