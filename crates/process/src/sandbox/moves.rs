//! Renames and links that only confinement would make fail.
//!
//! The kernel moves nothing between two mounts, no folder of an overlay's lower layer, and with the
//! first Landlock nothing between two folders. The supervisor does those in the program's place.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use walkdir::WalkDir;

use crate::paths::errno;
#[cfg(target_os = "linux")]
use crate::{os::linux, paths::remove};

/// Renames a path, by copying it where the kernel refuses to cross a mount. The flags are those of
/// `renameat2`.
#[cfg(target_os = "linux")]
pub(super) fn rename(from: &Path, to: &Path, flags: u32) -> Result<(), Errno> {
    match linux::rename(from, to, flags) {
        Err(Errno::EXDEV) if flags & libc::RENAME_EXCHANGE == 0 => {}
        other => return other,
    }
    if let Ok(replaced) = to.symlink_metadata() {
        let is_folder = from.symlink_metadata().map_err(errno)?.is_dir();
        match (is_folder, replaced.is_dir()) {
            _ if flags & libc::RENAME_NOREPLACE != 0 => return Err(Errno::EEXIST),
            (true, false) => return Err(Errno::ENOTDIR),
            (false, true) => return Err(Errno::EISDIR),
            (true, true) => fs::remove_dir(to).map_err(errno)?,
            (false, false) => fs::remove_file(to).map_err(errno)?,
        }
    }
    copy(from, to)?;
    remove(from).map_err(errno)
}

/// Copies a file, a link or a whole folder, with its modes and times.
pub(super) fn copy(from: &Path, to: &Path) -> Result<(), Errno> {
    copy_tree(from, to).map_err(errno)
}

/// Lists all that lies inside a folder, at any depth, by relative path.
pub(super) fn entries(folder: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(folder).follow_root_links(false).min_depth(1);
    let inside = |entry: walkdir::DirEntry| Some(entry.path().strip_prefix(folder).ok()?.into());
    walk.into_iter().flatten().filter_map(inside).collect()
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if metadata.is_symlink() {
        return std::os::unix::fs::symlink(from.read_link()?, to);
    } else if metadata.is_dir() {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from)? {
            let name = entry?.file_name();
            copy_tree(&from.join(&name), &to.join(&name))?;
        }
    } else if metadata.is_file() {
        fs::copy(from, to)?;
    } else {
        return Err(Errno::EXDEV.into());
    }
    fs::File::open(to)?.set_modified(metadata.modified()?)?;
    fs::set_permissions(to, metadata.permissions())
}
