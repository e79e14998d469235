//! What a step of GitHub Actions is told through its environment.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};

use lab_experiment::Failure;
use lab_producer::{Origin, Subject};

/// The subject's folder relative to its repository, which prefixes paths in GitHub annotations.
pub fn root(subject: &Subject) -> PathBuf {
    let Origin::Folder(folder) = &subject.origin else {
        return PathBuf::new();
    };
    let workspace =
        std::env::var_os("GITHUB_WORKSPACE").and_then(|path| Path::new(&path).canonicalize().ok());
    let top = folder
        .ancestors()
        .find(|above| above.join(".git").exists())
        .or(workspace.as_deref());
    top.and_then(|top| folder.strip_prefix(top).ok())
        .unwrap_or(Path::new(""))
        .into()
}

/// Appends Markdown to the job summary of GitHub Actions. Elsewhere it does nothing.
pub fn add_to_summary(markdown: &str) -> Result<(), Failure> {
    let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY").filter(|path| !path.is_empty()) else {
        return Ok(());
    };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| writeln!(file, "{markdown}\n"))
        .map_err(|error| {
            let what = format!("cannot write the job summary to {}", path.display());
            Failure::io(what, &error, "check GITHUB_STEP_SUMMARY")
        })
}
