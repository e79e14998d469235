//! Finds the files of a package as rustc does, under every `cfg` at once.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::Target;
use lab_syntax::{Limit, Module, Source, SourceError};

use crate::members::Member;

/// A file that a target may compile.
pub(crate) struct Found {
    /// Its parse, or why there is none.
    pub source: Result<Source, Unparsed>,
    pub edition: u16,
    /// The position of its package among the members.
    pub member: usize,
    pub is_root: bool,
    pub is_test_only: bool,
}

pub(crate) enum Unparsed {
    Refused(Limit),
    Unreadable(String),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Visit {
    file: PathBuf,
    /// Where the files of its modules lie.
    folder: PathBuf,
    is_test_only: bool,
}

/// By canonical path. Files outside `copy` are the user's own, and are not parsed.
pub(crate) fn find(members: &[Member], copy: &Path) -> BTreeMap<PathBuf, Found> {
    let mut found = BTreeMap::new();
    let mut visited = HashSet::new();
    let mut roots = BTreeSet::new();
    for (index, member) in members
        .iter()
        .enumerate()
        .filter(|(_, it)| !it.is_proc_macro())
    {
        for target in member
            .package
            .targets
            .iter()
            .filter(|it| is_product(it) || it.test)
        {
            let root = Visit::owning_folder(target.src_path.clone().into(), !is_product(target));
            roots.extend(root.file.canonicalize());
            let mut pending = vec![root];
            while let Some(mut visit) = pending.pop() {
                let Ok(file) = visit.file.canonicalize() else {
                    continue;
                };
                let entry = found.entry(file.clone()).or_insert_with(|| Found {
                    source: parse(&file, copy),
                    edition: target.edition.as_str().parse().unwrap_or(u16::MAX),
                    member: index,
                    is_root: false,
                    is_test_only: true,
                });
                visit.file = file;
                visit.folder = visit.folder.canonicalize().unwrap_or(visit.folder);
                visit.is_test_only |= entry.source.as_ref().is_ok_and(|it| it.is_test_only);
                entry.is_test_only &= visit.is_test_only;
                if let (Ok(source), true) = (&entry.source, visited.insert(visit.clone())) {
                    pending.extend(source.modules.iter().flat_map(|it| visit.candidates(it)));
                }
            }
        }
    }
    for (path, file) in &mut found {
        file.is_root = roots.contains(path);
    }
    found
}

/// Whether its code is there to be tested, and not to test or to build.
fn is_product(target: &Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}

fn parse(file: &Path, copy: &Path) -> Result<Source, Unparsed> {
    if !file.starts_with(copy) {
        return Err(Unparsed::Unreadable(
            "the file lies outside the workspace".into(),
        ));
    }
    Limit::check_size(file.metadata().map_or(0, |it| it.len())).map_err(Unparsed::Refused)?;
    let text = std::fs::read_to_string(file).map_err(|it| Unparsed::Unreadable(it.to_string()))?;
    Source::parse(text).map_err(|error| match error {
        SourceError::Limit(limit) => Unparsed::Refused(limit),
        other => Unparsed::Unreadable(other.to_string()),
    })
}

impl Visit {
    /// A root, a `mod.rs`, or a file named by its path: its modules lie beside it.
    fn owning_folder(file: PathBuf, is_test_only: bool) -> Self {
        Self {
            folder: file.with_file_name(""),
            file,
            is_test_only,
        }
    }

    fn candidates(&self, module: &Module) -> Vec<Self> {
        let is_test_only = self.is_test_only || module.is_test_only;
        let folder = self.folder.join(module.folders.iter().collect::<PathBuf>());
        let base = match module.folders.is_empty() {
            true => self.file.with_file_name(""),
            false => folder.clone(),
        };
        let named =
            (module.paths.iter()).map(|it| Self::owning_folder(base.join(it), is_test_only));
        let mut candidates: Vec<Self> = named.collect();
        if let Some(name) = &module.name {
            candidates.push(Self::owning_folder(
                folder.join(name).join("mod.rs"),
                is_test_only,
            ));
            candidates.push(Self {
                file: folder.join(format!("{name}.rs")),
                folder: folder.join(name),
                is_test_only,
            });
        }
        candidates
    }
}
