//! Has cargo build again the packages whose files have changed in a way that it would miss.
//!
//! Cargo looks only for a newer time of modification, and does not look at vendored packages at
//! all. A file of our copy gets a new time with each change. A file outside it may not, as when an
//! older one is moved into its place.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::PackageId;
use lab_model::Inputs;
use lab_producer::inputs::{self, Reads};
use lab_producer::{Error, files};

use crate::cargo::{self, Cargo, is_installed, package_name};

/// For each package by name, the fingerprints of the files outside the copy that it was built from.
type BuiltFrom = BTreeMap<String, Inputs>;

/// Notes the files that these packages were just built from. The paths are as the build saw them.
pub(super) fn note_files(
    cargo: &Cargo,
    workspace: &Path,
    packages: &BTreeMap<&PackageId, Reads>,
) -> Result<(), Error> {
    let mut built_from = load(cargo);
    for (package, reads) in packages {
        let is_local = cargo::is_local(package);
        let mut watched = Reads::default();
        for path in reads.contents.iter().filter(|path| !is_installed(path)) {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            let is_ours =
                real.starts_with(&cargo.scratch) && (is_local || !real.starts_with(workspace));
            if !is_ours {
                watched.contents.insert(path.clone());
            }
        }
        if !watched.contents.is_empty() {
            let known = built_from.entry(package_name(package).into()).or_default();
            known.merge(inputs::fingerprints(&watched));
        }
    }
    save(cargo, &built_from)
}

/// Removes the build of each package whose noted files have changed, so that cargo builds it again.
pub(super) fn forget_changed(cargo: &Cargo) -> Result<(), Error> {
    let mut built_from = load(cargo);
    let mut packages = Vec::new();
    built_from.retain(|package, files| {
        let Some(reason) = inputs::changed(files) else {
            return true;
        };
        tracing::debug!("{package} is rebuilt, as {reason}");
        packages.push(package.clone());
        false
    });
    if !packages.is_empty() {
        cargo.clean_packages(&packages)?;
    }
    save(cargo, &built_from)
}

fn load(cargo: &Cargo) -> BuiltFrom {
    let bytes = fs::read(file(cargo)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

fn save(cargo: &Cargo, built_from: &BuiltFrom) -> Result<(), Error> {
    files::write(&file(cargo), serde_json::json!(built_from).to_string())
}

fn file(cargo: &Cargo) -> PathBuf {
    // Cargo cleans one profile and one platform at a time.
    let (profile, platform) = (cargo.selection.profile(), cargo.toolchain.platform());
    cargo
        .scratch
        .join(match (profile, &cargo.selection.target) {
            ("test", None) => "built-from.json".into(),
            _ => format!("built-from-{}-{platform}.json", profile.replace('/', "-")),
        })
}
