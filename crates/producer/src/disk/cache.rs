//! The build cache: a folder for each subject, and one for each runtime.

use std::fs::{self, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use lab_model::Progress;
use walkdir::WalkDir;

use super::files::{self, CACHE_LOCK};
use crate::{Context, Error, Subject};

const BUILD_PREFIX: &str = "build-";
const RUNTIME_PREFIX: &str = "runtime-";
const KEY_DIGITS: usize = 16;

/// A lock on a subject's folder in the cache. No other run uses that folder until this is dropped.
pub struct Reservation {
    /// The real path of the whole cache.
    pub cache: PathBuf,
    /// The subject's folder in the cache, which holds its copy and its builds.
    pub scratch: PathBuf,
    _locks: [File; 2],
}

/// The path of a subject's folder in the cache. It depends only on where the subject comes from.
pub fn scratch(cache: &Path, subject: &Subject) -> PathBuf {
    keyed(cache, BUILD_PREFIX, &format!("{:?}", subject.origin))
}

/// The cache folder for lab's runtime library. `inputs` identifies what it is compiled from.
pub fn runtime(cache: &Path, inputs: &str) -> PathBuf {
    keyed(cache, RUNTIME_PREFIX, inputs)
}

/// Marks a folder as part of the cache. Only its owner can open it, and backups and our own copies
/// skip it (the Cache Directory Tagging standard).
pub fn tag(folder: &Path) -> Result<(), Error> {
    create_private(folder)?;
    files::set_mode(folder, files::OWNER_ONLY)?;
    files::write(
        &folder.join(files::CACHE_TAG),
        "Signature: 8a477f597d28d172789f06886806bc55\n",
    )
}

/// Creates and locks the subject's folder in the cache, after waiting for any run that uses it.
pub fn reserve(context: &Context, subject: &Subject) -> Result<Reservation, Error> {
    create_private(&context.cache)?;
    let cache = context.cache.canonicalize();
    let cache = cache.map_err(Error::file("open", &context.cache))?;
    let shared = open_lock(&cache.join(CACHE_LOCK))?;
    shared.lock_shared().map_err(Error::file("lock", &cache))?;
    let scratch = scratch(&cache, subject);
    create_private(&scratch)?;
    for folder in own_folders(&cache) {
        // It may be another user's, or a draft that has just been renamed.
        let _ = files::set_mode(&folder, files::OWNER_ONLY);
    }
    let own = lock_alone(context.progress, &scratch.join("lock"))?;
    tag(&scratch)?;
    Ok(Reservation {
        cache,
        scratch,
        _locks: [shared, own],
    })
}

/// Empties the cache, and returns the bytes freed. It removes only the folders that lab made, as
/// the user chooses where the cache lies.
pub fn clean(cache: &Path, progress: &dyn Progress) -> Result<u64, Error> {
    if !cache.is_dir() {
        return Ok(0);
    }
    let _lock = lock_alone(progress, &cache.join(CACHE_LOCK))?;
    let mut bytes = 0;
    for folder in own_folders(cache) {
        files::unlock_folders(&folder);
        let inside = WalkDir::new(&folder).into_iter().flatten();
        for metadata in inside.flat_map(|entry| entry.metadata()) {
            bytes += metadata.len();
        }
        files::remove(&folder)?;
    }
    Ok(bytes)
}

/// The folders in the cache that we made, going by their names.
fn own_folders(cache: &Path) -> Vec<PathBuf> {
    let is_ours = |entry: &fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        let key = name
            .strip_prefix(BUILD_PREFIX)
            .or(name.strip_prefix(RUNTIME_PREFIX));
        let key = key.and_then(|rest| rest.get(..KEY_DIGITS));
        key.is_some_and(|key| key.bytes().all(|digit| digit.is_ascii_hexdigit()))
    };
    let entries = fs::read_dir(cache).into_iter().flatten().flatten();
    entries.filter(is_ours).map(|entry| entry.path()).collect()
}

/// Creates a folder that only its owner can open. One that exists keeps its permissions.
fn create_private(folder: &Path) -> Result<(), Error> {
    folder.parent().map_or(Ok(()), files::create_folder)?;
    let mut builder = fs::DirBuilder::new();
    builder.recursive(true).mode(files::OWNER_ONLY);
    let created = builder.create(folder);
    created.map_err(Error::file("create", folder))
}

fn keyed(cache: &Path, prefix: &str, inputs: &str) -> PathBuf {
    let key = blake3::hash(inputs.as_bytes()).to_hex();
    cache.join(format!("{prefix}{}", &key[..KEY_DIGITS]))
}

fn lock_alone(progress: &dyn Progress, path: &Path) -> Result<File, Error> {
    let file = open_lock(path)?;
    if file.try_lock().is_err() {
        tracing::debug!("another run holds {}", path.display());
        progress.phase("waiting for another run", None);
        file.lock().map_err(Error::file("lock", path))?;
    }
    Ok(file)
}

fn open_lock(path: &Path) -> Result<File, Error> {
    let file = File::options().append(true).create(true).open(path);
    file.map_err(Error::file("write", path))
}
