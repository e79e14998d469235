//! The copy of a project in which `lab` works.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::{Error, Workshop, files, repository};

/// Copies a project to its own absolute path under `tree`, and returns the copy's root.
///
/// All that lies beside it or beside a folder above it is linked, so that relative paths which
/// leave the project, and configuration further up, work as they do in the original.
pub(crate) fn with_surroundings(
    workshop: &Workshop,
    root: &Path,
    tree: &Path,
) -> Result<PathBuf, Error> {
    let mirrored = |path: &Path| tree.join(files::relative(path, Path::new("/")));
    let mut folders: Vec<&Path> = root.ancestors().collect();
    folders.reverse();
    for pair in folders.windows(2) {
        let (parent, child) = (pair[0], pair[1]);
        files::create_folder(&mirrored(parent))?;
        files::set_mode(&mirrored(parent), files::OWNER_ONLY)?;
        link_neighbours(parent, child, &mirrored(parent))?;
        repository::mirror(parent, &mirrored(parent))?;
    }
    copy_tree(workshop, root, &mirrored(root))?;
    // Tests take it for granted as a place to write to.
    files::create_folder(&mirrored(root).join("target"))?;
    make_workspace_root(&mirrored(root))?;
    Ok(mirrored(root))
}

/// Makes the folder `mirror` hold a link to each entry of `parent`, but for `child` and `.git`.
fn link_neighbours(parent: &Path, child: &Path, mirror: &Path) -> Result<(), Error> {
    let names = |folder: &Path| -> HashSet<OsString> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.file_name()).collect()
    };
    let neighbours = names(parent);
    // A link may have lost its target, and a test may have left or replaced anything.
    for name in neighbours.union(&names(mirror)) {
        let (original, link) = (parent.join(name), mirror.join(name));
        if original == child || name == ".git" {
            if link.is_symlink() || link.is_file() {
                files::remove(&link)?;
            }
        } else if !neighbours.contains(name) {
            files::remove(&link)?;
        } else if !link.read_link().is_ok_and(|target| target == original) {
            files::remove(&link)?;
            symlink(original, &link).map_err(Error::file("create", &link))?;
        }
    }
    Ok(())
}

/// Makes `to` hold what `from` holds, with no link in it, and touches only what differs.
pub(crate) fn copy_tree(workshop: &Workshop, from: &Path, to: &Path) -> Result<(), Error> {
    let entries = files::project_entries(workshop, from);
    // A lock file that cargo made in the copy keeps the dependencies the same from run to run.
    let lock = (PathBuf::from("Cargo.lock"), false);
    let wanted: HashSet<_> = entries.iter().chain([&lock]).collect();
    let has_repository = |folder: &Path| from.join(folder).join(".git").exists();
    remove_others(to, &|path, is_folder| match path
        .ancestors()
        .find(|inner| inner.ends_with(".git"))
    {
        Some(git) => has_repository(&git.with_file_name("")),
        None => wanted.contains(&(path.into(), is_folder)),
    })?;
    repository::mirror(from, to)?;
    files::create_folder(to)?;
    for (path, is_folder) in &entries {
        let (original, copy) = (from.join(path), to.join(path));
        if *is_folder {
            files::create_folder(&copy)?;
            if has_repository(path) {
                repository::mirror(&original, &copy)?;
            }
        } else if (workshop.replaced.as_ref())
            .is_some_and(|it| original.canonicalize().is_ok_and(|own| own == *it))
        {
            files::write(&copy, "")?;
        } else {
            files::copy(&original, &copy)?;
        }
    }
    Ok(())
}

/// Removes from a folder all links, and all that is not wanted. `is_wanted` gets a path from that
/// folder, and whether it is a folder itself.
pub(crate) fn remove_others(
    root: &Path,
    is_wanted: &dyn Fn(&Path, bool) -> bool,
) -> Result<(), Error> {
    files::unlock_folders(root);
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let path = entry.path();
            let kind = entry.file_type().map_err(Error::file("read", &path))?;
            if kind.is_symlink() || !is_wanted(&files::relative(&path, root), kind.is_dir()) {
                files::remove(&path)?;
            } else if kind.is_dir() {
                pending.push(path);
            }
        }
    }
    Ok(())
}

/// Keeps cargo from taking a lone package for a member of whatever lies above the cache.
pub(crate) fn make_workspace_root(root: &Path) -> Result<(), Error> {
    let manifest = root.join("Cargo.toml");
    let mut table = files::read_toml(&manifest)?;
    if table.contains_key("workspace") {
        return Ok(());
    }
    // Its path dependencies must not become members, as they were none before.
    let exclude = fs::read_dir(root).into_iter().flatten().flatten();
    let exclude: Vec<String> = (exclude.filter(|it| it.path().is_dir()))
        .map(|it| it.file_name().to_string_lossy().into())
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect();
    table.insert("workspace".into(), toml::toml! { exclude = exclude }.into());
    files::write(&manifest, table.to_string())
}
