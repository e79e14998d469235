//! Which part of a project is measured, and by which tests.

use lab_model::text::with_nearest_key;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Which part of a project is measured, by which tests, and how those run. Each field is a flag of
/// the command, and a key of `[package.metadata.lab]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Selection {
    /// The packages that are measured, as with `--package`. With none, cargo's default ones.
    pub packages: Vec<String>,
    /// Whether all packages of the workspace are measured.
    pub workspace: bool,
    /// The packages that are left out, as with cargo's `--exclude`.
    pub exclude: Vec<String>,
    /// The packages whose tests are run. With none, the measured packages' own tests are.
    /// [`Self::test_workspace`] overrides it.
    pub test_packages: Vec<String>,
    /// Whether the tests of all packages of the workspace are run.
    pub test_workspace: bool,
    /// The cargo features that are turned on.
    pub features: Vec<String>,
    /// Whether all cargo features are turned on.
    pub all_features: bool,
    /// Whether the default cargo features are turned off.
    pub no_default_features: bool,
    /// Whether only the library's unit tests are run, as with cargo's `--lib`.
    pub lib: bool,
    /// Whether all test binaries are run, as with cargo's `--tests`, even if [`Self::lib`] is set.
    pub all_tests: bool,
    /// Whether doctests are run. See [`Self::takes_doctests`] for the default.
    pub doctests: Option<bool>,
    /// Whether the build tool must not use the network. It changes no result.
    #[serde(skip_serializing)]
    pub offline: bool,
    /// Whether cargo must leave the lock file as it is. It changes no result.
    #[serde(skip_serializing)]
    pub locked: bool,
    /// Globs or folders of the source files that are measured. With none, all files are.
    pub files: Vec<String>,
    /// Globs or folders of the source files that are not measured.
    pub exclude_files: Vec<String>,
    /// A function is measured if its name holds one of these strings. With none, all functions are.
    pub functions: Vec<String>,
    /// A function is not measured if its name holds one of these strings.
    pub exclude_functions: Vec<String>,
    /// A test is run if its name holds one of these strings. With none, all tests are.
    pub tests: Vec<String>,
    /// A test is not run if its name holds one of these strings.
    pub skip_tests: Vec<String>,
    /// Whether `tests` and `skip_tests` must match a test's whole name.
    pub exact: bool,
    /// Whether the tests of each binary run in one process, and count as one test.
    pub together: bool,
    /// Whether only one test runs at a time.
    pub serial: bool,
    /// The seconds that a test may take on the unchanged code.
    pub timeout: Option<u32>,
    /// Whether a mutant that would need a build of its own is left unmeasured.
    pub no_rebuild: bool,
    /// Files and folders outside the copy that tests may write to while a mutant is active.
    pub allow_write: Vec<String>,
    /// Whether tests may write anywhere and signal any process, even while a mutant is active.
    pub unconfined: bool,
}

impl Selection {
    /// Combines this selection with a more specific one, `top`. Lists of what to include are
    /// replaced by those of `top`, and the other lists are concatenated.
    #[must_use]
    pub fn under(&self, top: &Self) -> Self {
        let replaced = |list: fn(&Self) -> &Vec<String>| {
            list(if list(top).is_empty() { self } else { top }).clone()
        };
        let joined = |list: fn(&Self) -> &Vec<String>| [&list(self)[..], list(top)].concat();
        Self {
            packages: replaced(|layer| &layer.packages),
            workspace: top.workspace || self.workspace && top.packages.is_empty(),
            exclude: joined(|layer| &layer.exclude),
            test_packages: replaced(|layer| &layer.test_packages),
            test_workspace: top.test_workspace
                || self.test_workspace && top.test_packages.is_empty(),
            features: joined(|layer| &layer.features),
            all_features: self.all_features || top.all_features,
            no_default_features: self.no_default_features || top.no_default_features,
            lib: self.lib || top.lib,
            all_tests: self.all_tests || top.all_tests,
            doctests: top
                .doctests
                .or(self.doctests.filter(|_| !top.lib && !top.all_tests)),
            offline: self.offline || top.offline,
            locked: self.locked || top.locked,
            files: replaced(|layer| &layer.files),
            exclude_files: joined(|layer| &layer.exclude_files),
            functions: replaced(|layer| &layer.functions),
            exclude_functions: joined(|layer| &layer.exclude_functions),
            tests: replaced(|layer| &layer.tests),
            skip_tests: joined(|layer| &layer.skip_tests),
            exact: self.exact || top.exact,
            together: self.together || top.together,
            serial: self.serial || top.serial,
            timeout: top.timeout.or(self.timeout),
            no_rebuild: self.no_rebuild || top.no_rebuild,
            allow_write: joined(|layer| &layer.allow_write),
            unconfined: self.unconfined || top.unconfined,
        }
    }

    /// The settings that differ from their defaults. A hash of only these stays valid
    /// when one is added.
    pub fn what_is_set(&self) -> serde_json::Map<String, serde_json::Value> {
        let [own, unset] = [self, &Self::default()].map(|selection| serde_json::json!(selection));
        let mut table = own.as_object().cloned().unwrap_or_default();
        table.retain(|key, value| unset[key] != *value);
        table
    }

    /// Reads a `metadata.lab` table. `place` names it in messages.
    pub fn from_metadata(table: &serde_json::Value, place: &str) -> Result<Self, Error> {
        let selection = Option::<Self>::deserialize(table).map_err(|error| {
            let message = with_nearest_key(&error.to_string());
            Error::Input(format!(
                "{place} is not valid: {message}\nCorrect it in Cargo.toml."
            ))
        });
        Ok(selection?.unwrap_or_default())
    }

    /// Whether the library's unit tests are the only test binary that is run.
    pub fn takes_only_library(&self) -> bool {
        self.lib && !self.all_tests
    }

    /// Whether doctests are run. As in cargo, they are unless `--lib` or `--tests` is given.
    pub fn takes_doctests(&self) -> bool {
        self.doctests.unwrap_or(!self.lib && !self.all_tests)
    }

    /// Whether the function with this name is measured.
    pub fn takes_function(&self, name: &str) -> bool {
        let is_named = self.functions.iter().any(|part| name.contains(part));
        (self.functions.is_empty() || is_named) && !self.excludes_function(name)
    }

    /// Whether the function with this name is left out by name.
    pub fn excludes_function(&self, name: &str) -> bool {
        self.exclude_functions
            .iter()
            .any(|part| name.contains(part))
    }

    /// Whether the filters select the test that reports call `name`, and `cargo test` calls `case`.
    pub fn takes_test(&self, name: &str, case: &str) -> bool {
        let matches = |filter: &String| self.matches_test(filter, name, case);
        (self.tests.is_empty() || self.tests.iter().any(matches))
            && !self.skip_tests.iter().any(matches)
    }

    /// Whether a filter matches the test that `cargo test` calls `case`, and our reports `name`.
    pub fn matches_test(&self, filter: &str, name: &str, case: &str) -> bool {
        filter == name || filter == case || !self.exact && case.contains(filter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Selection {
        toml::from_str(text).unwrap()
    }

    #[track_caller]
    fn check(below: &str, top: &str, expected: &str) {
        assert_eq!(parse(below).under(&parse(top)), parse(expected));
    }

    #[test]
    fn lists_of_what_to_take_are_replaced_and_others_add_up() {
        check("tests = ['a']", "tests = ['b']", "tests = ['b']");
        check("tests = ['a']", "", "tests = ['a']");
        check("exclude = ['a']", "exclude = ['b']", "exclude = ['a', 'b']");
    }

    #[test]
    fn a_narrower_choice_on_top_overrides_a_wider_one() {
        check("workspace = true", "packages = ['a']", "packages = ['a']");
        check("doctests = true", "lib = true", "lib = true");
    }

    #[test]
    fn only_what_can_change_a_result_is_set() {
        let set = parse("offline = true\nskip-tests = ['a']").what_is_set();
        assert_eq!(Vec::from_iter(set.keys()), ["skip-tests"]);
    }
}
