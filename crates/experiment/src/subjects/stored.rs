//! Recognises a subject that is the folder of a stored measurement.

use std::path::{Path, PathBuf};

use lab_model::text::abridged;
use lab_producer::Origin;
use lab_store::{Store, holds_measurement};

use super::document::Document;
use super::origins;
use crate::failure::Failure;
use crate::host::Host;
use crate::measure::Catalog;

/// The folder in which `lab unpack` leaves the measurements.
const UNPACKED: &str = "results";
/// The file that marks the folder of an unpacked study.
const STUDY: &str = "study.json";
const MAX_LISTED: usize = 20;

/// Returns the name and the origin of the measurement in a folder, if `name` is such a folder. It
/// may also be an output folder, or an unpacked study, with a single subject.
pub fn named(host: &Host, name: &str, base: &Path) -> Result<Option<(String, Origin)>, Failure> {
    let path = base.join(name);
    if name.is_empty() {
        return Ok(None);
    }
    let folders = measurements_in(&path);
    let manifest = Document::find(host, name, base, "subjects").filter(|_| !name.contains('/'));
    // The user's own manifest may lie beside its results, which must not hide a change of the code.
    if manifest
        .as_ref()
        .is_some_and(|manifest| !manifest.is_builtin)
    {
        return Ok(None);
    }
    let folder = match &folders[..] {
        [] => return Ok(None),
        [only] => only,
        several => {
            let listed = several.iter().map(|folder| folder.display().to_string());
            return Err(Failure::input(format!(
                "{} holds the measurements of {} subjects; name those that you want: {}",
                path.display(),
                several.len(),
                abridged(listed, MAX_LISTED).join(", ")
            )));
        }
    };
    if manifest.is_some() {
        host.reporter.note(&format!(
            "`{name}` is the stored measurement in {}, and not the built-in subject",
            folder.display()
        ));
    }
    let name = Catalog::read(folder)?.subject().unwrap_or(name).to_owned();
    Ok(Some((name, Origin::Stored(folder.clone()))))
}

/// Whether a path stands for a stored measurement, and not for a project.
pub fn names_measurement(host: &Host, path: &Path) -> bool {
    origins::producer_in(host, path).is_none() && !measurements_in(path).is_empty()
}

fn measurements_in(path: &Path) -> Vec<PathBuf> {
    if holds_measurement(path) {
        return vec![path.into()];
    }
    if path.join(STUDY).is_file() {
        return Store::at(&path.join(UNPACKED)).measured_subjects();
    }
    Store::at(path).measured_subjects()
}
