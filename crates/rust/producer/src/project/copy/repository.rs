//! Gives the copy git repositories of its own, for the tests and build scripts that ask git.
//!
//! Each holds copies of the original's references and index, and borrows its objects, which git
//! only reads. It has no hooks, and no setting that names a place to write to or holds a secret.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use walkdir::WalkDir;

use lab_producer::{Error, files};

/// What the names of the files and folders that are copied start with.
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
/// The settings that are copied.
const SETTINGS: &str = "^(core\\.(repositoryformatversion|filemode|ignorecase|symlinks|autocrlf|eol)\
    |extensions\\.(objectformat|refstorage)|user\\.(name|email)\
    |remote\\..*\\.(url|fetch)|branch\\..*\\.(remote|merge))$";
/// The variables by which a git would leave the copy, as under a hook.
pub(crate) const LOCATION_VARIABLES: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_COMMON_DIR",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_CONFIG",
    "GIT_PREFIX",
];

/// The folders and files of a repository, by their paths in it. A folder has no content.
type Entries = BTreeMap<PathBuf, Option<Vec<u8>>>;

/// Makes `.git` in the folder `copy` stand for that in `original`, and touches only what differs.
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
    crate::project::copy::mirror::remove_others(&copy, &[], &|path, is_folder| {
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

/// Where the user's repository really keeps what a path through `.git` names in our copy of it.
/// Any other path is returned as it is.
pub(crate) fn real_path(path: PathBuf) -> PathBuf {
    let find = || {
        let git = path.ancestors().find(|folder| folder.ends_with(".git"))?;
        let (own, inside) = (git_folder(git.parent()?)?, path.strip_prefix(git).ok()?);
        match (
            inside.strip_prefix(COMMON),
            follow(&own.join("commondir"), ""),
        ) {
            (Ok(inside), Some(common)) => Some(common.join(inside)),
            _ => Some(own.join(inside)),
        }
    };
    find().unwrap_or(path)
}

/// In a submodule or a linked worktree, `.git` is a file that names the repository.
fn git_folder(folder: &Path) -> Option<PathBuf> {
    let git = folder.join(".git");
    if git.is_dir() {
        git.canonicalize().ok()
    } else {
        follow(&git, "gitdir: ")
    }
}

/// The folder that a file names after a prefix.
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

/// Without git on this machine, a repository gets the default settings.
fn configuration(repository: &Path) -> String {
    let mut command = Command::new("git");
    command
        .current_dir("/")
        .args(["config", "--null", "--file"]);
    command.arg(repository.join("config"));
    for name in LOCATION_VARIABLES {
        command.env_remove(name);
    }
    let output = lab_process::output(command.args(["--get-regexp", SETTINGS]));
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    let mut text = String::from("[core]\n\tbare = false\n\thooksPath = /dev/null\n");
    for setting in String::from_utf8_lossy(&listing).split_terminator('\0') {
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
