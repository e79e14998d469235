//! Keeps what a path held before a program changed it, and puts that back.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use nix::errno::Errno;

use super::paths::{WorkFolder, errno, open_to_owner, remove};

pub(super) struct Undo<'a> {
    work: &'a WorkFolder,
    /// A folder comes before what lies in it.
    saved: BTreeMap<PathBuf, Saved>,
    /// Why a path could not be saved. The write to it was refused.
    fault: Option<Errno>,
}

enum Saved {
    Absent,
    Folder(Metadata),
    /// With the path of its backup.
    File(Metadata, PathBuf),
    Link(PathBuf),
}

impl<'a> Undo<'a> {
    pub fn new(work: &'a WorkFolder) -> Self {
        Self {
            work,
            saved: BTreeMap::new(),
            fault: None,
        }
    }

    /// Must be called before each change of the path. Only the first call keeps anything.
    pub fn save(&mut self, path: &Path) -> Result<(), Errno> {
        let is_new = |above: &Path| !matches!(self.saved.get(above), None | Some(Saved::Folder(_)));
        if self.saved.contains_key(path) || path.ancestors().any(is_new) {
            return Ok(());
        }
        match self.state_of(path) {
            Ok(state) => self.saved.extend(state.map(|state| (path.into(), state))),
            Err(error) => return Err(*self.fault.insert(errno(error))),
        }
        Ok(())
    }

    /// Puts back all that it can, and returns the first failure.
    pub fn roll_back(&mut self) -> io::Result<()> {
        let saved = std::mem::take(&mut self.saved);
        let mut result = self.fault.take().map_or(Ok(()), |fault| Err(fault.into()));
        for (path, state) in &saved {
            result = result.and(put_back(path, state));
        }
        for (path, state) in saved.iter().rev() {
            if let Saved::Folder(before) | Saved::File(before, _) = state {
                result = result.and(put_back_metadata(path, before));
            }
        }
        result
    }

    /// `None` for a pipe, a socket or a device, which holds nothing to put back.
    fn state_of(&self, path: &Path) -> io::Result<Option<Saved>> {
        let Ok(metadata) = path.symlink_metadata() else {
            return Ok(Some(Saved::Absent));
        };
        Ok(Some(if metadata.is_dir() {
            Saved::Folder(metadata)
        } else if metadata.is_symlink() {
            Saved::Link(path.read_link()?)
        } else if metadata.is_file() && !path.starts_with("/proc") && !path.starts_with("/sys") {
            let backup = self.work.path()?.join(self.saved.len().to_string());
            io::copy(&mut File::open(path)?, &mut File::create(&backup)?)?;
            Saved::File(metadata, backup)
        } else {
            return Ok(None);
        }))
    }
}

fn put_back(path: &Path, state: &Saved) -> io::Result<()> {
    let now = path.symlink_metadata().ok();
    match state {
        Saved::Absent => remove(path),
        Saved::Link(target) => remove(path).and_then(|()| std::os::unix::fs::symlink(target, path)),
        Saved::Folder(before) => match now.filter(Metadata::is_dir) {
            Some(now) if now.permissions() == before.permissions() => Ok(()),
            Some(now) => open_to_owner(path, &now),
            None => remove(path).and_then(|()| fs::create_dir(path)),
        },
        Saved::File(before, backup) => {
            match now.filter(Metadata::is_file) {
                // A write through a mapping need not change the time, so only the content tells.
                Some(now) if now.len() == before.len() && is_equal(path, backup) => {
                    return fs::remove_file(backup);
                }
                // It is written in place, so that it keeps its owner and its other names.
                Some(now) => open_to_owner(path, &now)?,
                None => remove(path)?,
            }
            io::copy(&mut File::open(backup)?, &mut File::create(path)?)?;
            fs::remove_file(backup)
        }
    }
}

fn is_equal(one: &Path, other: &Path) -> bool {
    matches!((fs::read(one), fs::read(other)), (Ok(one), Ok(other)) if one == other)
}

fn put_back_metadata(path: &Path, before: &Metadata) -> io::Result<()> {
    let now = path.symlink_metadata()?;
    if now.permissions() != before.permissions() {
        fs::set_permissions(path, before.permissions())?;
    }
    if now.modified()? != before.modified()? {
        // Only the owner may, and others lose nothing by it.
        let _ = File::open(path).and_then(|file| file.set_modified(before.modified()?));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::moves;

    fn listing(root: &Path) -> Vec<(PathBuf, Option<Vec<u8>>, fs::Permissions)> {
        let mut entries = moves::entries(root);
        entries.sort();
        let describe = |name: PathBuf| {
            let path = root.join(&name);
            let mode = path.symlink_metadata().unwrap().permissions();
            (name, fs::read(path).ok(), mode)
        };
        entries.into_iter().map(describe).collect()
    }

    #[test]
    fn writes_removals_and_a_folder_that_became_a_file_are_undone() {
        let [root, work] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let path = |name: &str| root.path().join(name);
        fs::create_dir(path("folder")).unwrap();
        for name in ["folder/inner", "edited", "locked"] {
            fs::write(path(name), name).unwrap();
        }
        let before = listing(root.path());
        let work = WorkFolder::new(work.path());
        let mut undo = Undo::new(&work);
        let mut change = |name, change: fn(&Path) -> io::Result<()>| {
            undo.save(&path(name)).unwrap();
            change(&path(name)).unwrap();
        };
        change("edited", |path| fs::write(path, "EDITED"));
        change("folder/inner", |path| fs::remove_file(path));
        change("folder", |path| fs::remove_dir(path));
        change("folder", |path| fs::write(path, "now a file"));
        change("new", |path| fs::create_dir(path));
        change("new/inner", |path| fs::write(path, ""));
        change("locked", |path| {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o400))
        });
        undo.roll_back().unwrap();
        assert_eq!(listing(root.path()), before);
    }
}
