//! A digest of all that a measurement depends on.

use std::path::Path;

use lab_producer::{Context, Error, Identity, Selection, Subject, VersionFacts, files};

use super::layout::Layout;
use super::origin::MavenOrigin;
use super::pom;
use crate::toolchain::{embedded, jdk};

/// The version of the Java measurement, which invalidates stored results. Raise it with each change
/// to this crate's Rust code that can change a result. The Java programs are hashed instead.
const METHOD: u32 = 4;
/// The keys of a selection that apply to Java, as an error lists them.
const SELECTION_KEYS: &str = "packages, test-packages, test-workspace, files, exclude-files, tests, \
    skip-tests, exact, together, serial, timeout, allow-write, unconfined, no-rebuild";

/// Hashes the subject's files and selection and the versions of the JDK and of lab's Java
/// measurement. It builds nothing.
pub fn identify(context: &Context, subject: &Subject) -> Result<Identity, Error> {
    let origin = MavenOrigin::of(subject)?;
    check_keys(&subject.selection)?;
    let toolchain = jdk::version()?;
    let mut hasher = blake3::Hasher::new();
    let mut add = |part: &[u8]| _ = hasher.update(blake3::hash(part).as_bytes());
    match origin {
        MavenOrigin::Artifact(coordinates) => add(coordinates.as_bytes()),
        MavenOrigin::Folder(root) => {
            for file in Layout::of(root).files(context) {
                add(files::relative(&file, root).as_os_str().as_encoded_bytes());
                add(&std::fs::read(file).unwrap_or_default());
            }
        }
    }
    for source in embedded::harness().chain(embedded::extension()) {
        add(source.contents());
    }
    let settings = serde_json::json!([METHOD, subject.selection.what_is_set(), toolchain]);
    add(settings.to_string().as_bytes());
    let digest = hasher.finalize().to_hex().to_string();
    let facts = VersionFacts {
        declared: origin.folder().and_then(declared_version),
        commit: None,
    };
    Ok(Identity::new(context, subject, digest, toolchain, facts))
}

/// The version in a folder's POM, or else that of its parent. A property is looked up in that POM.
fn declared_version(folder: &Path) -> Option<String> {
    pom::read(&folder.join("pom.xml"), |project| {
        let inherited = || pom::child_text(pom::child(project, "parent")?, "version");
        let version = pom::child_text(project, "version").or_else(inherited)?;
        let property = || {
            let name = version.strip_prefix("${")?.strip_suffix('}')?;
            pom::child_text(pom::child(project, "properties")?, name)
        };
        Some(property().unwrap_or(version).into())
    })
}

/// Fails if the selection sets a key that applies only to Rust, such as `features`.
fn check_keys(selection: &Selection) -> Result<(), Error> {
    for key in selection.what_is_set().keys() {
        if !SELECTION_KEYS.split(", ").any(|known| known == key) {
            let message = format!("`{key}` does not apply to Java; select with {SELECTION_KEYS}");
            return Err(Error::Input(message));
        }
    }
    Ok(())
}
