//! A digest of all that a measurement depends on.

use lab_producer::{Context, Error, Identity, Selection, Subject, VersionFacts};

use super::folder::Folder;

/// The version of the measurement of rule bases, which invalidates stored results. Raise it with
/// each change to this crate that can change a result.
const METHOD: u32 = 1;
/// The keys of a selection that apply to a rule base, as an error lists them.
const SELECTION_KEYS: &str = "packages, test-packages, files, exclude-files, examine-globs, \
    exclude-globs, ignore-filename-regex, functions, exclude-functions, tests, skip-tests, exact, \
    serial, timeout, allow-write, unconfined, no-rebuild, purpose-built";

/// Hashes the subject's files and selection, and the versions of the engine and of the method.
pub fn identify(context: &Context, subject: &Subject, engine: String) -> Result<Identity, Error> {
    check_keys(&subject.selection)?;
    let folder = Folder::of(context, subject)?;
    // Tests that lie elsewhere count by their names in the copy, as results hold no machine's path.
    let mut subject = subject.clone();
    subject.selection.test_packages = folder.test_places;
    let mut hasher = blake3::Hasher::new();
    let mut add = |part: &[u8]| _ = hasher.update(blake3::hash(part).as_bytes());
    for (name, path) in &folder.files {
        add(name.as_bytes());
        add(&std::fs::read(path).unwrap_or_default());
    }
    let settings = serde_json::json!([METHOD, subject.selection.what_is_set(), engine]);
    add(settings.to_string().as_bytes());
    let (digest, facts) = (hasher.finalize().to_hex(), VersionFacts::default());
    Ok(Identity::new(
        context,
        &subject,
        digest.to_string(),
        engine,
        facts,
    ))
}

/// Fails if the selection sets a key that applies only to other languages, such as `features`.
pub fn check_keys(selection: &Selection) -> Result<(), Error> {
    for key in selection.what_is_set().keys() {
        if !SELECTION_KEYS.split(", ").any(|known| known == key) {
            let message = format!("`{key}` does not apply to CLIPS; select with {SELECTION_KEYS}");
            return Err(Error::Input(message));
        }
    }
    Ok(())
}
