//! The settings of cargo that decide where a build writes.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use lab_producer::{Error, files};

use super::configuration::Configuration;

const LOCK_VARIABLE: &str = "CARGO_RESOLVER_LOCKFILE_PATH";
const PROFILE_VARIABLE: &str = "LLVM_PROFILE_FILE";
const ARTIFACT_VARIABLE: &str = "CARGO_BUILD_ARTIFACT_DIR";

/// Overrides for the user's settings that name a place to write to, so that no cargo which runs in
/// the copy writes outside the cache, be it ours or one that a test starts.
#[derive(Default)]
pub(crate) struct Redirections {
    /// The environment variables to set, each with the path that replaces the user's.
    pub variables: Vec<(String, PathBuf)>,
    /// Our copy of a lock file that does not lie beside the manifest.
    pub lock_file: Option<PathBuf>,
}

impl Redirections {
    /// Finds the settings that need an override. `copy` is the metadata of the copied workspace.
    pub fn new(
        configuration: &Configuration,
        copy: &Metadata,
        scratch: &Path,
    ) -> Result<Self, Error> {
        let mut redirections = Self::default();
        let target = copy.workspace_root.join("target");
        let mut redirect = |variable: &str, path: &Path| {
            tracing::debug!("{variable} is overridden, so that cargo writes only in the cache");
            redirections.variables.push((variable.into(), path.into()));
        };
        if copy.target_directory != target {
            redirect("CARGO_TARGET_DIR", target.as_ref());
            redirect("CARGO_BUILD_TARGET_DIR", target.as_ref());
        }
        if let Some(folder) = &copy.build_directory
            && *folder != target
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

/// The variable that keeps the lock file of a helper package in its own folder. `None` unless the
/// user's configuration moves lock files elsewhere.
pub(crate) fn own_lock_file(
    configuration: &Configuration,
    folder: &Path,
) -> Option<(&'static str, PathBuf)> {
    let moved = configuration.moved_lock_file();
    moved.map(|_| (LOCK_VARIABLE, folder.join("Cargo.lock")))
}
