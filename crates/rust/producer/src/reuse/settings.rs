//! Tells the settings that can change a result from those that only choose among results.

use std::collections::{BTreeMap, BTreeSet};

use lab_producer::{Selection, Shortcut};

use crate::build::Builder;
use crate::project::digest::Digester;

/// The keys of a [`Selection`] that only narrow a run, by what they choose. A key that is not listed
/// counts as changing results, and so gets a history of its own.
const NARROWING: [&[&str]; 4] = [
    &CHOOSING_TARGETS,
    &CHOOSING_TESTS,
    &CHOOSING_MUTANTS,
    &CHOOSING_CODE,
];
#[rustfmt::skip]
const CHOOSING_TARGETS: [&str; 11] = [
    "all-targets", "all-tests", "bench", "benches", "bin", "bins", "doc", "example", "examples",
    "lib", "test",
];
const CHOOSING_TESTS: [&str; 5] = ["exact", "ignored", "include-ignored", "skip-tests", "tests"];
const CHOOSING_MUTANTS: [&str; 4] = ["error-values", "examine-re", "exclude-re", "skip-calls"];
#[rustfmt::skip]
const CHOOSING_CODE: [&str; 14] = [
    "doctests", "examine-globs", "exclude", "exclude-files", "exclude-functions", "exclude-globs",
    "files", "functions", "ignore-filename-regex", "no-rebuild", "packages", "test-packages",
    "test-workspace", "workspace",
];

/// The values of settings as text, by the name of their flag.
pub(super) type Values = BTreeMap<String, String>;

/// What a command has asked for, as far as reuse depends on it.
pub(super) struct Settings {
    /// The settings that can change the result of a test on a mutant.
    pub values: Values,
    /// A digest of which packages and targets are built, which decides whether a mutant compiles.
    pub scope: u64,
    /// The filters that choose tests by name. It is empty if all tests run.
    pub test_filters: String,
    /// The settings that choose among the mutants of one function.
    pub mutant_filters: String,
}

impl Settings {
    pub fn of(builder: &Builder) -> Self {
        let mut values = changing_results(&builder.selection);
        // The features of the whole build are spelt otherwise for each choice of packages. Those
        // that are really on are compared after the build.
        values.remove("features");
        values.extend(changing_results(&builder.asked));
        let mut without = builder.context.without.to_vec();
        without.retain(|shortcut| *shortcut != Shortcut::Reuse);
        if !without.is_empty() {
            values.insert("no-shortcut".into(), format!("{without:?}"));
        }
        let chosen = |keys: &[&str]| {
            let members = builder.members.iter();
            let mut set = Vec::from_iter(members.flat_map(|member| member.selection.what_is_set()));
            set.retain(|(key, _)| keys.contains(&key.as_str()));
            let texts = set.iter().map(|(key, value)| format!("{key}={value}"));
            String::from_iter(BTreeSet::from_iter(texts))
        };
        let (mut scope, cargo) = (Digester::default(), &builder.cargo);
        scope.and(chosen(&CHOOSING_TARGETS));
        scope.and([cargo.builds_doctests, cargo.builds_examples].map(u8::from));
        for member in &builder.members {
            scope.and(&member.package.id.repr);
        }
        Self {
            scope: scope.short(),
            test_filters: chosen(&CHOOSING_TESTS),
            mutant_filters: chosen(&CHOOSING_MUTANTS),
            values,
        }
    }

    /// The name of the history that all commands with these settings share.
    pub fn shared_file(&self) -> String {
        let digest = Digester::default()
            .and(format!("{:?}", self.values))
            .short();
        format!("history-{digest:016x}")
    }

    /// The name of the history for a choice of packages that builds their dependencies otherwise.
    pub fn own_file(&self) -> String {
        format!("{}-{:016x}", self.shared_file(), self.scope)
    }

    /// The flag of a setting that had another value in an earlier run.
    pub fn differing<'a>(&'a self, earlier: &'a Values) -> Option<&'a String> {
        let mut keys = self.values.keys().chain(earlier.keys());
        keys.find(|key| self.values.get(*key) != earlier.get(*key))
    }
}

fn changing_results(selection: &Selection) -> Values {
    let mut set = selection.what_is_set();
    set.retain(|key, _| !NARROWING.iter().any(|keys| keys.contains(&key.as_str())));
    set.into_iter()
        .map(|(key, value)| (key, value.to_string()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_changes_results_unless_it_is_known_to_narrow() {
        let selection = toml::from_str("functions = ['a']\ntests = ['b']\nserial = true").unwrap();
        assert_eq!(
            Vec::from_iter(changing_results(&selection).into_keys()),
            ["serial"]
        );
    }
}
