//! The settings of cargo that decide where a build writes.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;

use super::Configuration;
use lab_producer::{Error, files};

const LOCK_VARIABLE: &str = "CARGO_RESOLVER_LOCKFILE_PATH";
const PROFILE_VARIABLE: &str = "LLVM_PROFILE_FILE";
const ARTIFACT_VARIABLE: &str = "CARGO_BUILD_ARTIFACT_DIR";

/// Stands in for the user's settings that name a place to write to, so that no cargo which runs in
/// the copy writes outside the cache, be it ours or one that a test starts.
#[derive(Default)]
pub(crate) struct Redirections {
    /// The variables that override those settings.
    pub variables: Vec<(String, PathBuf)>,
    /// Our copy of a lock file that does not lie beside the manifest.
    pub lock_file: Option<PathBuf>,
}

impl Redirections {
    /// `copy` is what cargo says of the copy.
    pub fn new(
        configuration: &Configuration,
        copy: &Metadata,
        scratch: &Path,
    ) -> Result<Self, Error> {
        let mut redirections = Self::default();
        let target = copy.workspace_root.join("target");
        let mut redirect = |variable: &str, path: &Path| {
            redirections.variables.push((variable.into(), path.into()));
        };
        if copy.target_directory != target {
            redirect("CARGO_TARGET_DIR", target.as_ref());
            redirect("CARGO_BUILD_TARGET_DIR", target.as_ref());
        }
        if copy
            .build_directory
            .as_ref()
            .is_some_and(|folder| *folder != target)
        {
            redirect("CARGO_BUILD_BUILD_DIR", target.as_ref());
        }
        if std::env::var_os(ARTIFACT_VARIABLE).is_some()
            || !configuration.values(&["build", "artifact-dir"]).is_empty()
        {
            redirect(ARTIFACT_VARIABLE, &scratch.join("artifacts"));
        }
        // With `-Cinstrument-coverage`, a build script or a test writes a profile there.
        if std::env::var_os(PROFILE_VARIABLE).is_some() {
            redirect(PROFILE_VARIABLE, Path::new("/dev/null"));
        }
        if let Some(original) = configuration.moved_lock_file() {
            let lock_file = scratch.join("resolved/Cargo.lock");
            files::copy(&original, &lock_file)?;
            redirect(LOCK_VARIABLE, &lock_file);
            redirections.lock_file = Some(lock_file);
        }
        Ok(redirections)
    }
}

/// The variable that keeps the lock file of a project of our own in its folder, if one is needed.
pub(super) fn own_lock_file(
    configuration: &Configuration,
    folder: &Path,
) -> Option<(&'static str, PathBuf)> {
    let moved = configuration.moved_lock_file();
    moved.map(|_| (LOCK_VARIABLE, folder.join("Cargo.lock")))
}
