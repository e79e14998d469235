//! Puts a bulky file or folder into the copy, and touches only what differs.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, SystemTime};

use lab_producer::bulk::{MOST_BYTES, MOST_ENTRIES};
use lab_producer::{Error, files};

use super::repository;

/// Makes `path` a symbolic link to `target`.
pub(super) fn link(target: &Path, path: &Path) -> Result<(), Error> {
    if path.read_link().is_ok_and(|old| old == target) {
        return Ok(());
    }
    files::remove(path)?;
    symlink(target, path).map_err(Error::file("create", path))
}

/// Makes `to` a real folder with a link to each entry of `from`. A few small files are copied.
pub(super) fn link_entries(from: &Path, to: &Path) -> Result<(), Error> {
    let names = prepare_folder(from, to)?;
    let mut bytes_left = if names.len() > MOST_ENTRIES {
        0
    } else {
        MOST_BYTES
    };
    for name in names {
        let (original, copy) = (from.join(&name), to.join(&name));
        match original.symlink_metadata() {
            Ok(metadata) if metadata.is_file() && metadata.len() < bytes_left => {
                bytes_left -= metadata.len();
                copy_file(&original, &copy, &metadata)?;
            }
            _ => link(&original, &copy)?,
        }
    }
    Ok(())
}

/// Makes `to` a copy of a file or a folder. Only the links that stay inside the folder remain links.
pub(super) fn copy(from: &Path, to: &Path) -> Result<(), Error> {
    copy_below(from, to, &mut Vec::new())
}

/// Copies a file or a folder. `above` holds the real paths of the folders that are being copied,
/// from the outermost on, by which a loop of links is found.
fn copy_below(from: &Path, to: &Path, above: &mut Vec<PathBuf>) -> Result<(), Error> {
    if let Ok(target) = from.read_link()
        && stays_inside(&target, above.len())
    {
        return link(&target, to);
    }
    match from.metadata() {
        Ok(metadata) if metadata.is_file() => copy_file(from, to, &metadata),
        Ok(metadata) if metadata.is_dir() && !from.join(files::CACHE_TAG).exists() => {
            let real = from.canonicalize().map_err(Error::file("read", from))?;
            if above.iter().any(|folder| folder.starts_with(&real)) {
                return files::remove(to);
            }
            above.push(real);
            for name in prepare_folder(from, to)? {
                copy_below(&from.join(&name), &to.join(&name), above)?;
            }
            above.pop();
            Ok(())
        }
        _ => files::remove(to),
    }
}

/// Whether a link that lies `depth` folders deep in the copied folder leads to something in it.
fn stays_inside(target: &Path, depth: usize) -> bool {
    let parts = target.components();
    let steps_up = parts.filter(|part| *part == Component::ParentDir).count();
    target.is_relative() && steps_up < depth
}

/// Makes `to` a real folder that holds nothing which `from` lacks. Returns the names of the entries
/// that the caller must still put there.
fn prepare_folder(from: &Path, to: &Path) -> Result<BTreeSet<OsString>, Error> {
    if to.is_symlink() || !to.is_dir() {
        files::remove(to)?;
        files::create_folder(to)?;
    }
    files::unlock_folder(to);
    let mut wanted = files::names(from);
    for name in files::names(to).difference(&wanted) {
        files::remove(&to.join(name))?;
    }
    if wanted.remove(&OsString::from(".git")) {
        repository::mirror(from, to)?;
    }
    Ok(wanted)
}

/// Copies a file, unless the copy is up to date. The copy gets the original's ctime, which no
/// program can set, as its time of modification. So equal times show that neither has been edited.
fn copy_file(from: &Path, to: &Path, original: &fs::Metadata) -> Result<(), Error> {
    let since_epoch = Duration::new(original.ctime().max(0) as u64, original.ctime_nsec() as u32);
    let changed = SystemTime::UNIX_EPOCH + since_epoch;
    let is_current = to.symlink_metadata().is_ok_and(|copy| {
        copy.is_file() && copy.len() == original.len() && copy.modified().ok() == Some(changed)
    });
    if is_current {
        return Ok(());
    }
    files::remove(to)?;
    // A file that cannot be read is of no use to a test either.
    let Ok(mut source) = File::open(from) else {
        return Ok(());
    };
    let mut write = || {
        let mut copy = File::create_new(to)?;
        std::io::copy(&mut source, &mut copy)?;
        copy.set_permissions(fs::Permissions::from_mode(original.mode() | 0o200))?;
        copy.set_modified(changed)
    };
    write().map_err(Error::file("write", to))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_stays_inside_if_it_climbs_less_than_its_depth() {
        assert!(stays_inside(Path::new("a/b"), 1));
        assert!(stays_inside(Path::new("../a"), 2));
        assert!(!stays_inside(Path::new("../a"), 1));
        assert!(!stays_inside(Path::new("/a"), 5));
    }
}
