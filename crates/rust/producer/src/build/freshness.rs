//! Has cargo build again the packages whose files have changed in a way that it would miss.
//!
//! Cargo looks only for a newer time of modification, and does not look at vendored packages at
//! all. A file of our copy gets a new time with each change. A file outside it may not, as when an
//! older one is moved into its place.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use cargo_metadata::PackageId;
use lab_model::Inputs;
use lab_producer::inputs::{self, Reads};

use crate::build::Builder;
use crate::build::original_path::is_installed;
use crate::cargo::package_name;
use lab_producer::{Error, files};

/// The files that each package was built from, by its name.
type BuiltFrom = BTreeMap<String, Inputs>;

/// Notes the files that these packages were just built from. The paths are as the build saw them.
pub(crate) fn note_files(
    project: &Builder,
    packages: &BTreeMap<&PackageId, Reads>,
) -> Result<(), Error> {
    let mut built_from = load(project);
    for (package, reads) in packages {
        let is_local = package.repr.starts_with("path+");
        let mut watched = Reads::default();
        for path in reads.contents.iter().filter(|path| !is_installed(path)) {
            let real = path.canonicalize().unwrap_or_else(|_| path.clone());
            let is_ours = real.starts_with(&project.cargo.scratch)
                && (is_local || !real.starts_with(&project.workspace));
            if !is_ours {
                watched.contents.insert(path.clone());
            }
        }
        if !watched.contents.is_empty() {
            let known = built_from.entry(package_name(package).into()).or_default();
            known.merge(inputs::fingerprints(&watched));
        }
    }
    save(project, &built_from)
}

/// Cleans each package whose noted files have changed.
pub(crate) fn forget_changed(project: &Builder) -> Result<(), Error> {
    let mut built_from = load(project);
    let changed = built_from.extract_if(.., |_, files| inputs::changed(files).is_some());
    let packages = Vec::from_iter(changed.map(|(package, _)| package));
    if !packages.is_empty() {
        project.cargo.clean_packages(&packages)?;
    }
    save(project, &built_from)
}

fn load(project: &Builder) -> BuiltFrom {
    let bytes = fs::read(file(project)).unwrap_or_default();
    serde_json::from_slice(&bytes).unwrap_or_default()
}

fn save(project: &Builder, built_from: &BuiltFrom) -> Result<(), Error> {
    files::write(&file(project), serde_json::json!(built_from).to_string())
}

fn file(project: &Builder) -> PathBuf {
    project.cargo.scratch.join("built-from.json")
}
