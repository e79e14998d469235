//! Carries `#[mutants::skip]` and `#[coverage(off)]` from modules into their files.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use super::opt_outs::{OptOut, OptOuts};
use super::visitor::Outline;
use crate::source::file::Source;
use crate::span::{Span, contains};

/// The code of all files that an attribute keeps from mutation or from coverage.
#[derive(Default)]
pub struct OptedOut {
    /// The items of each file that an attribute stands on, outer ones first.
    items: HashMap<PathBuf, Vec<(Span, OptOut)>>,
    /// The path of each module under an attribute, without its extension, outer ones first.
    modules: Vec<(PathBuf, OptOut)>,
}

impl Outline {
    /// Finds the code that opts out. Each file comes with its path, and whether it is a crate's root.
    pub fn opt_outs<'a>(files: impl Iterator<Item = (&'a Path, &'a Source, bool)>) -> OptedOut {
        let mut found = OptedOut::default();
        for (path, source, is_root) in files {
            let OptOuts { items, modules } = OptOuts::of(source);
            let beside = path.with_file_name("");
            let folder = if is_root {
                beside.clone()
            } else {
                module_path(path)
            };
            for module in modules {
                let inner = folder.join(PathBuf::from_iter(&module.folders));
                found
                    .modules
                    .push((inner.join(&module.name), module.opt_out));
                let start = if module.folders.is_empty() {
                    &beside
                } else {
                    &inner
                };
                for named in &module.paths {
                    let file = without_dots(&start.join(named));
                    found.modules.push((module_path(&file), module.opt_out));
                }
            }
            found.items.insert(path.into(), items);
        }
        found.modules.sort_by(|a, b| a.0.cmp(&b.0));
        found
    }
}

impl OptedOut {
    /// What the attributes around a span of a file say.
    pub fn at(&self, file: &Path, span: &Span) -> OptOut {
        let own = module_path(file);
        let modules = self
            .modules
            .iter()
            .filter(|(path, _)| own.starts_with(path));
        let items = self.items.get(file).into_iter().flatten();
        let items = items.filter(|(item, _)| contains(item, span));
        let all = modules
            .map(|module| module.1)
            .chain(items.map(|item| item.1));
        all.fold(OptOut::default(), OptOut::around)
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

/// The folder in which the modules of a file lie, unless it is the root of a crate.
fn module_path(file: &Path) -> PathBuf {
    if file.ends_with("mod.rs") {
        file.with_file_name("")
    } else {
        file.with_extension("")
    }
}
