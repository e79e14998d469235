//! The copy of a project in which `lab` works.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use lab_producer::bulk::{Survey, survey};
use lab_producer::{Context, Error, Origin, files};

use super::bulk::Bulk;
use super::prune::remove_others;
use super::{repository, sync};

/// Makes the copy of a workspace in the subject's folder of the cache, and returns the copy's root.
pub(crate) fn make(
    context: &Context,
    origin: &Origin,
    root: &Path,
    scratch: &Path,
) -> Result<(PathBuf, Bulk), Error> {
    let tree = scratch.join("tree");
    if !matches!(origin, Origin::Folder(_)) {
        copy_tree(context, root, &tree)?;
        let bulk = Bulk::place(scratch, (root, &tree), &[])?;
        return Ok((tree, bulk));
    }
    let copy = link_surroundings(root, &tree)?;
    let survey = survey(context, root);
    copy_entries(context, (root, &copy), &survey)?;
    let bulk = Bulk::place(scratch, (root, &copy), &survey.bulky)?;
    if let Some(replaced) = &context.replaced
        && bulk.holds(replaced)
    {
        bulk.copy_for_editing([replaced.as_path()])?;
        files::write(&copy.join(files::relative(replaced, root)), "")?;
    }
    // Tests take it for granted as a place to write to.
    files::create_folder(&copy.join("target"))?;
    make_workspace_root(&copy)?;
    Ok((copy, bulk))
}

/// Makes room for a project at its own absolute path under `tree`, and returns that place.
///
/// All that lies beside it or beside a folder above it is linked, so that relative paths which
/// leave the project, and configuration further up, work as they do in the original.
fn link_surroundings(root: &Path, tree: &Path) -> Result<PathBuf, Error> {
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
    Ok(mirrored(root))
}

/// Makes the folder `mirror` hold a link to each entry of `parent`, but for `child` and `.git`.
fn link_neighbours(parent: &Path, child: &Path, mirror: &Path) -> Result<(), Error> {
    let neighbours = files::names(parent);
    // A link may have lost its target, and a test may have left or replaced anything.
    for name in neighbours.union(&files::names(mirror)) {
        let (original, link) = (parent.join(name), mirror.join(name));
        if original == child || name == ".git" {
            if link.is_symlink() || link.is_file() {
                files::remove(&link)?;
            }
        } else if !neighbours.contains(name) {
            files::remove(&link)?;
        } else {
            sync::link(&original, &link)?;
        }
    }
    Ok(())
}

/// Makes `to` hold what `from` holds, with no link in it, and touches only what differs.
pub(crate) fn copy_tree(context: &Context, from: &Path, to: &Path) -> Result<(), Error> {
    let entries = files::project_entries(context, from);
    let bulky = Vec::new();
    copy_entries(context, (from, to), &Survey { entries, bulky })
}

/// Makes `to` hold the entries of a survey of `from`, and leaves the places of the bulky ones alone.
fn copy_entries(
    context: &Context,
    (from, to): (&Path, &Path),
    Survey { entries, bulky }: &Survey,
) -> Result<(), Error> {
    // A lock file that cargo made in the copy keeps the dependencies the same from run to run.
    let lock = (PathBuf::from("Cargo.lock"), false);
    let wanted: HashSet<_> = entries.iter().chain([&lock]).collect();
    let has_repository = |folder: &Path| from.join(folder).join(".git").exists();
    remove_others(to, bulky, &|path, is_folder| {
        let git = path.ancestors().find(|inner| inner.ends_with(".git"));
        match git {
            Some(git) => has_repository(&git.with_file_name("")),
            None => wanted.contains(&(path.into(), is_folder)),
        }
    })?;
    repository::mirror(from, to)?;
    files::create_folder(to)?;
    for (path, is_folder) in entries {
        let (original, copy) = (from.join(path), to.join(path));
        if *is_folder {
            files::create_folder(&copy)?;
            if has_repository(path) {
                repository::mirror(&original, &copy)?;
            }
        } else if let Some(replaced) = &context.replaced
            && original.canonicalize().is_ok_and(|real| real == *replaced)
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
    let names = files::names(root).into_iter();
    let folders = names.filter(|name| root.join(name).is_dir());
    let exclude = BTreeSet::from_iter(folders.map(|name| name.to_string_lossy().into_owned()));
    let exclude = Vec::from_iter(exclude);
    table.insert("workspace".into(), toml::toml! { exclude = exclude }.into());
    files::write(&manifest, table.to_string())
}
