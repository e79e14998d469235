//! Leaves out of the build the dev-dependencies that no compiled test uses.
//!
//! Cargo builds them all, and those of benchmarks and optional features outweigh most crates. Which
//! are unused is a guess, but a safe one: a crate that is missed fails the build, and is put back.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{DependencyKind, Package};
use lab_producer::bulk;
use lab_syntax::{live_words, words};

use crate::build::Builder;
use lab_producer::{Error, files};

const TABLES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];

/// Puts the manifests and the lock file back when it is dropped.
#[derive(Default)]
pub(crate) struct Trimmed {
    /// As the code would name them.
    pub crates: Vec<String>,
    originals: Vec<(PathBuf, Vec<u8>)>,
}

/// `None` if there is nothing to leave out, or if that would change the features of what stays.
pub(crate) fn trim(project: &Builder) -> Result<Option<Trimmed>, Error> {
    let packages = || project.members.iter().map(|it| &it.package);
    if packages().all(|package| candidates(package).is_empty()) {
        return Ok(None);
    }
    let Some(before) = project.cargo.packages_and_features()? else {
        return Ok(None);
    };
    let unused = packages().map(|it| (it, unused(project, it, &features(it, &before))));
    let unused: Vec<_> = unused.filter(|(_, names)| !names.is_empty()).collect();
    if unused.is_empty() {
        return Ok(None);
    }
    let mut trimmed = Trimmed::default();
    // Which of the two cargo uses depends on its version.
    let beside_manifest = project.workspace.join("Cargo.lock");
    for lock_file in project
        .cargo
        .redirections
        .lock_file
        .iter()
        .chain([&beside_manifest])
    {
        if lock_file.exists() {
            trimmed.keep(lock_file)?;
        }
    }
    for (package, names) in unused {
        let path = package.manifest_path.as_std_path();
        trimmed.keep(path)?;
        let mut manifest = files::read_toml(path)?;
        remove(&mut manifest, &names);
        let targets = manifest.get_mut("target").and_then(|it| it.as_table_mut());
        let tables = targets
            .into_iter()
            .flatten()
            .filter_map(|(_, it)| it.as_table_mut());
        tables.for_each(|it| remove(it, &names));
        files::write(path, manifest.to_string())?;
        trimmed
            .crates
            .extend(names.iter().map(|it| it.replace('-', "_")));
    }
    // The lock file has passed, and now loses entries.
    project.cargo.is_locked.set(false);
    let after = project.cargo.packages_and_features()?;
    Ok(after
        .is_some_and(|it| it.is_subset(&before))
        .then_some(trimmed))
}

/// Their keys in its manifest.
fn candidates(package: &Package) -> BTreeSet<String> {
    let all = package.dependencies.iter();
    let development = all.filter(|it| it.kind == DependencyKind::Development && it.path.is_none());
    development
        .map(|it| it.rename.clone().unwrap_or(it.name.clone()))
        .collect()
}

/// Those that are on, by cargo's listing.
fn features<'a>(package: &Package, listing: &'a HashSet<String>) -> Vec<&'a str> {
    let start = format!("{} v{} (", package.name, package.version);
    let own = listing.iter().filter(|it| it.starts_with(&start));
    own.flat_map(|it| it.rsplit(' ').next())
        .flat_map(|it| it.split(','))
        .collect()
}

/// The candidates that are named somewhere, but not in code that the tests compile. One that is
/// named nowhere is there for a macro.
fn unused(project: &Builder, package: &Package, features: &[&str]) -> BTreeSet<String> {
    let keys = candidates(package).into_iter();
    let mut unused: BTreeMap<String, String> = keys.map(|it| (it.replace('-', "_"), it)).collect();
    let folder = package.manifest_path.with_file_name("").into_std_path_buf();
    let mut named = HashSet::new();
    for (path, _) in bulk::survey(project.context, &folder).entries {
        let path = folder.join(path);
        if path.extension().is_none_or(|it| it != "rs") {
            continue;
        }
        let text = String::from_utf8_lossy(&files::read(&path).unwrap_or_default()).into_owned();
        let here: Vec<&str> = words(&text).filter(|it| unused.contains_key(*it)).collect();
        let is_aside = path.starts_with(folder.join("benches"))
            || path.starts_with(folder.join("examples")) && !project.cargo.builds_examples;
        let is_compiled = !is_aside || project.sources.files.iter().any(|it| it.path == path);
        if is_compiled && !here.is_empty() && !is_turned_off(project, &path, features) {
            let live = live_words(&text, features);
            unused.retain(|name, _| !live.contains(name));
        }
        named.extend(here.into_iter().map(String::from));
    }
    unused.retain(|name, _| named.contains(name) && !project.doctests.mentions(name));
    unused.into_values().collect()
}

/// Whether this is a module that is declared only under features that are off.
fn is_turned_off(project: &Builder, file: &Path, features: &[&str]) -> bool {
    let module = if file.ends_with("mod.rs") {
        file.parent().unwrap_or(file)
    } else {
        file
    };
    let declaration = format!("mod {}", module.file_stem().unwrap_or_default().display());
    let texts = project.sources.files.iter().map(|it| &it.source.text);
    let declaring: Vec<_> = texts
        .filter(|it| it.contains(&format!("{declaration};")))
        .collect();
    !declaring.is_empty()
        && !declaring
            .iter()
            .any(|it| live_words(it, features).contains(&declaration))
}

fn remove(table: &mut toml::Table, keys: &BTreeSet<String>) {
    for name in TABLES {
        if let Some(dependencies) = table.get_mut(name).and_then(|it| it.as_table_mut()) {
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
