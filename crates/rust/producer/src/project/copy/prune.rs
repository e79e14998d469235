//! Removes from a copy what its original does not hold.

use std::fs;
use std::path::{Path, PathBuf};

use lab_producer::{Error, files};

/// Removes from a folder all links, and all that is not wanted. `is_wanted` gets a path from that
/// folder, and whether it is a folder itself. The sorted paths in `spared` are left as they are.
pub(super) fn remove_others(
    root: &Path,
    spared: &[PathBuf],
    is_wanted: &dyn Fn(&Path, bool) -> bool,
) -> Result<(), Error> {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        files::unlock_folder(&folder);
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let kind = entry.file_type().map_err(Error::file("read", &path))?;
            let inside = files::relative(&path, root);
            if spared.binary_search(&inside).is_ok() {
                continue;
            }
            if kind.is_symlink() || !is_wanted(&inside, kind.is_dir()) {
                files::remove(&path)?;
            } else if kind.is_dir() {
                pending.push(path);
            }
        }
    }
    Ok(())
}
