//! Collects the rules of the macros whose source is at hand before a build.

use std::collections::BTreeSet;

use lab_syntax::{Limit, MacroRules};
use walkdir::WalkDir;

use super::crate_tree::TargetFiles;
use crate::project::members::Member;

/// The rules of the macros in these files, and in the `src` of the members' path dependencies.
pub(super) fn collect(files: &TargetFiles, members: &[Member]) -> MacroRules {
    let mut rules = MacroRules::default();
    for source in files.values().flat_map(|file| &file.source) {
        for (name, definition) in &source.macros {
            rules.add(name, definition);
        }
    }
    let dependencies = members
        .iter()
        .flat_map(|member| &member.package.dependencies);
    let folders =
        BTreeSet::from_iter(dependencies.filter_map(|dependency| dependency.path.as_ref()));
    for folder in folders {
        for entry in WalkDir::new(folder.join("src"))
            .sort_by_file_name()
            .into_iter()
            .flatten()
        {
            let is_rust = entry
                .path()
                .extension()
                .is_some_and(|extension| extension == "rs");
            let is_small = || {
                entry
                    .metadata()
                    .is_ok_and(|found| Limit::check_size(found.len()).is_ok())
            };
            if is_rust && !files.contains_key(entry.path()) && is_small() {
                rules.add_others_in(&std::fs::read_to_string(entry.path()).unwrap_or_default());
            }
        }
    }
    rules
}
