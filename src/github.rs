//! What a step of GitHub Actions is told through its environment.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use lab_producer::{Origin, Subject};

use crate::failure::Failure;

/// The path from the top of the repository to the subject, at which annotations start.
pub fn root(subject: &Subject) -> PathBuf {
    let Origin::Folder(folder) = &subject.origin else {
        return PathBuf::new();
    };
    let workspace =
        std::env::var_os("GITHUB_WORKSPACE").and_then(|it| Path::new(&it).canonicalize().ok());
    let top = folder
        .ancestors()
        .find(|it| it.join(".git").exists())
        .or(workspace.as_deref());
    top.and_then(|it| folder.strip_prefix(it).ok())
        .unwrap_or(Path::new(""))
        .into()
}

/// Outside GitHub Actions there is none to add to.
pub fn add_to_summary(markdown: &str) -> Result<(), Failure> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|it| !it.is_empty()) else {
        return Ok(());
    };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut it| writeln!(it, "{markdown}\n"))
        .map_err(|error| {
            let what = format!("cannot write the job summary to {}", path.display());
            Failure::io(what, &error, "check GITHUB_STEP_SUMMARY")
        })
}
