//! A digest of all that a measurement depends on.

use crate::Maven;
use lab_producer::{Error, Identity, Selection, files};

use crate::layout::Layout;
use crate::{Java, harness, jdk};

/// Raise this with every change to the Rust code that can change a measurement. The Java code is a
/// part of the digest.
const METHOD: u32 = 4;

/// What a measurement of this subject depends on, besides its settings. It builds nothing.
pub fn identify(java: Java) -> Result<Identity, Error> {
    check(java.selection())?;
    let toolchain = jdk::version()?;
    let mut hasher = blake3::Hasher::new();
    let mut add = |part: &[u8]| _ = hasher.update(blake3::hash(part).as_bytes());
    match java.maven {
        Maven::Artifact(coordinates) => add(coordinates.as_bytes()),
        Maven::Folder(root) => {
            for file in Layout::of(root).files(java.context) {
                add(files::relative(&file, root).as_os_str().as_encoded_bytes());
                add(&std::fs::read(file).unwrap_or_default());
            }
        }
    }
    for (_, text) in harness::SOURCES.iter().chain(harness::EXTENSION) {
        add(text.as_bytes());
    }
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
