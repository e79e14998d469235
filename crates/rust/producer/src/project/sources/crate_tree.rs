//! Finds the files of a target as rustc does, under every `cfg` at once.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use cargo_metadata::{Package, Target};
use lab_syntax::{Conditions, IncludePath, Limit, Module, Source, SourceError};

/// The files that some targets may compile, by canonical path.
pub(crate) type TargetFiles = BTreeMap<PathBuf, TargetFile>;

/// A file that a target may compile.
pub(crate) struct TargetFile {
    /// The parsed file, or why it is not parsed.
    pub source: Result<Source, Unparsed>,
    pub edition: u16,
    /// The index among the members of the first package that compiles the file.
    pub member: usize,
    pub is_root: bool,
    pub is_test_only: bool,
    /// What must hold for the file to be compiled, for each declaration that leads to it.
    pub ways: Vec<Conditions>,
}

/// Why a file that is compiled has no syntax tree.
pub(crate) enum Unparsed {
    Refused(Limit),
    Unreadable(String),
    /// The file is included as one expression, and includes these files in turn.
    Expression(Vec<IncludePath>),
}

/// A file that is still to be searched for modules, with the way in which it was reached.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Visit {
    file: PathBuf,
    /// The folder in which the files of its `mod` declarations lie.
    folder: PathBuf,
    is_test_only: bool,
    is_expression: bool,
}

/// Adds the files of a target, whose package has the index `member`. Files outside `copy` are the
/// user's own, and are not parsed.
pub(crate) fn add(
    tree: &mut TargetFiles,
    member: usize,
    package: &Package,
    target: &Target,
    copy: &Path,
) {
    let package_folder = package.manifest_path.parent();
    let package_folder = package_folder.map_or("", |folder| folder.as_str());
    let is_test_only = target.is_test() || target.is_bench() || target.is_example();
    let root = Visit::with_modules_beside(target.src_path.clone().into(), is_test_only);
    let required = target.required_features.iter();
    let conditions = Conditions {
        cfg: required.map(|name| format!("feature = {name:?}")).collect(),
        macros: Vec::new(),
    };
    let mut pending = vec![(root, conditions)];
    let mut visited = HashSet::new();
    while let Some((mut visit, conditions)) = pending.pop() {
        let Ok(file) = visit.file.canonicalize() else {
            continue;
        };
        let entry = tree.entry(file.clone()).or_insert_with(|| TargetFile {
            source: parse(&file, copy, visit.is_expression),
            edition: target.edition.as_str().parse().unwrap_or(u16::MAX),
            member,
            is_root: false,
            is_test_only: true,
            ways: Vec::new(),
        });
        entry.is_root |= visited.is_empty();
        visit.file = file;
        visit.folder = visit.folder.canonicalize().unwrap_or(visit.folder);
        if let Ok(source) = &entry.source {
            visit.is_test_only |= source.is_test_only;
        }
        let is_new_way = !visit.is_test_only && entry.add_way(&conditions);
        entry.is_test_only &= visit.is_test_only;
        if !visited.insert(visit.clone()) && !is_new_way {
            continue;
        }
        match &entry.source {
            Ok(source) => {
                for module in &source.modules {
                    for next in visit.candidates(module) {
                        pending.push((next, conditions.and(&module.conditions)));
                    }
                }
                for include in &source.includes {
                    if let Some(mut next) = visit.included(&include.path, package_folder) {
                        next.is_test_only |= include.is_test_only;
                        next.is_expression = include.is_expression;
                        pending.push((next, conditions.and(&include.conditions)));
                    }
                }
            }
            Err(Unparsed::Expression(paths)) => {
                for path in paths {
                    let next = visit.included(path, package_folder);
                    pending.extend(next.map(|next| (next, conditions.clone())));
                }
            }
            Err(_) => {}
        }
    }
}

/// Whether a target is a library or a program, and not a test, benchmark, example or build script.
pub(crate) fn is_product(target: &Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}

fn parse(file: &Path, copy: &Path, is_expression: bool) -> Result<Source, Unparsed> {
    if !file.starts_with(copy) {
        let reason = "the file lies outside the workspace";
        return Err(Unparsed::Unreadable(reason.into()));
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

impl TargetFile {
    /// Notes a way to the file, and tells whether it is new. A file with many, as in a cycle, counts
    /// as always compiled.
    fn add_way(&mut self, conditions: &Conditions) -> bool {
        const MAX_WAYS: usize = 8;
        let always = Conditions::default();
        if self.ways.contains(conditions) || self.ways.contains(&always) {
            return false;
        }
        let has_room = self.ways.len() < MAX_WAYS;
        self.ways
            .push(if has_room { conditions.clone() } else { always });
        true
    }
}

impl Visit {
    /// A visit to a file whose modules lie beside it: a crate root, a `mod.rs` or a `#[path]`.
    fn with_modules_beside(file: PathBuf, is_test_only: bool) -> Self {
        Self {
            folder: file.with_file_name(""),
            file,
            is_test_only,
            is_expression: false,
        }
    }

    /// The file that an `include!` in the visited file names, if that is known before the build.
    fn included(&self, path: &IncludePath, package_folder: &str) -> Option<Self> {
        let file = match path {
            IncludePath::Relative(path) => self.file.with_file_name("").join(path),
            IncludePath::InPackage(rest) => format!("{package_folder}{rest}").into(),
            IncludePath::Generated => return None,
        };
        Some(Self {
            is_expression: self.is_expression,
            ..Self::with_modules_beside(file, self.is_test_only)
        })
    }

    /// The files in which a `mod` declaration of the visited file may have its body.
    fn candidates(&self, module: &Module) -> Vec<Self> {
        let is_test_only = self.is_test_only || module.is_test_only;
        let folder = self.folder.join(module.folders.iter().collect::<PathBuf>());
        let base = if module.folders.is_empty() {
            self.file.with_file_name("")
        } else {
            folder.clone()
        };
        let at_path = |file| Self::with_modules_beside(file, is_test_only);
        let mut candidates =
            Vec::from_iter(module.paths.iter().map(|path| at_path(base.join(path))));
        if let Some(name) = &module.name {
            candidates.push(at_path(folder.join(name).join("mod.rs")));
            candidates.push(Self {
                folder: folder.join(name),
                ..at_path(folder.join(format!("{name}.rs")))
            });
        }
        candidates
    }
}
