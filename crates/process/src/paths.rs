//! Where a path leads, and the supervisor's own folder.

use std::cell::OnceCell;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

/// The most symbolic links that the kernel follows in one path.
pub(crate) const MAX_LINKS: usize = 40;

/// The folder in which a supervisor keeps overlays and backups. It is made when it is first needed,
/// and removed when this is dropped.
pub(crate) struct WorkFolder {
    parent: PathBuf,
    path: OnceCell<PathBuf>,
}

impl WorkFolder {
    pub fn new(parent: &Path) -> Self {
        Self {
            parent: parent.into(),
            path: OnceCell::new(),
        }
    }

    /// A path beside the work folder's parent, so on the same disk, that outlasts the parent's
    /// removal.
    pub fn beside_parent(&self, name: &str) -> PathBuf {
        self.parent.with_file_name(name)
    }

    pub fn path(&self) -> io::Result<&Path> {
        if self.path.get().is_none() {
            let _ = self.path.set(tempfile::tempdir_in(&self.parent)?.keep());
        }
        Ok(self.path.get().expect("it has just been set"))
    }
}

impl Drop for WorkFolder {
    fn drop(&mut self) {
        if let Some(path) = self.path.get() {
            // What stays is removed with the parent, when the subject is next opened.
            let _ = remove(path);
        }
    }
}

/// Resolves the symbolic links in a path. Its last part need not exist, and is resolved only if
/// `follows_link` is set.
pub(crate) fn resolve(path: &Path, follows_link: bool) -> Result<PathBuf, Errno> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else {
            return path.canonicalize().map_err(errno);
        };
        let folder = parent.canonicalize().map_err(errno)?;
        let resolved = folder.join(name);
        match resolved.read_link() {
            // The descriptor of a pipe, or of a deleted file, has no other name than its link.
            Ok(target) if follows_link && (!folder.starts_with("/proc") || target.exists()) => {
                path = folder.join(target);
            }
            _ => return Ok(resolved),
        }
    }
    Err(Errno::ELOOP)
}

/// Removes a file, a link or a whole folder if it is there, whatever the modes inside it.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    let Ok(metadata) = path.symlink_metadata() else {
        return Ok(());
    };
    if !metadata.is_dir() {
        return fs::remove_file(path);
    }
    open_to_owner(path, &metadata)?;
    for entry in fs::read_dir(path)? {
        remove(&entry?.path())?;
    }
    fs::remove_dir(path)
}

/// Lets the owner read and write a path, and enter it if it is a folder.
pub(crate) fn open_to_owner(path: &Path, metadata: &fs::Metadata) -> io::Result<()> {
    let mode = metadata.permissions().mode();
    let needed = if metadata.is_dir() { 0o700 } else { 0o600 };
    if mode & needed == needed {
        return Ok(());
    }
    fs::set_permissions(path, fs::Permissions::from_mode(mode | needed))
}

pub(crate) fn errno(error: io::Error) -> Errno {
    Errno::from_raw(error.raw_os_error().unwrap_or(libc::EIO))
}
