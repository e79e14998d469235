//! Checks out one commit of a repository in a folder of lab's. The repository is only read.

use std::path::{Path, PathBuf};

use super::git::Git;
use super::{cache, files};
use crate::{Context, Error, Subject, last_lines};

/// How many digits a commit id has under SHA-256.
pub const SHA256_DIGITS: usize = 64;

/// Makes `folder` a repository with only this commit, and checks that out without its submodules.
pub fn clone(url: &str, commit: &str, folder: &Path) -> Result<(), Error> {
    files::create_folder(folder)?;
    let format = if commit.len() == SHA256_DIGITS {
        "--object-format=sha256"
    } else {
        "--object-format=sha1"
    };
    let steps: [&[&str]; 4] = [
        &["init", format],
        &["remote", "add", "--", "origin", url],
        &["fetch", "--depth=1", "origin", commit],
        &["checkout", "FETCH_HEAD"],
    ];
    for step in steps {
        run_git(folder, url, step)?;
    }
    Ok(())
}

/// Checks out the submodules of a [`clone`].
pub fn add_submodules(url: &str, folder: &Path) -> Result<(), Error> {
    let arguments = ["submodule", "update", "--init", "--recursive"];
    run_git(folder, url, &arguments).map(drop)
}

/// Checks out a commit of a repository on this machine, unless the cache holds it, and returns its
/// folder there. The `subject` decides which folder of the cache that is.
pub fn in_cache(
    context: &Context,
    subject: &Subject,
    repository: &str,
    commit: &str,
) -> Result<PathBuf, Error> {
    let reservation = cache::reserve(context, subject)?;
    let [folder, draft] = ["checkout", "draft"].map(|name| reservation.scratch.join(name));
    if folder.exists() {
        return Ok(folder);
    }
    context.progress.phase("checking out", None);
    files::remove(&draft)?;
    clone(repository, commit, &draft)?;
    if let Err(error) = add_submodules(repository, &draft) {
        let remark = format!("its submodules are missing: {error}");
        context.progress.remark(&remark);
    }
    std::fs::rename(&draft, &folder).map_err(Error::file("create", &folder))?;
    Ok(folder)
}

/// Runs one step of fetching a repository, and returns what git prints.
pub fn run_git(folder: &Path, url: &str, arguments: &[&str]) -> Result<String, Error> {
    let output = Git::in_folder(folder).run(arguments)?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    Err(Error::Unusable(format!(
        "cannot download {url}:\n{}\nCheck that git can clone it without asking for a password.",
        last_lines(&output.stderr)
    )))
}
