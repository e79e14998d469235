//! Reading and writing files, with errors that name them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{Context, Error};

/// Build tools mark their output folders with a file of this name.
pub const CACHE_TAG: &str = "CACHEDIR.TAG";
/// The name of the lock file at the top of the cache. Runs share it, and cleaning takes it alone.
pub(super) const CACHE_LOCK: &str = "in-use.lock";
/// The permissions of a folder that only its owner can use.
pub const OWNER_ONLY: u32 = 0o700;

/// Reads a whole file.
pub fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(Error::file("read", path))
}

/// Creates a folder, and any that are missing above it.
pub fn create_folder(path: &Path) -> Result<(), Error> {
    fs::create_dir_all(path).map_err(Error::file("create", path))
}

/// Writes a file, and creates its folder. A file that already has this content is left alone, so
/// that cargo does not build it again.
pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    if fs::read(path).is_ok_and(|old| old == content.as_ref()) {
        return Ok(());
    }
    path.parent().map_or(Ok(()), create_folder)?;
    // It may be read-only, or a link that must not be written through.
    remove(path)?;
    fs::write(path, content).map_err(Error::file("write", path))
}

/// Writes a file even if it has this content, so that it gets a new time of modification.
pub fn write_anew(path: &Path, content: impl AsRef<[u8]>) -> Result<(), Error> {
    remove(path)?;
    write(path, content)
}

/// Copies a file with its permissions, and makes the copy writable. A file that cannot be read is
/// skipped, as it is of no use to a build either.
pub fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    let (Ok(content), Ok(metadata)) = (fs::read(from), from.metadata()) else {
        return Ok(());
    };
    write(to, content)?;
    set_mode(to, metadata.permissions().mode() | 0o200)
}

/// Sets the Unix permissions of a file or a folder.
pub fn set_mode(path: &Path, mode: u32) -> Result<(), Error> {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).map_err(Error::file("write", path))
}

/// Removes a file, a link or a whole folder, if it is there. It follows no link, and the
/// permissions of the folders that it removes do not stop it.
pub fn remove(path: &Path) -> Result<(), Error> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock_folders(path);
            fs::remove_dir_all(path)
        }),
        // Another process may be removing it too.
        Ok(_) => fs::remove_file(path).or_else(|cause| match cause.kind() {
            std::io::ErrorKind::NotFound => Ok(()),
            _ => Err(cause),
        }),
        Err(_) => Ok(()),
    }
    .map_err(Error::file("remove", path))
}

/// Lets the owner list and change a folder and all folders in it. It follows no link.
pub fn unlock_folders(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        if !unlock_folder(&folder) {
            continue;
        }
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
}

/// Lets the owner list and change one folder. False if it is no folder, or only a link to one.
pub fn unlock_folder(folder: &Path) -> bool {
    let mode = match fs::symlink_metadata(folder) {
        Ok(metadata) if metadata.is_dir() => metadata.permissions().mode(),
        _ => return false,
    };
    if mode & OWNER_ONLY != OWNER_ONLY {
        // If it stays locked, what needed it reports the error.
        let _ = set_mode(folder, mode | OWNER_ONLY);
    }
    true
}

/// Reads a TOML file, such as a manifest. A syntax error counts as an error of the build.
pub fn read_toml(path: &Path) -> Result<toml::Table, Error> {
    let text = String::from_utf8_lossy(&read(path)?).into_owned();
    let table = lab_model::text::without_bom(&text).parse();
    table.map_err(|error| Error::Build(format!("{}: {error}", path.display())))
}

/// The folders and files of a project, sorted, each as its path from the root and whether it is a
/// folder. Links count as what they lead to. Git's, a build tool's and lab's own files are left
/// out.
pub fn project_entries(context: &Context, root: &Path) -> Vec<(PathBuf, bool)> {
    entries_except(context, root, |_| false)
}

/// The [`project_entries`], without those for which `is_left_out` holds and all that lies in them.
/// That function gets whole paths, and a folder before its contents.
pub fn entries_except(
    context: &Context,
    root: &Path,
    mut is_left_out: impl FnMut(&Path) -> bool,
) -> Vec<(PathBuf, bool)> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let (path, kind) = (entry.path(), entry.file_type());
        entry.depth() == 0
            || (kind.is_dir() || kind.is_file())
                && belongs(context, path, kind.is_dir())
                && !is_left_out(path)
    };
    // It is sorted afterwards, as the walk would list even a folder that is left out to sort it.
    let walk = WalkDir::new(root).follow_links(true).into_iter();
    let mut entries = Vec::new();
    // A broken or circular link, or a closed folder, is of no use to a build either.
    for entry in walk.filter_entry(is_wanted).flatten().skip(1) {
        entries.push((relative(entry.path(), root), entry.file_type().is_dir()));
    }
    entries.sort();
    entries
}

/// Whether an entry is the project's own, and neither git's, a build tool's nor ours.
pub(crate) fn belongs(context: &Context, path: &Path, is_folder: bool) -> bool {
    if path.ends_with(".git") {
        return false;
    }
    if !is_folder {
        return !path.ends_with(CACHE_LOCK) && !(context.is_output)(path);
    }
    let is_beside = |manifest: &str| path.with_file_name(manifest).exists();
    let is_target = path.ends_with("target") && (is_beside("Cargo.toml") || is_beside("pom.xml"));
    !is_target && !path.join(CACHE_TAG).exists() && !holds_only_measurements(context, path)
}

/// Whether lab made this folder for a subject's stored measurements. It comes into being during a
/// run, and must not make the project look changed to the next.
fn holds_only_measurements(context: &Context, folder: &Path) -> bool {
    let mut has_measurement = false;
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if !(context.is_output)(&entry.path()) {
            return false;
        }
        has_measurement |= entry.path().is_dir();
    }
    has_measurement
}

/// The names in a folder. There are none if it cannot be listed.
pub fn names(folder: &Path) -> BTreeSet<OsString> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name()).collect()
}

/// The relative path that leads from the folder `from` to `path`. Both must be absolute.
pub fn relative(path: &Path, from: &Path) -> PathBuf {
    pathdiff::diff_paths(path, from).unwrap_or_else(|| path.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_path_climbs_to_the_shared_folder() {
        let check = |path: &str, from: &str| relative(path.as_ref(), from.as_ref());
        assert_eq!(check("/a/b/c", "/a"), Path::new("b/c"));
        assert_eq!(check("/a/b", "/a/c/d"), Path::new("../../b"));
        assert_eq!(check("/a/./../b", "/a"), Path::new("../b"));
        assert_eq!(check("/a", "/a/"), Path::new(""));
    }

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
