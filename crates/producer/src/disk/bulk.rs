//! Finds the bulky parts of a Cargo project, which are neither copied nor hashed.
//!
//! What is bulky depends on the files alone, so it is the same on each machine, with or without git.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use super::files;
use crate::Context;

/// The size above which a file, or a folder without Rust code, is too bulky to copy.
pub const MOST_BYTES: u64 = 8 << 20;
/// The number of entries, at any depth, above which a folder without Rust code is too
/// bulky to copy.
pub const MOST_ENTRIES: usize = 1000;
/// The search for Rust code in a folder ends after this many entries.
const MOST_SEARCHED: usize = 10_000;
/// The files of cargo that count as Rust code here, as lab may rewrite them in the copy.
const CARGO_FILES: [&str; 4] = [
    "Cargo.toml",
    "Cargo.lock",
    ".cargo/config",
    ".cargo/config.toml",
];
/// A folder of this name is bulky, whatever it holds.
const NODE_MODULES: &str = "node_modules";

/// The files and folders of a project, split into those too bulky to copy and the rest. Both lists
/// are sorted, and their paths start at the project's root.
pub struct Survey {
    /// The paths that are small enough to copy, each with whether it is a folder.
    pub entries: Vec<(PathBuf, bool)>,
    /// The big files, and the big folders without Rust code. None of them lies in another.
    pub bulky: Vec<PathBuf>,
}

/// Whether a folder holds Rust code, and if not, whether it is too bulky to copy.
#[derive(PartialEq)]
enum Content {
    Rust,
    Bulk,
    Little,
}

/// Lists a project's files and folders, split into those too bulky to copy and the rest.
pub fn survey(context: &Context, root: &Path) -> Survey {
    let mut bulky = Vec::new();
    let mut small: Option<PathBuf> = None;
    let entries = files::entries_except(context, root, |path| {
        if small.as_ref().is_some_and(|small| path.starts_with(small)) {
            return false;
        }
        let content = content(context, path);
        match content {
            Content::Rust => {}
            Content::Bulk => bulky.push(files::relative(path, root)),
            Content::Little => small = Some(path.into()),
        }
        content == Content::Bulk
    });
    bulky.sort();
    Survey { entries, bulky }
}

fn content(context: &Context, path: &Path) -> Content {
    if path.is_dir() {
        folder_content(context, path)
    } else if is_rust(path) {
        Content::Rust
    } else if size(path) > MOST_BYTES {
        Content::Bulk
    } else {
        Content::Little
    }
}

/// Finds out whether a folder holds Rust code, or else whether it is bulky. It searches breadth
/// first, as code tends to lie near the top.
fn folder_content(context: &Context, top: &Path) -> Content {
    let (mut count, mut bytes, mut is_bulky) = (0, 0, false);
    let mut pending = VecDeque::from([top.to_owned()]);
    while let Some(folder) = pending.pop_front() {
        if folder.ends_with(NODE_MODULES) {
            is_bulky = true;
            continue;
        }
        if count > MOST_SEARCHED {
            break;
        }
        let listing = fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut listing = Vec::from_iter(listing.take(MOST_SEARCHED + 1));
        // A part of a listing is not looked at, as its order differs between file systems.
        if listing.len() > MOST_SEARCHED {
            (count, is_bulky) = (count + MOST_ENTRIES, true);
            continue;
        }
        listing.sort_by_cached_key(fs::DirEntry::file_name);
        for entry in listing {
            let path = entry.path();
            let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
            if is_file && is_rust(&path) {
                return Content::Rust;
            }
            let is_folder = !is_file && path.is_dir();
            // Telling our own outputs from data takes a look into the file.
            if (is_folder || !is_bulky) && !files::belongs(context, &path, is_folder) {
                continue;
            }
            count += 1;
            if is_folder {
                pending.push_back(path);
            } else if is_rust(&path) {
                return Content::Rust;
            } else if !is_bulky {
                bytes += size(&path);
            }
            is_bulky |= count > MOST_ENTRIES || bytes > MOST_BYTES;
        }
    }
    if is_bulky {
        Content::Bulk
    } else {
        Content::Little
    }
}

fn is_rust(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension == "rs")
        || CARGO_FILES.iter().any(|name| file.ends_with(name))
}

fn size(file: &Path) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    const BIG: u64 = MOST_BYTES + 1;

    /// Checks what is bulky among files of these sizes.
    #[track_caller]
    fn check(sizes: &[(&str, u64)], expected: &[&str]) {
        let root = tempfile::tempdir().unwrap();
        for (name, size) in sizes {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::File::create(path).unwrap().set_len(*size).unwrap();
        }
        let context = Context {
            cache: PathBuf::new(),
            is_output: |path| path.ends_with("output"),
            replaced: None,
            without: &[],
            progress: &lab_model::Silent,
        };
        let Survey { entries, bulky } = survey(&context, root.path());
        assert_eq!(bulky, Vec::from_iter(expected.iter().map(Path::new)));
        let mut rest = files::project_entries(&context, root.path());
        rest.retain(|(path, _)| !bulky.iter().any(|part| path.starts_with(part)));
        assert_eq!(entries, rest);
    }

    #[test]
    fn the_highest_folder_without_rust_code_is_bulky() {
        check(&[("a/b/big", BIG), ("a/small", 1), ("c/small", 1)], &["a"]);
        check(&[("a/b/big", BIG), ("a/c/lib.rs", 1)], &["a/b"]);
        check(&[("a/big", BIG), ("a/Cargo.toml", 1)], &["a/big"]);
        check(&[("a/one", BIG / 2), ("a/two", BIG / 2 + 1)], &["a"]);
        check(&[("big.rs", BIG), ("Cargo.lock", BIG)], &[]);
    }

    #[test]
    fn many_small_files_are_bulky() {
        let names = Vec::from_iter((0..=MOST_ENTRIES).map(|number| format!("a/{number}")));
        let sizes = Vec::from_iter(names.iter().map(|name| (name.as_str(), 0)));
        check(&sizes, &["a"]);
        check(&sizes[1..], &[]);
    }

    #[test]
    fn node_modules_is_not_searched() {
        check(&[("node_modules/a/lib.rs", 1)], &["node_modules"]);
        check(&[("web/node_modules/a/lib.rs", 1)], &["web"]);
    }

    #[test]
    fn what_is_never_copied_makes_no_folder_bulky() {
        check(&[("a/output", BIG), ("a/.git/pack", BIG)], &[]);
        check(&[("a/b/big", BIG), ("a/b/CACHEDIR.TAG", 1)], &[]);
    }
}
