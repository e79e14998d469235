//! Keeps what a path held before a program changed it, and puts that back.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use walkdir::{DirEntry, WalkDir};

use crate::paths::{WorkFolder, errno, open_to_owner, remove};

pub(super) struct Undo<'a> {
    work: &'a WorkFolder,
    /// What each changed path held before its first change. A folder sorts before what lies in it.
    saved: BTreeMap<PathBuf, Saved>,
    /// The folders that are backed up whole, so that all else in them is new.
    whole_folders: Vec<PathBuf>,
    /// Why a path could not be saved. The write to it was refused.
    fault: Option<Errno>,
}

enum Saved {
    Absent,
    Folder(Metadata),
    /// A file, with the path of its backup.
    File(Metadata, PathBuf),
    Link(PathBuf),
}

impl<'a> Undo<'a> {
    pub fn new(work: &'a WorkFolder) -> Self {
        Self {
            work,
            saved: BTreeMap::new(),
            whole_folders: Vec::new(),
            fault: None,
        }
    }

    /// Backs up a path, unless it has a backup already. Call it before each change of the path.
    pub fn save(&mut self, path: &Path) -> Result<(), Errno> {
        if self.saved.contains_key(path) {
            return Ok(());
        }
        let is_new = |above: &Path| !matches!(self.saved.get(above), None | Some(Saved::Folder(_)));
        let state = if path.ancestors().any(is_new) {
            Ok(Some(Saved::Absent))
        } else {
            self.state_of(path)
        };
        match state {
            Ok(state) => self.saved.extend(state.map(|state| (path.into(), state))),
            Err(error) => return Err(*self.fault.insert(errno(error))),
        }
        Ok(())
    }

    /// Backs up a folder with all that it holds, so that changes need not be announced.
    pub fn save_folder(&mut self, folder: &Path) -> io::Result<()> {
        for path in contents(folder) {
            self.save(&path)?;
        }
        self.whole_folders.push(folder.into());
        Ok(())
    }

    /// Puts back every saved path that it can, and returns the first failure.
    pub fn roll_back(&mut self) -> io::Result<()> {
        for folder in std::mem::take(&mut self.whole_folders) {
            for path in contents(&folder) {
                self.saved.entry(path).or_insert(Saved::Absent);
            }
        }
        let saved = std::mem::take(&mut self.saved);
        let mut result = self.fault.take().map_or(Ok(()), |fault| Err(fault.into()));
        for (path, state) in &saved {
            if let Some(now) = path.symlink_metadata().ok().filter(Metadata::is_dir)
                && !matches!(state, Saved::Folder(before) if before.mode() == now.mode())
            {
                result = result.and(open_to_owner(path, &now));
            }
        }
        // What is new goes first, which makes room on the disk.
        for (path, state) in saved.iter().rev() {
            if matches!(state, Saved::Absent) {
                result = result.and(remove_new(path, &saved));
            }
        }
        for (path, state) in &saved {
            result =
                result.and(put_back(path, state).map_err(|error| self.rescue(path, state, error)));
        }
        for (path, state) in saved.iter().rev() {
            if let Saved::Folder(before) | Saved::File(before, _) = state {
                result = result.and(put_back_metadata(path, before));
            }
        }
        result
    }

    /// Moves the backup of a file that cannot be put back to where no later run removes it.
    fn rescue(&self, path: &Path, state: &Saved, error: io::Error) -> io::Error {
        let Saved::File(_, backup) = state else {
            return error;
        };
        let name = path.to_string_lossy().replace('/', "_");
        let rescued = self.work.beside_parent(&format!("rescued{name}"));
        let place = fs::rename(backup, &rescued).map_or(backup, |()| &rescued);
        let (path, place) = (path.display(), place.display());
        io::Error::other(format!(
            "{path} cannot be put back ({error}); its content is in {place}"
        ))
    }

    /// Makes a backup of a path. Returns `None` for a pipe, a socket or a device, which holds
    /// nothing to put back.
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

/// Lists a folder and all below it, but for build folders, which are large and which cargo keeps up
/// to date itself.
fn contents(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_kept = |entry: &DirEntry| {
        entry.depth() == 0 || entry.file_name() != "target" || !entry.file_type().is_dir()
    };
    let walk = WalkDir::new(folder).follow_root_links(false).into_iter();
    walk.filter_entry(is_kept)
        .flatten()
        .map(DirEntry::into_path)
}

/// Removes a path that the program has created. A folder stays if another program has put something
/// into it meanwhile.
fn remove_new(path: &Path, saved: &BTreeMap<PathBuf, Saved>) -> io::Result<()> {
    // A folder above may have become a link, and what that leads to is not new.
    let is_replaced = |above: &Path| saved.contains_key(above) && above.is_symlink();
    if path.ancestors().skip(1).any(is_replaced) {
        return Ok(());
    }
    match path.symlink_metadata() {
        Ok(now) if now.is_dir() => match fs::remove_dir(path) {
            Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => Ok(()),
            removed => removed,
        },
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

fn put_back(path: &Path, state: &Saved) -> io::Result<()> {
    let now = path.symlink_metadata().ok();
    match state {
        Saved::Absent => Ok(()),
        Saved::Link(target) => remove(path).and_then(|()| std::os::unix::fs::symlink(target, path)),
        Saved::Folder(_) if now.as_ref().is_some_and(Metadata::is_dir) => Ok(()),
        Saved::Folder(_) => remove(path).and_then(|()| fs::create_dir(path)),
        Saved::File(before, backup) => {
            let is_same = |now: &Metadata| {
                now.is_file() && (now.dev(), now.ino()) == (before.dev(), before.ino())
            };
            // The number of a file that was removed can be given to a new one, with other names.
            match now.filter(|now| is_same(now) && now.nlink() <= before.nlink()) {
                // A write through a mapping need not change the time, so only the content tells.
                Some(now) if now.len() == before.len() && is_equal(path, backup) => {
                    return fs::remove_file(backup);
                }
                // It is written in place, so that its other names see it too.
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
    if (now.uid(), now.gid()) != (before.uid(), before.gid()) {
        // Only root may give a file away.
        let _ = std::os::unix::fs::lchown(path, Some(before.uid()), Some(before.gid()));
    }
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
        for name in ["folder/inner", "edited", "locked", "linked"] {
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
        change("linked", |path| fs::remove_file(path));
        change("linked", |path| {
            fs::hard_link(path.with_file_name("edited"), path)
        });
        undo.roll_back().unwrap();
        assert_eq!(listing(root.path()), before);
    }

    #[test]
    fn in_a_folder_that_is_saved_whole_changes_need_no_notice() {
        let [root, work] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let path = |name: &str| root.path().join(name);
        fs::create_dir(path("folder")).unwrap();
        for name in ["folder/inner", "edited"] {
            fs::write(path(name), name).unwrap();
        }
        let (before, work) = (listing(root.path()), WorkFolder::new(work.path()));
        let mut undo = Undo::new(&work);
        undo.save_folder(root.path()).unwrap();
        fs::rename(path("folder"), path("moved")).unwrap();
        fs::write(path("edited"), "EDITED").unwrap();
        for _ in 0..2 {
            undo.roll_back().unwrap();
            assert_eq!(listing(root.path()), before);
        }
    }

    #[test]
    fn what_another_program_has_put_into_a_new_folder_stays() {
        let root = tempfile::tempdir().unwrap();
        let (folder, work) = (root.path().join("new"), WorkFolder::new(root.path()));
        let mut undo = Undo::new(&work);
        undo.save(&folder).unwrap();
        fs::create_dir(&folder).unwrap();
        undo.save(&folder.join("ours")).unwrap();
        for name in ["ours", "theirs"] {
            fs::write(folder.join(name), "").unwrap();
        }
        undo.roll_back().unwrap();
        assert_eq!(moves::entries(&folder), [Path::new("theirs")]);
    }
}
