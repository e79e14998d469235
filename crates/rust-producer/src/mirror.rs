//! The copy of a project in which `lab` works.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{Error, Workshop, files};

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
        if mirrored(child).is_symlink() {
            files::remove(&mirrored(child))?;
        }
        for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
            let link = mirrored(&entry.path());
            // Git would take the copy for a part of the user's repository.
            if entry.path() != child
                && entry.file_name() != ".git"
                && link.symlink_metadata().is_err()
            {
                symlink(entry.path(), &link).map_err(Error::file("create", &link))?;
            }
        }
    }
    copy_tree(workshop, root, &mirrored(root))?;
    // Tests take it for granted as a place to write to.
    files::create_folder(&mirrored(root).join("target"))?;
    make_workspace_root(&mirrored(root))?;
    Ok(mirrored(root))
}

/// Makes `to` hold what `from` holds, with no link in it, and touches only what differs.
pub(crate) fn copy_tree(workshop: &Workshop, from: &Path, to: &Path) -> Result<(), Error> {
    let entries = files::project_entries(workshop, from);
    // A lock file that cargo made in the copy keeps the dependencies the same from run to run.
    let lock = (PathBuf::from("Cargo.lock"), false);
    let wanted: HashSet<_> = entries.iter().chain([&lock]).collect();
    for old in WalkDir::new(to)
        .min_depth(1)
        .contents_first(true)
        .into_iter()
        .flatten()
    {
        let entry = (files::relative(old.path(), to), old.file_type().is_dir());
        if old.path_is_symlink() || !wanted.contains(&entry) {
            files::remove(old.path())?;
        }
    }
    files::create_folder(to)?;
    for (path, is_folder) in &entries {
        let (original, copy) = (from.join(path), to.join(path));
        if *is_folder {
            files::create_folder(&copy)?;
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
