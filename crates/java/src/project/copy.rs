//! Copies a project into the cache. Below the copy's tree, each file keeps its absolute path.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use lab_producer::{Context, Error, files};

use super::layout::Layout;
use super::origin::MavenOrigin;
use crate::toolchain::jdk;

/// The folder that holds all files copied from the project, given the subject's cache folder.
pub fn tree(scratch: &Path) -> PathBuf {
    scratch.join("project")
}

/// The copy of the subject's own folder, given the subject's folder in the cache.
pub fn root(scratch: &Path, origin: MavenOrigin) -> PathBuf {
    match origin {
        MavenOrigin::Artifact(_) => tree(scratch),
        MavenOrigin::Folder(folder) => path_in(&tree(scratch), folder),
    }
}

/// Where the copy of one of the user's files or folders lies in the copy's `tree`.
pub fn path_in(tree: &Path, original: &Path) -> PathBuf {
    tree.join(files::relative(original, Path::new("/")))
}

/// Copies the project into `tree`, without links, so that a build cannot write to the user's files.
pub fn create(context: &Context, layout: &Layout, folder: &Path, tree: &Path) -> Result<(), Error> {
    files::remove(tree)?;
    for file in layout.files(context) {
        files::copy(&file, &path_in(tree, &file))?;
    }
    if let Some(top) = folder.ancestors().find(|top| top.join(".git").exists())
        && let Err(report) = clone_repository(top, &path_in(tree, top))
    {
        let remark = format!("the copy of the project has no git repository: {report}");
        context.progress.remark(&remark);
    }
    Ok(())
}

/// Adds to the copy a link to each file and folder beside the project, for tests that read them.
pub fn link_neighbours(layout: &Layout, tree: &Path) -> Result<(), Error> {
    for folder in layout.folders_above() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let link = path_in(tree, &entry.path());
            if link.symlink_metadata().is_err() && entry.file_name() != ".git" {
                files::create_folder(&path_in(tree, folder))?;
                symlink(entry.path(), &link).map_err(Error::file("create", &link))?;
            }
        }
    }
    Ok(())
}

/// Gives the copy a git repository, as many Maven plugins ask git for the commit. The clone borrows
/// the original's objects, which git only reads.
fn clone_repository(original: &Path, copy: &Path) -> Result<(), String> {
    let repository = copy.join(".git");
    let git = |arguments: &[&str], paths: &[&Path]| {
        let mut command = Command::new("git");
        command.arg("--git-dir").arg(&repository);
        jdk::run(command.args(arguments).args(paths)).map_err(|error| error.to_string())?
    };
    let clone = ["clone", "--quiet", "--bare", "--shared"];
    git(&clone, &[original, &repository])?;
    git(&["config", "core.bare", "false"], &[])?;
    git(&["config", "remote.origin.pushurl", "/dev/null"], &[])?;
    // A repository without a commit has no tree to read.
    let _ = git(&["read-tree", "HEAD"], &[]);
    Ok(())
}
