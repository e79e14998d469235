//! Reading and writing files, with errors that name them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use crate::{Error, Workshop, cache};

/// Build tools mark their output folders with a file of this name.
pub const CACHE_TAG: &str = "CACHEDIR.TAG";
/// The permissions of a folder that only its owner can use.
pub const OWNER_ONLY: u32 = 0o700;

/// The whole file.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::file("read", path))
}

/// With those above it.
pub fn create_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(Error::file("create", path))
}

/// Leaves an equal file alone, so that cargo does not build it again.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|it| it == content.as_ref()) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), create_folder)?;
    // It may be read-only, or a link that must not be written through.
    remove(path)?;
    fs::write(path, content).map_err(Error::file("write", path))
}

/// Keeps the permissions, but lets us write. A file that cannot be read is of no use to a build.
pub fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    let (Ok(content), Ok(metadata)) = (fs::read(from), from.metadata()) else {
        return Ok(());
    };
    write(to, content)?;
    set_mode(to, metadata.permissions().mode() | 0o200)
}

/// Sets its permissions.
pub fn set_mode(path: &Path, mode: u32) -> Result<(), Error> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).map_err(Error::file("write", path))
}

/// Removes a file, a link or a whole folder, if it is there. It follows no link, and the
/// permissions of the folders that it removes do not stop it.
pub fn remove(path: &Path) -> Result<(), Error> {
    match fs::symlink_metadata(path) {
        Ok(it) if it.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock_folders(path);
            fs::remove_dir_all(path)
        }),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
    .map_err(Error::file("remove", path))
}

/// Lets the owner list and change a folder and all folders in it. It follows no link.
pub fn unlock_folders(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        let mode = match fs::symlink_metadata(&folder) {
            Ok(metadata) if metadata.is_dir() => metadata.permissions().mode(),
            _ => continue,
        };
        if mode & OWNER_ONLY != OWNER_ONLY {
            // If it stays locked, what needed it reports the error.
            let _ = set_mode(&folder, mode | OWNER_ONLY);
        }
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
}

/// A manifest.
pub fn read_toml(path: &Path) -> Result<toml::Table, Error> {
    let text = String::from_utf8_lossy(&read(path)?).into_owned();
    (text.trim_start_matches('\u{feff}').parse())
        .map_err(|error| Error::Build(format!("{}: {error}", path.display())))
}

/// The folders and files of a project, from its root, sorted. Links count as what they lead to.
pub fn project_entries(workshop: &Workshop, root: &Path) -> Vec<(PathBuf, bool)> {
    let belongs = |entry: &walkdir::DirEntry| match entry.file_type().is_dir() {
        _ if entry.file_name() == ".git" => false,
        true if entry.file_name() == "target"
            && ["Cargo.toml", "pom.xml"]
                .iter()
                .any(|it| entry.path().with_file_name(it).exists()) =>
        {
            false
        }
        true => entry.depth() == 0 || !entry.path().join(CACHE_TAG).exists(),
        false => {
            entry.file_type().is_file()
                && !cache::is_lock(entry.path())
                && !(workshop.is_output)(entry.path())
        }
    };
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    // A broken or circular link, or a closed folder, is of no use to a build either.
    let entries = walk.into_iter().filter_entry(belongs).flatten().skip(1);
    let describe = |it: walkdir::DirEntry| (relative(it.path(), root), it.file_type().is_dir());
    entries.map(describe).collect()
}

/// The way from a folder to a path. Both are absolute.
pub fn relative(path: &Path, from: &Path) -> PathBuf {
    let pairs = path.components().zip(from.components());
    let shared = pairs.take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(path.components().skip(shared)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locked_folders_are_unlocked_and_removed_but_not_through_a_link() {
        let home = tempfile::tempdir().unwrap();
        let (ours, theirs) = (home.path().join("ours"), home.path().join("theirs"));
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        let lock = || {
            set_mode(&ours.join("closed/read-only"), 0o555).unwrap();
            set_mode(&ours.join("closed"), 0).unwrap();
        };
        write(&ours.join("closed/read-only/file"), "").unwrap();
        write(&theirs.join("file"), "").unwrap();
        std::os::unix::fs::symlink(&theirs, ours.join("closed/link")).unwrap();
        set_mode(&theirs, 0o555).unwrap();

        lock();
        unlock_folders(&ours);
        assert_eq!(mode(&ours.join("closed/read-only")), 0o755);
        lock();
        remove(&ours).unwrap();

        assert!(!ours.exists() && theirs.join("file").exists());
        assert_eq!(mode(&theirs), 0o555);
        remove(&theirs).unwrap();
    }
}
