//! Tells whether a project may use SQLite, before anything is built.

use cargo_metadata::{Metadata, Package};
use lab_producer::files;

use super::sources::{SourceFile, Sources};

/// Whether a manifest, the lock file or a `#[link]` names SQLite. A wrong yes costs only the time to
/// compile another runtime.
pub(super) fn is_used(metadata: &Metadata, sources: &Sources) -> bool {
    let links = |file: &SourceFile| file.source.text.contains("name = \"sqlite3\"");
    metadata.packages.iter().any(is_in_manifest)
        || is_locked(metadata)
        || sources.files.iter().any(links)
}

fn is_in_manifest(package: &Package) -> bool {
    let of_dependencies = package
        .dependencies
        .iter()
        .flat_map(|dependency| std::iter::once(&dependency.name).chain(&dependency.features));
    let mut names = of_dependencies.chain(package.features.values().flatten());
    names.any(|name| name.contains("sqlite"))
}

fn is_locked(metadata: &Metadata) -> bool {
    let lock = files::read(metadata.workspace_root.join("Cargo.lock").as_ref());
    lock.is_ok_and(|lock| String::from_utf8_lossy(&lock).contains("sqlite3-sys\""))
}
