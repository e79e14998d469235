//! Tells whether a run needs the folders in which cargo has the loader look for libraries.
//!
//! The loader tries a dozen paths in each of them for every program that starts, and the sandbox
//! must see each try. For a test that starts the subject's program, that is most of its system calls.

use std::path::{Path, PathBuf};

use lab_process::Activity;

use crate::build::Test;

pub(super) const VARIABLE: &str = "LD_LIBRARY_PATH";

/// Whether a run that did this, with or without those folders, may go otherwise with them. It does
/// if it looks for a library that they hold, or starts a program that is not of the build.
pub(super) fn is_needed(test: &Test, activity: &Activity) -> bool {
    let list = test.binary.launch.get(VARIABLE).unwrap_or_default();
    let folders = Vec::from_iter(std::env::split_paths(list));
    let is_held = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default();
        let holds = |folder: &PathBuf| {
            folder.join(name).exists() || path.starts_with(folder) && path.exists()
        };
        name.to_string_lossy().contains(".so") && folders.iter().any(holds)
    };
    let is_of_build = |program: &Path| {
        let mut own = folders
            .iter()
            .filter(|folder| test.binary.path.starts_with(folder));
        own.any(|folder| program.starts_with(folder))
    };
    activity.opened.iter().any(is_held) || !activity.programs.iter().all(|path| is_of_build(path))
}
