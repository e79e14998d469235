//! Leaves out of the build the dev-dependencies that no compiled test uses.
//!
//! Cargo builds them all, and those of benchmarks and optional features outweigh most crates. Which
//! are unused is a guess, but a safe one: a crate that is missed fails the build, and is put back.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Package};
use lab_producer::{Error, bulk, files};
use lab_syntax::{live_words, words};
use toml::Value;

use crate::cargo::{Cargo, Resolved};
use crate::project::Project;

const TABLES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];

/// A guard for the unused dev-dependencies removed from the copy's manifests. Dropping
/// restores them.
#[derive(Default)]
pub(crate) struct Trimmed {
    /// The names of the removed crates, as Rust code spells them.
    pub crates: Vec<String>,
    originals: Vec<(PathBuf, Vec<u8>)>,
}

/// Takes the unused dev-dependencies out of the members' manifests. `None` if there are none, or if
/// that would change the features of a package that stays.
pub(super) fn trim(project: &Project, cargo: &Cargo) -> Result<Option<Trimmed>, Error> {
    let packages = || project.members.iter().map(|member| &member.package);
    if packages().all(|package| candidates(package).is_empty()) {
        return Ok(None);
    }
    let Some(before) = cargo.resolve_selection()? else {
        tracing::debug!("no dev-dependency is trimmed, as `cargo tree` fails");
        return Ok(None);
    };
    let mut removals = Vec::new();
    for package in packages() {
        let names = unused(project, cargo, package, &features(package, &before));
        if !names.is_empty() {
            removals.push((package, names));
        }
    }
    if removals.is_empty() {
        return Ok(None);
    }
    let mut trimmed = Trimmed::default();
    // Which of the two cargo uses depends on its version.
    let beside_manifest = project.workspace.join("Cargo.lock");
    let moved = cargo.redirections.lock_file.iter();
    for lock_file in moved.chain([&beside_manifest]) {
        if lock_file.exists() {
            trimmed.keep(lock_file)?;
        }
    }
    for (package, names) in removals {
        tracing::debug!(
            "trimming the unused dev-dependencies {names:?} of {}",
            package.name
        );
        let path = package.manifest_path.as_std_path();
        trimmed.keep(path)?;
        let mut manifest = files::read_toml(path)?;
        remove(&mut manifest, &names);
        if let Some(Value::Table(targets)) = manifest.get_mut("target") {
            let targets = targets.iter_mut();
            for table in targets.filter_map(|(_, target)| target.as_table_mut()) {
                remove(table, &names);
            }
        }
        files::write(path, manifest.to_string())?;
        let crates = names.iter().map(|name| name.replace('-', "_"));
        trimmed.crates.extend(crates);
    }
    // The lock file has passed, and now loses entries.
    cargo.is_locked.set(false);
    let after = cargo.resolve_selection()?;
    if !after.is_some_and(|after| after.is_subset(&before)) {
        tracing::debug!("trimming is undone, as it may change the features of what stays");
        return Ok(None);
    }
    Ok(Some(trimmed))
}

/// The keys in a package's manifest of its dev-dependencies, but for those given by a path.
fn candidates(package: &Package) -> BTreeSet<String> {
    let mut keys = BTreeSet::new();
    for dependency in &package.dependencies {
        if dependency.kind == DependencyKind::Development && dependency.path.is_none() {
            keys.insert(dependency.rename.clone().unwrap_or(dependency.name.clone()));
        }
    }
    keys
}

/// The features of a package that are on in a build of the `resolved` packages.
fn features<'a>(package: &Package, resolved: &'a BTreeSet<Resolved>) -> Vec<&'a str> {
    let start = format!("{} v{} (", package.name, package.version);
    let own = resolved
        .iter()
        .filter(|one| one.package.starts_with(&start));
    own.flat_map(|one| &one.features)
        .map(|name| &**name)
        .collect()
}

/// The dev-dependencies that a package names somewhere, but not in code that its tests compile. One
/// that is named nowhere is kept, as it is there for a macro.
fn unused(
    project: &Project,
    cargo: &Cargo,
    package: &Package,
    features: &[&str],
) -> BTreeSet<String> {
    let keys = candidates(package).into_iter();
    let mut unused = BTreeMap::from_iter(keys.map(|key| (key.replace('-', "_"), key)));
    let folder = package.manifest_path.with_file_name("").into_std_path_buf();
    let mut named = HashSet::new();
    for (path, _) in bulk::survey(project.context, &folder).entries {
        let path = folder.join(path);
        if path.extension().is_none_or(|ending| ending != "rs") {
            continue;
        }
        let text = String::from_utf8_lossy(&files::read(&path).unwrap_or_default()).into_owned();
        let here = Vec::from_iter(words(&text).filter(|word| unused.contains_key(*word)));
        let is_aside = path.starts_with(folder.join("benches"))
            || path.starts_with(folder.join("examples")) && !cargo.builds_examples;
        let is_compiled = !is_aside || project.sources.file_at(&path).is_some();
        if is_compiled && !here.is_empty() && !is_turned_off(project, &path, features) {
            let live = live_words(&text, features);
            unused.retain(|name, _| !live.contains(name));
        }
        named.extend(here.into_iter().map(String::from));
    }
    unused.retain(|name, _| named.contains(name) && !project.doctests.mentions(name));
    unused.into_values().collect()
}

/// Whether a file is a module that is declared only under features that are off.
fn is_turned_off(project: &Project, file: &Path, features: &[&str]) -> bool {
    let module = if file.ends_with("mod.rs") {
        file.parent().unwrap_or(file)
    } else {
        file
    };
    let declaration = format!("mod {}", module.file_stem().unwrap_or_default().display());
    let texts = project.sources.files.iter().map(|file| &file.source.text);
    let declaring = Vec::from_iter(texts.filter(|text| text.contains(&format!("{declaration};"))));
    let is_live = |text: &&String| live_words(text, features).contains(&declaration);
    !declaring.is_empty() && !declaring.iter().any(is_live)
}

fn remove(table: &mut toml::Table, keys: &BTreeSet<String>) {
    for name in TABLES {
        if let Some(Value::Table(dependencies)) = table.get_mut(name) {
            dependencies.retain(|key, _| !keys.contains(key));
        }
    }
}

impl Trimmed {
    fn keep(&mut self, path: &Path) -> Result<(), Error> {
        self.originals.push((path.into(), files::read(path)?));
        Ok(())
    }
}

impl Drop for Trimmed {
    fn drop(&mut self) {
        for (path, content) in &self.originals {
            // The next run copies them again anyway.
            let _ = files::write(path, content);
        }
    }
}
