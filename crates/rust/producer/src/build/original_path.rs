//! Maps a path that was used in our copy to the user's file that it stands for.

use std::path::{Path, PathBuf};

use lab_producer::files;

use super::builder::Builder;
use super::pristine;
use crate::cargo::is_installed;
use crate::project::copy::{Bulk, Trees, repository};

/// Maps the paths that builds and tests use in the copy to the user's files. Threads can share it.
pub(crate) struct Originals<'a> {
    scratch: &'a Path,
    runtime: &'a Path,
    workspace: &'a Path,
    original: &'a Path,
    trees: &'a Trees,
    bulk: &'a Bulk,
}

impl<'a> Originals<'a> {
    pub fn of(builder: &'a Builder) -> Self {
        Self {
            scratch: &builder.cargo.scratch,
            runtime: &builder.cargo.runtime.folder,
            workspace: &builder.workspace,
            original: &builder.original,
            trees: &builder.trees,
            bulk: &builder.bulk,
        }
    }

    /// The user's file to watch for changes, given a path that a build or a test used. A relative
    /// path starts at the copied workspace. `None` if nothing needs watching: the subject's hash
    /// covers the file, or it is a part of lab's cache, of a downloaded package, of the toolchain
    /// or of the running system.
    pub fn path(&self, path_seen_in_the_copy: &Path) -> Option<PathBuf> {
        let scratch = self.scratch;
        let seen = self.workspace.join(path_seen_in_the_copy);
        let mut path = self.bulk.resolve(&pristine::original_of(seen));
        if let Ok(inside) = path.strip_prefix(self.workspace) {
            // What else the digest leaves out is not copied either.
            let is_of_git = inside.iter().any(|part| part == ".git");
            path = is_of_git.then(|| self.original.join(inside))?;
        } else if let Ok(inside) = path.strip_prefix(scratch.join("tree")) {
            path = Path::new("/").join(inside);
        }
        let path = repository::real_path(path);
        let lies_in = |folder| path.starts_with(folder);
        let is_of_system =
            lab_process::KERNEL_FOLDERS.into_iter().any(lies_in) && !lies_in("/dev/shm");
        let is_ours = path.starts_with(scratch) || path.starts_with(self.runtime);
        if is_of_system || is_ours || is_installed(&path) {
            return None;
        }
        // The history leaves the subject's own sources out of its context, so the originals count.
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let mut others = self.trees.iter().filter(|tree| *tree != self.original);
        let is_covered = others.any(|tree| is_project_file(tree, &real));
        (!is_covered || self.bulk.holds(&path) || self.bulk.holds(&real)).then_some(path)
    }
}

/// Whether [`files::project_entries`] lists this path of a tree, or would if it existed.
fn is_project_file(tree: &Path, path: &Path) -> bool {
    let is_left_out = |part: &Path| {
        part.ends_with(".git") || part.ends_with("target") || part.join(files::CACHE_TAG).exists()
    };
    let mut inside = path.ancestors().take_while(|part| *part != tree);
    path.starts_with(tree) && !inside.any(is_left_out)
}
