//! The files of the workspace's build scripts and proc-macro crates, which run during the build.

use std::path::Path;

use cargo_metadata::{Metadata, Package, Target};
use lab_model::{Omission, Omitted};

use crate::project::sources::crate_tree::{self, Found, Tree};
use lab_producer::Selection;

/// The files of each build script, and of each target of a proc-macro package.
pub(crate) struct CompileTimeCode<'a> {
    targets: Vec<(&'a Package, &'a Target, Tree)>,
}

/// One such file, outside test code.
pub(crate) struct Part<'a> {
    pub path: &'a Path,
    file: &'a Found,
    package: &'a Package,
    target: &'a Target,
}

impl<'a> CompileTimeCode<'a> {
    /// Looks at every package of the workspace, selected or not.
    pub fn find(metadata: &'a Metadata, workspace: &Path) -> Self {
        let mut targets = Vec::new();
        for package in metadata.workspace_packages() {
            let is_proc_macro = package.targets.iter().any(Target::is_proc_macro);
            for target in &package.targets {
                if target.is_custom_build() || is_proc_macro && crate_tree::is_product(target) {
                    let mut tree = Tree::new();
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
        self.targets
            .iter()
            .any(|(.., tree)| tree.contains_key(path))
    }

    /// The files of one package, each once.
    pub fn parts_of(&self, wanted: &Package) -> Vec<Part<'_>> {
        let mut parts: Vec<Part> = Vec::new();
        for (package, target, tree) in &self.targets {
            for (path, file) in tree {
                if package.id == wanted.id && parts.iter().all(|part| part.path != path) {
                    parts.push(Part {
                        path,
                        file,
                        package,
                        target,
                    });
                }
            }
        }
        parts
    }
}

impl Part<'_> {
    /// False if the selection names functions, and this file has none of them.
    pub fn is_selected_by(&self, selection: &Selection) -> bool {
        let mut functions = self.file.source.iter().flat_map(|source| &source.functions);
        selection.functions.is_empty()
            || functions.any(|function| selection.takes_function(&function.name))
    }

    /// Says why it is not measured. The omission has no place yet.
    pub fn omission(&self) -> Omission {
        if self.target.is_custom_build() {
            Omission::new(Omitted::Code, &self.target.name, "it runs at compile time")
        } else {
            let reason = "a proc-macro crate runs inside the compiler";
            Omission::new(Omitted::Package, self.package.name.as_str(), reason)
        }
    }
}
