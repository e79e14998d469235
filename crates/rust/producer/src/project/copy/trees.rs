//! Finds the folders on this machine that a subject's code and its dependencies come from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;
use lab_producer::{Error, files};

use crate::cargo::{self, Configuration};

/// The folders on this machine that hold a subject's packages and its local dependencies. All their
/// files are a part of the subject's digest.
pub(crate) struct Trees {
    /// The subject's workspace, and the workspaces of its path dependencies and patches.
    pub from_manifests: BTreeSet<PathBuf>,
    /// The folders that only cargo's configuration leads to, in its order.
    pub from_configuration: Vec<PathBuf>,
}

impl Trees {
    /// Finds the folders. `root` is the subject's folder, unless the subject is downloaded.
    /// `metadata` is what cargo says of `root`, if the caller has already asked.
    pub fn find(
        root: Option<&Path>,
        metadata: Option<&Metadata>,
        configuration: &Configuration,
    ) -> Result<Self, Error> {
        let mut trees = Vec::new();
        if let Some(root) = root {
            add_workspaces(root, metadata, &mut trees)?;
        }
        let from_manifests = trees.len();
        let configured = [
            configuration.patches(),
            configuration.overrides(),
            configuration.directory_sources(),
        ];
        let configured = configured.iter().flatten();
        for folder in configured.flat_map(|path| path.canonicalize()) {
            // Cargo accepts folders here that it cannot describe on their own. The build then tells
            // what they lead to.
            let is_added = folder.join("Cargo.toml").is_file()
                && add_workspaces(&folder, None, &mut trees).is_ok();
            if !is_added && !trees.iter().any(|tree| folder.starts_with(tree)) {
                trees.push(folder);
            }
        }
        Ok(Self {
            from_configuration: trees.split_off(from_manifests),
            from_manifests: trees.into_iter().collect(),
        })
    }

    /// All the folders, in an order that does not change from run to run.
    pub fn iter(&self) -> impl Iterator<Item = &PathBuf> {
        self.from_manifests.iter().chain(&self.from_configuration)
    }
}

/// Adds the workspace around a package, and those of its path dependencies and patches.
fn add_workspaces(
    package: &Path,
    mut known: Option<&Metadata>,
    trees: &mut Vec<PathBuf>,
) -> Result<(), Error> {
    let mut pending = vec![package.to_owned()];
    while let Some(folder) = pending.pop() {
        if trees.iter().any(|tree| folder.starts_with(tree)) {
            continue;
        }
        let metadata = match known.take() {
            Some(metadata) => metadata.clone(),
            None => cargo::metadata(&folder)?,
        };
        for package in &metadata.packages {
            for dependency in &package.dependencies {
                pending.extend(dependency.path.iter().map(PathBuf::from));
            }
        }
        let workspace = PathBuf::from(metadata.workspace_root);
        let manifest = files::read_toml(&workspace.join("Cargo.toml"))?;
        let patches = manifest.get("patch").into_iter().flat_map(entries);
        for replacement in patches.chain(manifest.get("replace")).flat_map(entries) {
            if let Some(path) = replacement.get("path").and_then(toml::Value::as_str) {
                pending.extend(workspace.join(path).canonicalize());
            }
        }
        if !folder.starts_with(&workspace) {
            trees.push(folder);
        }
        if !trees.contains(&workspace) {
            trees.push(workspace);
        }
    }
    Ok(())
}

fn entries(table: &toml::Value) -> impl Iterator<Item = &toml::Value> {
    table.as_table().into_iter().flat_map(toml::Table::values)
}
