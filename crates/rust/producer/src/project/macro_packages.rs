//! The proc macros of a workspace, the libraries that they call, and the packages that use them.
//!
//! A proc-macro crate can export nothing else, so one product often takes several packages: a
//! *facade* with the tests, the macro, and its helpers. They are selected together.

use std::collections::HashSet;

use cargo_metadata::{DependencyKind, Metadata, Package, Target};
use lab_model::Progress;
use lab_producer::Selection;
use lab_syntax::words;
use walkdir::WalkDir;

/// The names of the workspace's proc-macro packages, and of its packages that they may call.
pub(super) fn macro_code(metadata: &Metadata) -> HashSet<String> {
    let all = metadata.workspace_packages();
    let mut code = Vec::from_iter(all.iter().copied().filter(|package| is_macro(package)));
    while let Some(helper) = all
        .iter()
        .find(|package| !code.contains(package) && code.iter().any(|user| links(user, package)))
    {
        code.push(helper);
    }
    code.iter()
        .map(|package| package.name.to_string())
        .collect()
}

/// Adds to the `measured` packages the proc macros that they are facades of, with their helpers,
/// unless the user has named the packages. A note names each other macro that they use.
pub(super) fn add_macros<'a>(
    measured: &mut Vec<&'a Package>,
    (all, excluded): (&[&'a Package], &[&Package]),
    selection: &Selection,
    progress: &dyn Progress,
) {
    let chosen = measured.len();
    while let Some(part) = all.iter().find(|package| {
        let belongs = if is_macro(package) {
            measured.iter().any(|user| is_facade(user, package, all))
        } else {
            is_helper(package, measured, all)
        };
        let is_open = !measured.contains(package) && !excluded.contains(package);
        selection.packages.is_empty() && is_open && belongs
    }) {
        measured.push(part);
    }
    for Package { name, .. } in &measured[chosen..] {
        progress.remark(&format!(
            "{name} is measured too, as it holds code of this package's proc macros; \
             --exclude {name} leaves it out"
        ));
    }
    for package in all {
        if is_macro(package)
            && !measured.contains(package)
            && !excluded.contains(package)
            && let Some(user) = measured.iter().find(|user| depends(user, package))
        {
            let (name, user) = (&package.name, &user.name);
            progress.remark(&format!(
                "{user} uses the proc macro {name}, which is not measured; \
                 `--package {user} --package {name}` measures both"
            ));
        }
    }
}

/// Adds to the `tested` packages the facades of each proc macro among them that has no integration
/// test. A note names the other packages whose tests may expand one.
pub(super) fn add_facades<'a>(
    tested: &mut Vec<&'a Package>,
    (all, excluded): (&[&'a Package], &[&Package]),
    progress: &dyn Progress,
) {
    let macros = Vec::from_iter(tested.iter().copied().filter(|package| is_macro(package)));
    for package in macros {
        let has_own_tests = package.targets.iter().any(Target::is_test);
        for user in all.iter().filter(|user| depends(user, package)) {
            if tested.contains(user) || excluded.contains(user) {
                continue;
            }
            let (name, other) = (&package.name, &user.name);
            if !has_own_tests && is_facade(user, package, all) {
                tested.push(user);
                progress.remark(&format!(
                    "the tests of {other} run too, as they expand {name}; --test-package names \
                     others"
                ));
            } else {
                progress.remark(&format!(
                    "the tests of {other} may expand {name}, and are not run; --test-workspace \
                     runs them"
                ));
            }
        }
    }
}

fn is_macro(package: &Package) -> bool {
    package.targets.iter().any(Target::is_proc_macro)
}

/// Whether a package exports a proc macro, or is its only user in the workspace.
fn is_facade(user: &Package, package: &Package, all: &[&Package]) -> bool {
    let is_other_user = |other: &&Package| other.id != user.id && depends(other, package);
    depends(user, package) && (!all.iter().any(is_other_user) || exports(user, package))
}

/// Whether a library is linked only by `measured` proc macros and by their other helpers.
fn is_helper(package: &Package, measured: &[&Package], all: &[&Package]) -> bool {
    let users = Vec::from_iter(all.iter().filter(|user| links(user, package)));
    let is_part = |user: &&&Package| {
        measured.contains(user) && (is_macro(user) || is_helper(user, measured, all))
    };
    !users.is_empty() && users.iter().all(is_part)
}

fn depends(user: &Package, package: &Package) -> bool {
    let mut dependencies = user.dependencies.iter();
    dependencies.any(|other| other.path.as_deref() == package.manifest_path.parent())
}

/// Whether the library or the programs of `user` depend on a package.
fn links(user: &Package, package: &Package) -> bool {
    user.dependencies.iter().any(|other| {
        other.kind == DependencyKind::Normal
            && other.path.as_deref() == package.manifest_path.parent()
    })
}

/// Whether the sources of a package's library have a `pub use` of another package.
fn exports(user: &Package, package: &Package) -> bool {
    let mut dependencies = user.dependencies.iter();
    let renamed = dependencies.find(|other| other.name == package.name.as_str());
    let own = package.targets.iter().find(|target| target.is_proc_macro());
    let name = renamed.and_then(|other| other.rename.as_ref());
    let name = name.or(own.map(|target| &target.name));
    let name = name.cloned().unwrap_or_default().replace('-', "_");
    let libraries = user.targets.iter();
    let libraries = libraries.filter(|target| target.is_lib() || target.is_rlib());
    let folders = libraries.filter_map(|target| target.src_path.parent());
    let entries = folders.flat_map(WalkDir::new).flatten();
    let sources = entries.filter(|entry| entry.path().extension().is_some_and(|end| end == "rs"));
    let mut texts = sources.flat_map(|entry| std::fs::read_to_string(entry.path()));
    texts.any(|text| has_export(&text, &name))
}

fn has_export(text: &str, name: &str) -> bool {
    let code = text.lines().filter(|line| !line.trim().starts_with("//"));
    let words = Vec::from_iter(code.flat_map(words));
    words.windows(3).any(|three| three == ["pub", "use", name])
        || words
            .windows(4)
            .any(|four| four == ["pub", "extern", "crate", name])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_public_use_outside_comments_is_an_export() {
        assert!(has_export("#[doc(inline)]\npub use ::derive::*;", "derive"));
        assert!(has_export("pub extern crate derive;", "derive"));
        assert!(!has_export(
            "use derive::A;\npub(crate) use derive::B;",
            "derive"
        ));
        assert!(!has_export("/// pub use derive::A;", "derive"));
    }
}
