//! Gives the copy git repositories of its own, for the tests and build scripts that ask git.
//!
//! Each holds copies of the original's references and index, and borrows its objects, which git
//! only reads. It has no hooks, and no setting that names a place to write to or holds a secret.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use lab_producer::git::Git;
use lab_producer::{Error, files};
use walkdir::WalkDir;

use super::prune::remove_others;

/// The prefixes of the names of the entries of `.git` that are copied.
const COPIED: [&str; 8] = [
    "HEAD",
    "index",
    "sharedindex.",
    "packed-refs",
    "refs",
    "reftable",
    "shallow",
    "info",
];
/// The folder that holds what a linked worktree shares with the others.
const COMMON: &str = "common";
/// A regular expression for the keys of git's configuration that are copied.
const SETTINGS: &str = "^(core\\.(repositoryformatversion|filemode|ignorecase|symlinks|autocrlf|eol)\
    |extensions\\.(objectformat|refstorage)|user\\.(name|email)\
    |remote\\..*\\.(url|fetch)|branch\\..*\\.(remote|merge))$";

/// The folders and files of a repository, by their paths in it. A folder has no content.
type Entries = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// Gives `copy` a `.git` with the references and index of `original`, touching only what differs.
pub(crate) fn mirror(original: &Path, copy: &Path) -> Result<(), Error> {
    let copy = copy.join(".git");
    let Some(own) = git_folder(original) else {
        return files::remove(&copy);
    };
    let mut entries = Entries::new();
    add_copies(&mut entries, &own, Path::new(""));
    // A linked worktree shares most of its repository with the others.
    let common = follow(&own.join("commondir"), "");
    let place = Path::new(if common.is_some() { COMMON } else { "" });
    if let Some(common) = &common {
        add_copies(&mut entries, common, place);
        entries.insert("commondir".into(), Some(format!("{COMMON}\n").into()));
    }
    let common = common.unwrap_or(own);
    let objects = [common.join("objects").as_os_str().as_bytes(), b"\n"].concat();
    entries.insert(place.join("objects/info/alternates"), Some(objects));
    entries.insert(place.join("config"), Some(configuration(&common).into()));
    if !copy.is_dir() || copy.is_symlink() {
        files::remove(&copy)?;
    }
    remove_others(&copy, &[], &|path, is_folder| {
        let mut inside = entries.range(path.to_owned()..);
        inside.next().is_some_and(|(wanted, content)| {
            wanted.starts_with(path) && is_folder == (wanted != path || content.is_none())
        })
    })?;
    for (path, content) in &entries {
        match content {
            Some(content) => files::write(&copy.join(path), content)?,
            None => files::create_folder(&copy.join(path))?,
        }
    }
    Ok(())
}

/// Maps a path through the `.git` of the user's folder, laid out as in our copy, to the place where
/// the repository really keeps that file. Any other path is returned as it is.
pub(crate) fn real_path(path: PathBuf) -> PathBuf {
    let find = || {
        let git = path.ancestors().find(|folder| folder.ends_with(".git"))?;
        let (own, inside) = (git_folder(git.parent()?)?, path.strip_prefix(git).ok()?);
        let common = follow(&own.join("commondir"), "");
        match (inside.strip_prefix(COMMON), common) {
            (Ok(inside), Some(common)) => Some(common.join(inside)),
            _ => Some(own.join(inside)),
        }
    };
    find().unwrap_or(path)
}

/// The repository of a folder. In a submodule or a linked worktree, `.git` is a file that names it.
fn git_folder(folder: &Path) -> Option<PathBuf> {
    let git = folder.join(".git");
    if git.is_dir() {
        git.canonicalize().ok()
    } else {
        follow(&git, "gitdir: ")
    }
}

/// Reads a file that holds `prefix` and then a path, and returns the real path of that folder.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    let named = file.with_file_name(text.strip_prefix(prefix)?.trim_end());
    named.canonicalize().ok()
}

fn add_copies(entries: &mut Entries, repository: &Path, place: &Path) {
    let is_copied = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        !name.ends_with(".lock")
            && (entry.depth() != 1 || COPIED.iter().any(|start| name.starts_with(start)))
    };
    let walk = WalkDir::new(repository).follow_links(true).min_depth(1);
    for entry in walk.into_iter().filter_entry(is_copied).flatten() {
        let path = place.join(files::relative(entry.path(), repository));
        if entry.file_type().is_dir() {
            entries.insert(path, None);
        } else if let Ok(content) = fs::read(entry.path()) {
            entries.insert(path, Some(content));
        }
    }
}

/// The text of `config` for the copy of a repository. Without git, it holds only the defaults.
fn configuration(repository: &Path) -> String {
    let file = repository.join("config");
    let mut arguments = Vec::from(["config", "--null", "--file"].map(OsStr::new));
    arguments.extend([file.as_os_str(), "--get-regexp".as_ref(), SETTINGS.as_ref()]);
    let output = Git::in_folder(Path::new("/")).run(&arguments);
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    config_file(&String::from_utf8_lossy(&listing))
}

/// Turns the output of `git config --null` into a file with those settings, by which no hook runs,
/// nothing can be pushed, and no URL holds a password.
fn config_file(listing: &str) -> String {
    let mut text = String::from("[core]\n\tbare = false\n\thooksPath = /dev/null\n");
    for setting in listing.split_terminator('\0') {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
        let (table, name) = key.rsplit_once('.').unwrap_or_default();
        text += &match table.split_once('.') {
            Some((section, subsection)) => format!("[{section} {}]\n", quoted(subsection)),
            None => format!("[{table}]\n"),
        };
        if name == "url" {
            text += &format!("\turl = {}\n", quoted(&without_credentials(value)));
            text += "\tpushurl = /dev/null\n";
        } else {
            text += &format!("\t{name} = {}\n", quoted(value));
        }
    }
    text
}

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', "\\n"))
}

fn without_credentials(url: &str) -> String {
    match url.split_once("://") {
        Some((scheme, rest)) if scheme.starts_with("http") => {
            let authority = rest.split('/').next().unwrap_or_default();
            let host = authority.rfind('@').map_or(0, |at| at + 1);
            format!("{scheme}://{}", &rest[host..])
        }
        _ => url.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(listing: &str, expected: &str) {
        let defaults = config_file("");
        assert_eq!(config_file(listing).strip_prefix(&defaults), Some(expected));
    }

    #[test]
    fn a_remote_loses_its_password_and_takes_no_push() {
        check(
            "remote.origin.url\nhttps://me:word@example.org/a@b\0",
            "[remote \"origin\"]\n\turl = \"https://example.org/a@b\"\n\tpushurl = /dev/null\n",
        );
    }

    #[test]
    fn values_are_quoted_and_a_bare_key_is_true() {
        check("user.name\nA \"B\"\0", "[user]\n\tname = \"A \\\"B\\\"\"\n");
        check("core.symlinks\0", "[core]\n\tsymlinks = \"true\"\n");
    }
}
