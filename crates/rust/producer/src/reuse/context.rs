//! Digests of all that test runs depend on besides function bodies and test code. Each has a name,
//! so that a note can say which has changed.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use lab_producer::{files, inputs};
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use super::code::Code;
use crate::build::Builder;
use crate::cargo;
use crate::project::digest::{Digest, Digester, METHOD};

/// The names of the folders that hold the data of tests.
const DATA_FOLDERS: [&str; 5] = [
    "fixtures",
    "proptest-regressions",
    "snapshots",
    "testdata",
    "tests",
];
const SNAPSHOT_ENDINGS: [&str; 3] = [".snap", ".snap.new", ".pending-snap"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Context {
    /// The parts whose coming, going or change may affect any test.
    fixed: BTreeMap<String, Digest>,
    /// The parts whose going or change may affect any test. More of them can come.
    growing: BTreeMap<String, Digest>,
    /// The files and folders whose other changes affect only the tests that touch them, by their
    /// path from the root of the workspace.
    files: BTreeMap<PathBuf, Digest>,
    /// A hash of each environment variable, by its name.
    variables: BTreeMap<String, u64>,
}

/// How a file differs from the last run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileChange {
    Edited,
    CameOrWent,
}

impl Context {
    /// Hashes the surroundings of the code, as far as they are known before the build. `frame`
    /// holds the digests of the code's own items.
    pub fn of(builder: &Builder, code: &Code, frame: BTreeMap<String, Digest>) -> Self {
        let mut context = Self {
            fixed: frame,
            ..Self::default()
        };
        context.add_files(builder, code);
        context.add_lock_file(&builder.original.join("Cargo.lock"));
        for tree in builder
            .trees
            .iter()
            .filter(|tree| **tree != builder.original)
        {
            let mut digester = Digester::default();
            digester.packages(builder.context, tree);
            context
                .fixed
                .insert(format!("a file in {}", tree.display()), digester.finish());
        }
        let mut configuration = Digester::default();
        configuration.configuration(&builder.configuration);
        context
            .fixed
            .insert("cargo's configuration".into(), configuration.finish());
        for (name, value) in cargo::build_variables() {
            context.fix(format!("the variable {name}"), value.as_encoded_bytes());
        }
        let runtime = &builder.cargo.runtime.folder;
        context.fix("the toolchain".into(), format!("{METHOD} {runtime:?}"));
        context.fix(
            "the list of big files".into(),
            format!("{:?}", builder.bulk.parts()),
        );
        for (name, value) in inputs::environment() {
            let digest = Digester::default()
                .and(format!("{name:?}{value:?}"))
                .short();
            context
                .variables
                .insert(name.to_string_lossy().into(), digest);
        }
        context
    }

    /// Says what has changed since an earlier run, if that may affect any test.
    pub fn change_since(&self, old: &Self) -> Option<String> {
        let mut changes = Vec::new();
        for (name, digest) in old.fixed.iter().chain(&old.growing) {
            match self.fixed.get(name).or(self.growing.get(name)) {
                None => changes.push(format!("{name} is gone")),
                Some(now) if now != digest => changes.push(format!("{name} has changed")),
                Some(_) => {}
            }
        }
        let is_new =
            |name: &&String| !old.fixed.contains_key(*name) && !old.growing.contains_key(*name);
        changes.extend(
            self.fixed
                .keys()
                .filter(is_new)
                .map(|name| format!("{name} is new")),
        );
        // An item says more than its file, and a variable more than the configuration that it is in.
        let is_exact =
            |change: &&String| change.starts_with('`') || change.starts_with("the variable");
        changes.iter().find(is_exact).or(changes.first()).cloned()
    }

    /// The files that differ from an earlier run, and matter only to the tests that touch them.
    pub fn files_changed_since(&self, old: &Self) -> BTreeMap<PathBuf, FileChange> {
        let change = |path: &PathBuf| match (old.files.get(path), self.files.get(path)) {
            (Some(before), Some(now)) => (before != now).then_some(FileChange::Edited),
            _ => Some(FileChange::CameOrWent),
        };
        let paths = old.files.keys().chain(self.files.keys());
        paths
            .filter_map(|path| Some((path.clone(), change(path)?)))
            .collect()
    }

    /// The names of the environment variables that differ from an earlier run.
    pub fn variables_changed_since(&self, old: &Self) -> BTreeSet<String> {
        let names = old.variables.keys().chain(self.variables.keys());
        names
            .filter(|name| old.variables.get(*name) != self.variables.get(*name))
            .cloned()
            .collect()
    }

    /// Adds the files of the copy. The originals would not do, as the user may have edited on.
    fn add_files(&mut self, builder: &Builder, code: &Code) {
        let workspace = &builder.workspace;
        let items = code.files.iter().flat_map(|file| &file.items);
        let macro_paths = BTreeSet::from_iter(items.flat_map(|item| &item.mentions.macro_paths));
        let is_named_by_macro = |path: &Path| {
            path.iter()
                .any(|part| macro_paths.contains(&part.to_string_lossy().into_owned()))
        };
        let is_bulky = |path: &Path| builder.bulk.original_of(path).is_some();
        for (path, is_folder) in files::entries_except(builder.context, workspace, is_bulky) {
            // Cargo may write it into the copy.
            if path == Path::new("Cargo.lock") {
                continue;
            }
            let (real, name) = (workspace.join(&path), path.display().to_string());
            let mut digester = Digester::default();
            digester.and(
                real.metadata()
                    .map_or(0, |metadata| metadata.mode())
                    .to_le_bytes(),
            );
            digester.files(workspace, &[(path.clone(), is_folder)], |_| false);
            let (digest, folder) = (digester.finish(), path.with_file_name(""));
            let is_snapshot = SNAPSHOT_ENDINGS.iter().any(|ending| name.ends_with(ending));
            let is_data = folder
                .iter()
                .any(|part| DATA_FOLDERS.iter().any(|data| part == *data));
            let mut manifests = builder
                .metadata
                .packages
                .iter()
                .map(|package| &package.manifest_path);
            if manifests.any(|manifest| *manifest == real)
                && let Ok(manifest) = files::read_toml(&real)
            {
                self.add_manifest(&name, manifest);
            } else if is_folder
                || code.file(&path).is_some()
                || is_snapshot && !is_named_by_macro(&path)
            {
                // The compiler reads no folder and no snapshot, and the sources are hashed by item.
            } else if is_data && !is_named_by_macro(&folder) {
                self.growing.insert(name, digest);
            } else {
                self.fixed.insert(name, digest);
            }
            self.files.insert(path, digest);
        }
    }

    /// Adds a manifest, which may gain tests and dev-dependencies. Whether one of those turns on a
    /// feature of an older dependency shows after the build.
    fn add_manifest(&mut self, name: &str, mut manifest: Table) {
        manifest.remove("test");
        if let Some(Value::Table(dependencies)) = manifest.remove("dev-dependencies") {
            for (key, value) in dependencies {
                self.grow(format!("`{key}` in {name}"), value.to_string());
            }
        }
        // In the copy of a lone package, it lists all folders.
        if let Some(Value::Table(workspace)) = manifest.get_mut("workspace") {
            workspace.remove("exclude");
        }
        self.fix(name.into(), manifest.to_string());
    }

    fn add_lock_file(&mut self, path: &Path) {
        let lock = files::read_toml(path).unwrap_or_default();
        let packages = lock.get("package").and_then(Value::as_array);
        for package in packages.into_iter().flatten() {
            let text = |key| package.get(key).and_then(Value::as_str).unwrap_or_default();
            let (name, version) = (text("name"), text("version"));
            let label = format!("`{name} {version}` in Cargo.lock");
            self.grow(label, [text("source"), text("checksum")].concat());
            let dependencies = package.get("dependencies").and_then(Value::as_array);
            for used in dependencies.into_iter().flatten().filter_map(Value::as_str) {
                self.grow(
                    format!("the use of `{used}` by `{name} {version}` in Cargo.lock"),
                    "",
                );
            }
        }
    }

    fn fix(&mut self, name: String, content: impl AsRef<[u8]>) {
        self.fixed
            .insert(name, Digester::default().and(content).finish());
    }

    fn grow(&mut self, name: String, content: impl AsRef<[u8]>) {
        self.growing
            .insert(name, Digester::default().and(content).finish());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(before: &str, after: &str, expected: Option<&str>) {
        let [old, new] = [before, after].map(|text| {
            let mut context = Context::default();
            context.add_manifest("Cargo.toml", text.parse().unwrap());
            context
        });
        assert_eq!(new.change_since(&old).as_deref(), expected);
    }

    #[test]
    fn a_manifest_may_gain_a_test_or_a_dev_dependency_and_nothing_else() {
        check("", "dev-dependencies.a = '1'\n[[test]]\nname = 'b'", None);
        check("", "dependencies.a = '1'", Some("Cargo.toml has changed"));
        check(
            "dev-dependencies.a = '1'",
            "",
            Some("`a` in Cargo.toml is gone"),
        );
        let changed = Some("`a` in Cargo.toml has changed");
        check(
            "dev-dependencies.a = '1'",
            "dev-dependencies.a = '2'",
            changed,
        );
    }
}
