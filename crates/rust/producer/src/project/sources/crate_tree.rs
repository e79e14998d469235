//! Finds the files of a target as rustc does, under every `cfg` at once.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target};
use lab_syntax::{IncludePath, Limit, Module, Source, SourceError};

/// The files that some targets may compile, by canonical path.
pub(crate) type Tree = BTreeMap<PathBuf, Found>;

/// A file that a target may compile.
pub(crate) struct Found {
    /// Its parse, or why there is none.
    pub source: Result<Source, Unparsed>,
    pub edition: u16,
    /// The number that was given to the first package that compiles it.
    pub member: usize,
    pub is_root: bool,
    pub is_test_only: bool,
}

pub(crate) enum Unparsed {
    Refused(Limit),
    Unreadable(String),
    /// It holds no items but one expression, which includes these files in turn.
    Expression(Vec<IncludePath>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Visit {
    file: PathBuf,
    /// Where the files of its modules lie.
    folder: PathBuf,
    is_test_only: bool,
    is_expression: bool,
}

/// Adds the files of a target of the package with the number `member`. Files outside `copy` are the
/// user's own, and are not parsed.
pub(crate) fn add(tree: &mut Tree, member: usize, package: &Package, target: &Target, copy: &Path) {
    let package_folder = package.manifest_path.parent().map_or("", |it| it.as_str());
    let is_test_only = target.is_test() || target.is_bench() || target.is_example();
    let mut pending = vec![Visit::owning_folder(
        target.src_path.clone().into(),
        is_test_only,
    )];
    let mut visited = HashSet::new();
    while let Some(mut visit) = pending.pop() {
        let Ok(file) = visit.file.canonicalize() else {
            continue;
        };
        let entry = tree.entry(file.clone()).or_insert_with(|| Found {
            source: parse(&file, copy, visit.is_expression),
            edition: target.edition.as_str().parse().unwrap_or(u16::MAX),
            member,
            is_root: false,
            is_test_only: true,
        });
        entry.is_root |= visited.is_empty();
        visit.file = file;
        visit.folder = visit.folder.canonicalize().unwrap_or(visit.folder);
        visit.is_test_only |= entry
            .source
            .as_ref()
            .is_ok_and(|source| source.is_test_only);
        entry.is_test_only &= visit.is_test_only;
        if !visited.insert(visit.clone()) {
            continue;
        }
        match &entry.source {
            Ok(source) => {
                for module in &source.modules {
                    pending.extend(visit.candidates(module));
                }
                for include in &source.includes {
                    if let Some(mut next) = visit.included(&include.path, package_folder) {
                        next.is_test_only |= include.is_test_only;
                        next.is_expression = include.is_expression;
                        pending.push(next);
                    }
                }
            }
            Err(Unparsed::Expression(paths)) => {
                pending.extend(
                    paths
                        .iter()
                        .filter_map(|path| visit.included(path, package_folder)),
                );
            }
            Err(_) => {}
        }
    }
}

/// Whether its code is there to be tested, and not to test or to build.
pub(crate) fn is_product(target: &Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}

fn parse(file: &Path, copy: &Path, is_expression: bool) -> Result<Source, Unparsed> {
    if !file.starts_with(copy) {
        return Err(Unparsed::Unreadable(
            "the file lies outside the workspace".into(),
        ));
    }
    let size = Limit::check_size(file.metadata().map_or(0, |metadata| metadata.len()));
    if is_expression && size.is_err() {
        return Err(Unparsed::Expression(Vec::new()));
    }
    size.map_err(Unparsed::Refused)?;
    let text =
        std::fs::read_to_string(file).map_err(|error| Unparsed::Unreadable(error.to_string()))?;
    if is_expression {
        return Err(Unparsed::Expression(IncludePath::all_in(&text)));
    }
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
            is_expression: false,
        }
    }

    /// The file that an `include!` in this one names, if that is known before the build.
    fn included(&self, path: &IncludePath, package_folder: &str) -> Option<Self> {
        let file = match path {
            IncludePath::Relative(path) => self.file.with_file_name("").join(path),
            IncludePath::InPackage(rest) => format!("{package_folder}{rest}").into(),
            IncludePath::Generated => return None,
        };
        Some(Self {
            is_expression: self.is_expression,
            ..Self::owning_folder(file, self.is_test_only)
        })
    }

    fn candidates(&self, module: &Module) -> Vec<Self> {
        let is_test_only = self.is_test_only || module.is_test_only;
        let folder = self.folder.join(module.folders.iter().collect::<PathBuf>());
        let base = if module.folders.is_empty() {
            self.file.with_file_name("")
        } else {
            folder.clone()
        };
        let named =
            (module.paths.iter()).map(|path| Self::owning_folder(base.join(path), is_test_only));
        let mut candidates: Vec<Self> = named.collect();
        if let Some(name) = &module.name {
            candidates.push(Self::owning_folder(
                folder.join(name).join("mod.rs"),
                is_test_only,
            ));
            candidates.push(Self {
                folder: folder.join(name),
                ..Self::owning_folder(folder.join(format!("{name}.rs")), is_test_only)
            });
        }
        candidates
    }
}
