//! Puts a subject's code into a folder, wherever it comes from.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Error, Origin, Subject, Workshop, cargo, files, mirror};
use lab_workshop::last_lines;

/// The folder of the subject's pristine code. `scratch` holds it if it has none of its own.
pub(crate) fn folder(subject: &Subject, scratch: &Path) -> PathBuf {
    match &subject.origin {
        Origin::Folder(folder) => folder.clone(),
        _ => scratch.join("source"),
    }
}

/// Fills the subject's [`folder`], and returns it.
pub(crate) fn fetch(
    workshop: &Workshop,
    subject: &Subject,
    scratch: &Path,
) -> Result<PathBuf, Error> {
    let folder = folder(subject, scratch);
    match &subject.origin {
        Origin::Folder(_) => return Ok(folder),
        Origin::Registry { .. } if folder.exists() => return Ok(folder),
        _ => workshop.progress.phase("fetching", None),
    }
    let draft = scratch.join("draft");
    files::remove(&draft)?;
    match &subject.origin {
        Origin::Folder(_) | Origin::Maven(_) => {}
        Origin::Registry {
            name,
            version,
            lock,
            unused,
        } => {
            let download = scratch.join("download");
            let unpacked = cargo::download(name, version, &download, subject.selection.offline)?;
            mirror::copy_tree(workshop, &unpacked, &draft)?;
            (lock.iter()).try_for_each(|lock| files::write(&draft.join("Cargo.lock"), lock))?;
            drop_dev_dependencies(&draft.join("Cargo.toml"), unused)?;
        }
        Origin::Git { url, revision } => clone(url, &commit(url, revision.as_deref())?, &draft)?,
        Origin::Files(texts) => {
            (texts.iter()).try_for_each(|(path, text)| files::write(&draft.join(path), text))?;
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

/// The commit that a branch or a tag stands for today. Anything else is taken for a commit.
pub(crate) fn commit(url: &str, revision: Option<&str>) -> Result<String, Error> {
    let revision = revision.unwrap_or("HEAD");
    if revision.len() == 40 && revision.bytes().all(|it| it.is_ascii_hexdigit()) {
        return Ok(revision.into());
    }
    let listing = git(
        url,
        Command::new("git").args(["ls-remote", "--", url, revision]),
    )?;
    listing
        .split_whitespace()
        .next()
        .map(String::from)
        .ok_or_else(|| {
            let fix = "name a branch, a tag or a whole commit id";
            Error::Input(format!("{url} has no revision `{revision}`; {fix}"))
        })
}

fn clone(url: &str, commit: &str, folder: &Path) -> Result<(), Error> {
    files::create_folder(folder)?;
    let steps: [&[&str]; 5] = [
        &["init"],
        &["remote", "add", "--", "origin", url],
        &["fetch", "--depth=1", "origin", commit],
        &["checkout", "FETCH_HEAD"],
        &["submodule", "update", "--init", "--recursive"],
    ];
    (steps.iter()).try_for_each(|step| {
        git(url, Command::new("git").current_dir(folder).args(*step)).map(drop)
    })
}

fn git(url: &str, command: &mut Command) -> Result<String, Error> {
    let output = lab_process::output(command.env("GIT_TERMINAL_PROMPT", "0"));
    match output.map_err(|cause| Error::start("git", cause))? {
        it if it.status.success() => Ok(String::from_utf8_lossy(&it.stdout).into()),
        it => Err(Error::Download {
            what: url.into(),
            report: last_lines(&it.stderr),
        }),
    }
}

fn drop_dev_dependencies(manifest: &Path, names: &[String]) -> Result<(), Error> {
    let mut table = files::read_toml(manifest)?;
    for name in names {
        let dependencies = table.get_mut("dev-dependencies");
        if dependencies
            .and_then(|it| it.as_table_mut()?.remove(name))
            .is_none()
        {
            let fix = "remove it from `unused-dev-dependencies`";
            return Err(Error::Input(format!(
                "`{name}` is no dev-dependency; {fix}"
            )));
        }
    }
    files::write(manifest, table.to_string())
}
