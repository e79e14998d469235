//! Decides when an item of test code counts for other code: if that names it, sees it, or always.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use lab_syntax::{Item, ItemKind, Mentions};

use super::code::{Code, CodeFile, Crate};
use super::dependencies::Packages;
use super::imports::ForeignImports;
use crate::build::Compiled;

/// The macros of other crates that define only the statics in their input.
const DEFINING_STATICS: [&str; 2] = ["thread_local", "lazy_static"];

/// When an item counts for some code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// If the code mentions one of the item's names, and can see its module.
    Named,
    /// If the code mentions one of the item's names.
    NamedAnywhere,
    /// If the code can see the item's module.
    Scope,
    Always,
}

/// What is known of names throughout the workspace.
pub(super) struct Names<'a> {
    /// The macros whose expansion may act where nothing names it.
    acting_macros: HashSet<String>,
    /// The macros that make only tests.
    test_macros: HashSet<String>,
    /// The names that are defined, and surely not as a trait.
    no_traits: HashSet<String>,
    imports: ForeignImports<'a>,
    /// The file and the line of each call of a macro that makes an impl for other code.
    impls_from_macros: BTreeSet<(PathBuf, usize)>,
}

impl<'a> Names<'a> {
    /// Gathers what the code shows, and what its build has shown if there is one yet.
    pub fn of(code: &Code, build: Option<(&'a Packages, &Compiled)>) -> Self {
        let impls = build.map(|(_, compiled)| compiled.impls_from_macros.clone());
        let mut names = Self {
            acting_macros: HashSet::new(),
            test_macros: HashSet::new(),
            no_traits: HashSet::new(),
            imports: ForeignImports::new(build.map(|(packages, _)| packages)),
            impls_from_macros: impls.unwrap_or_default(),
        };
        let (mut macros, mut traits) = (Vec::new(), HashSet::new());
        for item in code.files.iter().flat_map(|file| &file.items) {
            match &item.kind {
                ItemKind::Macro { .. } => macros.push(item),
                ItemKind::Trait => traits.extend(item.names.first()),
                ItemKind::Import { path, .. } if path.last() != item.names.first() => {
                    traits.extend(&item.names);
                }
                ItemKind::Import { .. } | ItemKind::Impl | ItemKind::MacroCall(_) => {}
                ItemKind::Module => names.no_traits.extend(item.module.last().cloned()),
                _ => names.no_traits.extend(item.names.clone()),
            }
        }
        for item in &macros {
            names.no_traits.extend(item.names.clone());
            names.test_macros.extend(item.names.clone());
        }
        names.no_traits.retain(|name| !traits.contains(name));
        for item in &macros {
            if matches!(
                item.kind,
                ItemKind::Macro {
                    makes_only_tests: false
                }
            ) {
                names.test_macros.remove(&item.names[0]);
            }
        }
        while let Some(at) = macros.iter().position(|item| names.acts(&item.mentions)) {
            names
                .acting_macros
                .extend(macros.swap_remove(at).names.clone());
        }
        names
    }

    fn acts(&self, code: &Mentions) -> bool {
        code.acts_unnamed
            || self
                .acting_macros
                .iter()
                .any(|name| code.words.contains(name))
    }

    /// Whether the compiler has found that a macro in an item makes an impl for other code.
    fn holds_impl_from_macro(&self, item: &Item, file: &CodeFile) -> bool {
        let place = |offset| (file.path.clone(), file.line(offset));
        let lines = place(item.span.start)..=place(item.span.end);
        // The impls that a derive makes are for its own type.
        item.kind != ItemKind::Type && self.impls_from_macros.range(lines).next().is_some()
    }

    /// When an item of test code counts, and under which names.
    pub fn reach_of(
        &mut self,
        item: &Item,
        file: &CodeFile,
        owner: &Crate,
    ) -> (Reach, Vec<String>) {
        let mut names = item.names.clone();
        let reach = match &item.kind {
            ItemKind::Macro { .. } => Reach::NamedAnywhere,
            // A glob or a trait changes what other names mean, and a crate may act once it is linked.
            ItemKind::Import { path, .. } if path.len() == 1 && names.is_empty() => Reach::Scope,
            ItemKind::Import { path, .. } if ForeignImports::is_foreign(owner, path) => {
                match self.imports.offered(owner, path) {
                    Some(offered) => {
                        names.extend(offered);
                        Reach::Named
                    }
                    None => Reach::Scope,
                }
            }
            ItemKind::Import { path, .. } if self.no_traits.contains(&path[path.len() - 1]) => {
                Reach::Named
            }
            ItemKind::Import { .. } => Reach::Scope,
            _ if self.acts(&item.mentions) || self.holds_impl_from_macro(item, file) => {
                Reach::Always
            }
            // A template of `rstest_reuse` becomes a macro.
            ItemKind::Test if item.mentions.qualifiers.contains("template") => Reach::NamedAnywhere,
            ItemKind::Test => Reach::Named,
            ItemKind::Type if item.has_unknown_attribute => Reach::Scope,
            _ if item.has_unknown_attribute => Reach::Always,
            ItemKind::Function | ItemKind::Value => Reach::Named,
            ItemKind::Type | ItemKind::Alias | ItemKind::Trait => Reach::Named,
            ItemKind::Impl => {
                names.retain(|name| defines_type_beside(file, item, name));
                if names.is_empty() {
                    Reach::Always
                } else {
                    Reach::NamedAnywhere
                }
            }
            ItemKind::MacroCall(name) if self.test_macros.contains(name) => Reach::Named,
            ItemKind::MacroCall(name) if DEFINING_STATICS.contains(&name.as_str()) => Reach::Scope,
            ItemKind::Module => Reach::Scope,
            ItemKind::MacroCall(_) | ItemKind::Other => Reach::Always,
        };
        (reach, names)
    }
}

/// Whether test code in the module of an item defines a type or a trait of this name.
fn defines_type_beside(file: &CodeFile, item: &Item, name: &String) -> bool {
    file.items.iter().any(|other| {
        matches!(other.kind, ItemKind::Type | ItemKind::Trait)
            && other.names.first() == Some(name)
            && other.module == item.module
            && file.is_test_code(other)
    })
}
