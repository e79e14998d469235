//! The files that run during the build with no instrumentation of their own: those of build scripts,
//! and of the proc macros that are neither measured nor tested.

use std::path::Path;

use cargo_metadata::{Metadata, Package, Target};
use lab_model::{Omission, Omitted};
use lab_producer::Selection;

use super::crate_tree::{self, TargetFile, TargetFiles};
use crate::project::members::Member;

/// The files of each build script, and of each proc macro that is not among the members.
pub(crate) struct CompileTimeCode<'a> {
    targets: Vec<(&'a Package, &'a Target, TargetFiles)>,
}

/// A file of a build script, outside test code.
pub(crate) struct CompileTimeFile<'a> {
    pub path: &'a Path,
    file: &'a TargetFile,
    target: &'a Target,
}

impl<'a> CompileTimeCode<'a> {
    /// Finds the compile-time code of every package of the workspace, selected or not.
    pub fn find(metadata: &'a Metadata, members: &[Member], workspace: &Path) -> Self {
        let mut targets = Vec::new();
        for package in metadata.workspace_packages() {
            let is_member = members.iter().any(|member| member.package.id == package.id);
            for target in &package.targets {
                if target.is_custom_build() || target.is_proc_macro() && !is_member {
                    let mut tree = TargetFiles::new();
                    crate_tree::add(&mut tree, 0, package, target, workspace);
                    tree.retain(|_, file| !file.is_test_only);
                    targets.push((package, target, tree));
                }
            }
        }
        Self { targets }
    }

    /// Whether the file at this canonical path is compiled into code that runs during the build.
    pub fn compiles(&self, path: &Path) -> bool {
        let mut targets = self.targets.iter();
        targets.any(|(.., tree)| tree.contains_key(path))
    }

    /// The compile-time files of one package, each once.
    pub fn parts_of(&self, wanted: &Package) -> Vec<CompileTimeFile<'_>> {
        let mut parts: Vec<CompileTimeFile> = Vec::new();
        for (package, target, tree) in &self.targets {
            for (path, file) in tree {
                if package.id == wanted.id && parts.iter().all(|part| part.path != path) {
                    parts.push(CompileTimeFile { path, file, target });
                }
            }
        }
        parts
    }
}

impl CompileTimeFile<'_> {
    /// False if the selection names functions, and this file has none of them.
    pub fn is_selected_by(&self, selection: &Selection) -> bool {
        let mut functions = self.file.source.iter().flat_map(|source| &source.functions);
        selection.functions.is_empty()
            || functions.any(|function| selection.takes_function(&function.name))
    }

    /// The entry for reports which says why the file is not measured. The caller adds its place.
    pub fn omission(&self) -> Omission {
        Omission::new(Omitted::Code, &self.target.name, "it runs at compile time")
    }
}
