//! The packages of a build, and what the text of those outside the workspace shows.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::line_numbers;
use crate::build::{Builder, Compiled};
use crate::cargo::{is_local, package_name};

/// For each compiled package, by its name, each manifest with a set of features that is compiled.
/// The path of a downloaded manifest holds its version or its commit.
pub(super) type Features = BTreeMap<String, BTreeSet<(String, Vec<String>)>>;

/// The packages that one build has compiled.
pub(super) struct Packages {
    pub features: Features,
    /// The names of the crates that come from folders on this machine.
    pub local_crates: BTreeSet<String>,
    /// The names of the workspace's packages that are compiled without instrumentation.
    pub untraced: BTreeSet<String>,
    dependencies: BTreeSet<Dependency>,
    taking_lines: OnceLock<Option<String>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Dependency {
    name: String,
    is_published: bool,
    /// The folder of the library's root file.
    folder: PathBuf,
}

impl Packages {
    pub fn of(builder: &Builder, compiled: &Compiled) -> Self {
        let mut packages = Self {
            features: Features::new(),
            local_crates: BTreeSet::new(),
            untraced: BTreeSet::new(),
            dependencies: BTreeSet::new(),
            taking_lines: OnceLock::new(),
        };
        for artifact in &compiled.artifacts {
            let (id, target) = (&artifact.package_id, &artifact.target);
            let name = package_name(id).to_owned();
            let features = packages.features.entry(name.clone()).or_default();
            features.insert((
                artifact.manifest_path.to_string(),
                artifact.features.clone(),
            ));
            if is_local(id) {
                packages.local_crates.insert(target.name.replace('-', "_"));
            }
            if !builder.metadata.workspace_members.contains(id) {
                if !target.is_custom_build() {
                    packages.dependencies.insert(Dependency {
                        is_published: id.repr.starts_with("registry+"),
                        folder: target.src_path.with_file_name("").into(),
                        name,
                    });
                }
            } else if !builder
                .members
                .iter()
                .any(|member| member.package.id == *id)
            {
                packages.untraced.insert(name);
            }
        }
        packages
    }

    /// A package that another build has compiled in another version or with other features.
    pub fn differing(&self, other: &Features) -> Option<&String> {
        let differs = |name: &&String| {
            other
                .get(*name)
                .is_some_and(|theirs| *theirs != self.features[*name])
        };
        self.features.keys().find(differs)
    }

    /// The name of a dependency that can learn the lines of the workspace's code, and hand them on.
    pub fn taking_lines(&self) -> Option<&str> {
        let find = || {
            let mut suspects = Vec::from_iter(&self.dependencies);
            suspects.retain(|one| !(one.is_published && line_numbers::only_reports(&one.name)));
            let has_sign =
                |one: &&Dependency| any_text(&one.folder, line_numbers::has_sign_in_dependency);
            Some(suspects.into_iter().find(has_sign)?.name.clone())
        };
        self.taking_lines.get_or_init(find).as_deref()
    }

    /// Whether the code of a dependency holds this text.
    pub fn mention(&self, wanted: &str) -> bool {
        let mentions = |one: &Dependency| any_text(&one.folder, |text| text.contains(wanted));
        self.dependencies.par_iter().any(mentions)
    }

    /// Whether a file of any dependency but the crate of this name is wanted.
    pub fn others_hold(&self, name: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
        let holds = |one: &Dependency| {
            one.name.replace('-', "_") != name && any_text(&one.folder, &is_wanted)
        };
        // The caller holds the lock of the history, for which all of rayon's threads may be waiting.
        self.dependencies.iter().any(holds)
    }

    /// The folder with the sources of each compiled version of a package.
    pub fn folders_of(&self, package: &str) -> impl Iterator<Item = &Path> {
        let versions = self
            .dependencies
            .iter()
            .filter(move |one| one.name == package);
        versions.map(|one| one.folder.as_path())
    }
}

/// The text of each Rust file in a folder and below it.
pub(super) fn texts_in(folder: &Path) -> impl Iterator<Item = String> {
    let entries = WalkDir::new(folder).follow_links(true).into_iter();
    let paths = entries.flatten().map(|entry| entry.into_path());
    let sources = paths.filter(|path| path.extension().is_some_and(|ending| ending == "rs"));
    sources.map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into())
}

fn any_text(folder: &Path, is_wanted: impl Fn(&str) -> bool) -> bool {
    texts_in(folder).any(|text| is_wanted(&text))
}
