//! The copy of a project, in which each file lies at its own absolute path.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Maven;
use lab_producer::{Context, Error, files};

use crate::jdk;
use crate::layout::Layout;

/// The folder that holds all that is copied.
pub fn tree(scratch: &Path) -> PathBuf {
    scratch.join("project")
}

/// The copy of the subject's own folder. The names of source files start there.
pub fn root(scratch: &Path, maven: Maven) -> PathBuf {
    match maven {
        Maven::Artifact(_) => tree(scratch),
        Maven::Folder(folder) => place(scratch, folder),
    }
}

/// Where the copy of a path lies.
pub fn place(scratch: &Path, original: &Path) -> PathBuf {
    tree(scratch).join(files::relative(original, Path::new("/")))
}

/// Makes a new copy. It holds no link, so a build cannot write through one to the user's files.
pub fn create(
    context: &Context,
    layout: &Layout,
    folder: &Path,
    scratch: &Path,
) -> Result<(), Error> {
    files::remove(&tree(scratch))?;
    for file in layout.files(context) {
        files::copy(&file, &place(scratch, &file))?;
    }
    if let Some(top) = folder.ancestors().find(|top| top.join(".git").exists())
        && let Err(report) = clone_repository(top, &place(scratch, top))
    {
        let remark = format!("the copy of the project has no git repository: {report}");
        context.progress.remark(&remark);
    }
    Ok(())
}

/// Links all that lies beside the project, for tests that read it. What they write there is undone.
pub fn link_neighbours(layout: &Layout, scratch: &Path) -> Result<(), Error> {
    for folder in layout.folders_above() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let link = place(scratch, &entry.path());
            if link.symlink_metadata().is_err() && entry.file_name() != ".git" {
                files::create_folder(&place(scratch, folder))?;
                symlink(entry.path(), &link).map_err(Error::file("create", &link))?;
            }
        }
    }
    Ok(())
}

/// Many plugins ask git for the commit. The clone borrows the objects, which git only reads.
fn clone_repository(original: &Path, copy: &Path) -> Result<(), String> {
    let repository = copy.join(".git");
    let git = || {
        let mut git = Command::new("git");
        jdk::leave_repository(&mut git)
            .arg("--git-dir")
            .arg(&repository);
        git
    };
    let run = |command: &mut Command| jdk::run(command).map_err(|error| error.to_string())?;
    let clone = ["clone", "--quiet", "--bare", "--shared"];
    run(git().args(clone).args([original, &repository]))?;
    run(git().args(["config", "core.bare", "false"]))?;
    run(git().args(["config", "remote.origin.pushurl", "/dev/null"]))?;
    // A repository without a commit has no tree to read.
    let _ = run(git().args(["read-tree", "HEAD"]));
    Ok(())
}
