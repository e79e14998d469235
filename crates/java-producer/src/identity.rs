//! A digest of all that a measurement depends on.

use std::path::{Path, PathBuf};

use lab_workshop::{Error, Identity, Maven, Selection, Workshop, files};

use crate::{Java, harness, jdk};

/// Raise this with every change to the Rust code that can change a measurement. The Java code is a
/// part of the digest.
const METHOD: u32 = 3;

/// What a measurement of this subject depends on, besides its settings. It builds nothing.
pub fn identify(java: Java) -> Result<Identity, Error> {
    check(java.selection())?;
    let toolchain = jdk::version()?;
    let mut hasher = blake3::Hasher::new();
    let mut add = |part: &[u8]| _ = hasher.update(blake3::hash(part).as_bytes());
    match java.maven {
        Maven::Artifact(coordinates) => add(coordinates.as_bytes()),
        Maven::Folder(root) => {
            for path in own_files(java.workshop, root) {
                add(path.as_os_str().as_encoded_bytes());
                add(&std::fs::read(root.join(path)).unwrap_or_default());
            }
        }
    }
    (harness::SOURCES.iter()).for_each(|(_, text)| add(text.as_bytes()));
    add(
        serde_json::json!([METHOD, java.selection().what_is_set(), toolchain])
            .to_string()
            .as_bytes(),
    );
    Ok(Identity {
        digest: hasher.finalize().to_hex().to_string(),
        toolchain,
    })
}

/// The files of a project, from its root.
pub(crate) fn own_files(workshop: &Workshop, root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = files::project_entries(workshop, root).into_iter();
    entries.filter(|(_, is_folder)| !is_folder).map(|it| it.0)
}

/// What only cargo knows must not be passed over in silence.
fn check(selection: &Selection) -> Result<(), Error> {
    const KNOWN: [&str; 13] = [
        "packages",
        "test-packages",
        "test-workspace",
        "files",
        "exclude-files",
        "tests",
        "skip-tests",
        "exact",
        "serial",
        "timeout",
        "allow-write",
        "unconfined",
        "no-rebuild",
    ];
    match selection
        .what_is_set()
        .keys()
        .find(|it| !KNOWN.contains(&it.as_str()))
    {
        Some(key) => Err(Error::Input(format!(
            "`{key}` does not apply to Java; select with {}",
            KNOWN.join(", ")
        ))),
        None => Ok(()),
    }
}
