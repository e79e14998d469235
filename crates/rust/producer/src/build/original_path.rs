//! Maps a path that was used in our copy to the user's file that it stands for.

use std::path::{Path, PathBuf};

use crate::build::Builder;
use crate::build::embedded;
use crate::cargo;
use crate::project::copy::Bulk;
use crate::project::copy::repository;
use crate::project::copy::trees::Trees;
use lab_producer::files;

/// The kernel gives up on a path after following this many links.
const MAX_LINKS: usize = 40;

/// The places of a project that tell its copy from the user's files. Threads can share it.
pub(crate) struct Originals<'a> {
    scratch: &'a Path,
    runtime: &'a Path,
    workspace: &'a Path,
    original: &'a Path,
    trees: &'a Trees,
    bulk: &'a Bulk,
}

impl<'a> Originals<'a> {
    pub fn of(project: &'a Builder) -> Self {
        Self {
            scratch: &project.cargo.scratch,
            runtime: &project.cargo.runtime.folder,
            workspace: &project.workspace,
            original: &project.original,
            trees: &project.trees,
            bulk: &project.cargo.bulk,
        }
    }

    /// The path to track for one that a build or a test used. A relative one starts at the copied
    /// workspace. `None` if it needs no tracking: the digest covers it, or it is a part of our cache, of
    /// a downloaded package, of the toolchain or of the running system.
    pub fn path(&self, path_seen_in_the_copy: &Path) -> Option<PathBuf> {
        let scratch = self.scratch;
        let seen = self.workspace.join(path_seen_in_the_copy);
        let mut path = leave_scratch(scratch, self.bulk, &embedded::without_twin(seen));
        if let Ok(inside) = path.strip_prefix(self.workspace) {
            // What else the digest leaves out is not copied either.
            let is_of_git = inside.iter().any(|part| part == ".git");
            path = is_of_git.then(|| self.original.join(inside))?;
        } else if let Ok(inside) = path.strip_prefix(scratch.join("tree")) {
            path = Path::new("/").join(inside);
        }
        let path = repository::real_path(path);
        let is_of_system = ["/dev", "/proc", "/sys"]
            .iter()
            .any(|folder| path.starts_with(folder))
            && !path.starts_with("/dev/shm");
        let is_ours = path.starts_with(scratch) || path.starts_with(self.runtime);
        if is_of_system || is_ours || is_installed(&path) {
            return None;
        }
        // The history leaves the subject's own sources out of its context, so the originals count.
        let real = path.canonicalize().unwrap_or_else(|_| path.clone());
        let is_covered =
            (self.trees.iter()).any(|tree| *tree != self.original && is_project_file(tree, &real));
        (!is_covered || self.bulk.holds(&path) || self.bulk.holds(&real)).then_some(path)
    }
}

/// Whether the path lies in what cargo or rustup has downloaded, which a version identifies.
pub(crate) fn is_installed(path: &Path) -> bool {
    let rustup = std::env::var_os("RUSTUP_HOME").map(PathBuf::from);
    let rustup = rustup.or_else(|| Some(std::env::home_dir()?.join(".rustup")));
    rustup.is_some_and(|home| path.starts_with(home.join("toolchains")))
        || cargo::home().is_some_and(|home| {
            path.starts_with(home.join("registry")) || path.starts_with(home.join("git"))
        })
}

/// Resolves `..`, and the links and bulky parts in the subject's folder of the cache. The user's own
/// links stay in the path, so that a later check sees when one leads elsewhere.
pub(crate) fn leave_scratch(scratch: &Path, bulk: &Bulk, path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part.as_os_str() == ".." && !resolved.is_symlink() && resolved.is_dir() {
            resolved.pop();
        } else {
            resolved.push(part);
        }
        resolved = bulk.original_of(&resolved).unwrap_or(resolved);
        for _ in 0..MAX_LINKS {
            match resolved.read_link() {
                Ok(target) if resolved.starts_with(scratch) => resolved.set_file_name(target),
                _ => break,
            }
        }
    }
    resolved
}

/// Whether [`files::project_entries`] lists this path of a tree, or would if it existed.
fn is_project_file(tree: &Path, path: &Path) -> bool {
    let is_left_out = |part: &Path| {
        part.ends_with(".git") || part.ends_with("target") || part.join(files::CACHE_TAG).exists()
    };
    path.starts_with(tree)
        && !path
            .ancestors()
            .take_while(|part| *part != tree)
            .any(is_left_out)
}
