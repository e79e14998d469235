//! Which part of a project is measured, and by which tests.

use lab_model::text::with_nearest_key;
use serde::{Deserialize, Serialize};

use crate::{Error, globs};

/// Which part of a project is measured, by which tests, and how those run. Each field is a key of
/// `[package.metadata.lab]`, and all but the last are flags of the command.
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
    /// The cargo profile in which the tests are built. See [`Self::profile`] for the default.
    pub profile: Option<String>,
    /// Whether the tests are built in the profile `release`, unless another is named.
    pub release: bool,
    /// The platform for which the tests are built, as with cargo's `--target`.
    pub target: Option<String>,
    /// Whether the library's unit tests are run, as with cargo's `--lib`. Once a field names some
    /// targets, no others are tested.
    pub lib: bool,
    /// Whether all test binaries are run, as with cargo's `--tests`, even if [`Self::lib`] is set.
    pub all_tests: bool,
    /// Names or globs of integration tests, as with cargo's `--test`. One that names no such
    /// target counts among [`Self::tests`].
    pub test: Vec<String>,
    /// Whether the unit tests of all programs are run.
    pub bins: bool,
    /// Names or globs of the programs whose unit tests are run.
    pub bin: Vec<String>,
    /// Whether the tests in all examples are run.
    pub examples: bool,
    /// Names or globs of the examples whose tests are run.
    pub example: Vec<String>,
    /// Whether all targets that have benchmarks are run as tests.
    pub benches: bool,
    /// Names or globs of the benchmarks that are run as tests.
    pub bench: Vec<String>,
    /// Whether the tests of all targets are run, as with cargo's `--all-targets`.
    pub all_targets: bool,
    /// Whether doctests are run in place of the test binaries, as with cargo's `--doc`.
    pub doc: bool,
    /// Whether doctests are run. See [`Self::takes_doctests`] for the default.
    pub doctests: Option<bool>,
    /// Whether the build tool must not use the network. It changes no result.
    #[serde(skip_serializing)]
    pub offline: bool,
    /// Whether cargo must leave the lock file as it is. It changes no result.
    #[serde(skip_serializing)]
    pub locked: bool,
    /// Whether both [`Self::offline`] and [`Self::locked`] are meant.
    #[serde(skip_serializing)]
    pub frozen: bool,
    /// Globs or folders of the source files that are measured. With none, all files are.
    pub files: Vec<String>,
    /// Globs or folders of the source files that are not measured.
    pub exclude_files: Vec<String>,
    /// More source files that are measured, by globs with the rules of cargo-mutants.
    pub examine_globs: Vec<String>,
    /// More source files that are not measured, by globs with the rules of cargo-mutants.
    pub exclude_globs: Vec<String>,
    /// A source file is not measured if one of these regular expressions matches its path.
    pub ignore_filename_regex: Vec<String>,
    /// Whether the code under `#[coverage(off)]` is left out. Only `lab coverage` sets it.
    #[serde(skip)]
    pub heeds_coverage_off: bool,
    /// A function is measured if its name holds one of these strings. With none, all functions are.
    pub functions: Vec<String>,
    /// A function is not measured if its name holds one of these strings.
    pub exclude_functions: Vec<String>,
    /// A mutant is taken if one of these regular expressions matches the name that cargo-mutants
    /// gives it. With none, all mutants are.
    pub examine_re: Vec<String>,
    /// A mutant is left out if one of these regular expressions matches that name.
    pub exclude_re: Vec<String>,
    /// The names of the functions and methods whose calls are not mutated.
    pub skip_calls: Vec<String>,
    /// Expressions that a mutant returns in `Err(…)` from a function with a `Result`.
    pub error_values: Vec<String>,
    /// A test is run if its name holds one of these strings. With none, all tests are.
    pub tests: Vec<String>,
    /// A test is not run if its name holds one of these strings.
    pub skip_tests: Vec<String>,
    /// Whether `tests` and `skip_tests` must match a test's whole name.
    pub exact: bool,
    /// Whether the tests that are marked `#[ignore]` are run too.
    pub include_ignored: bool,
    /// Whether only the tests that are marked `#[ignore]` are run.
    pub ignored: bool,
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
    /// Whether the subject was written in order to be studied. Such a subject is left out of every
    /// mean over published ones.
    pub purpose_built: bool,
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
        let either = |switch: fn(&Self) -> bool| switch(self) || switch(top);
        // Cargo refuses `--doc` beside other targets, so the more specific of the two wins.
        let unset = Self::default();
        let targets = if top.doc { &unset } else { self };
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
            profile: top
                .named_profile()
                .or(self.named_profile())
                .map(String::from),
            release: false,
            target: top.target.clone().or(self.target.clone()),
            lib: targets.lib || top.lib,
            all_tests: targets.all_tests || top.all_tests,
            test: if top.test.is_empty() {
                &targets.test
            } else {
                &top.test
            }
            .clone(),
            bins: targets.bins || top.bins,
            bin: [&targets.bin[..], &top.bin].concat(),
            examples: targets.examples || top.examples,
            example: [&targets.example[..], &top.example].concat(),
            benches: targets.benches || top.benches,
            bench: [&targets.bench[..], &top.bench].concat(),
            all_targets: targets.all_targets || top.all_targets,
            doc: top.doc || self.doc && !top.names_binaries(),
            doctests: top
                .doctests
                .or(self.doctests.filter(|_| !top.names_binaries())),
            offline: either(|layer| layer.offline || layer.frozen),
            locked: either(|layer| layer.locked || layer.frozen),
            frozen: false,
            files: replaced(|layer| &layer.files),
            exclude_files: joined(|layer| &layer.exclude_files),
            examine_globs: joined(|layer| &layer.examine_globs),
            exclude_globs: joined(|layer| &layer.exclude_globs),
            ignore_filename_regex: joined(|layer| &layer.ignore_filename_regex),
            heeds_coverage_off: either(|layer| layer.heeds_coverage_off),
            examine_re: joined(|layer| &layer.examine_re),
            exclude_re: joined(|layer| &layer.exclude_re),
            skip_calls: joined(|layer| &layer.skip_calls),
            error_values: joined(|layer| &layer.error_values),
            functions: replaced(|layer| &layer.functions),
            exclude_functions: joined(|layer| &layer.exclude_functions),
            tests: replaced(|layer| &layer.tests),
            skip_tests: joined(|layer| &layer.skip_tests),
            exact: self.exact || top.exact,
            include_ignored: either(|layer| layer.include_ignored),
            ignored: top.ignored || self.ignored && !top.include_ignored,
            together: self.together || top.together,
            serial: self.serial || top.serial,
            timeout: top.timeout.or(self.timeout),
            no_rebuild: self.no_rebuild || top.no_rebuild,
            allow_write: joined(|layer| &layer.allow_write),
            unconfined: self.unconfined || top.unconfined,
            purpose_built: either(|layer| layer.purpose_built),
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

    /// The cargo profile in which the tests are built.
    pub fn profile(&self) -> &str {
        self.named_profile().unwrap_or("test")
    }

    /// The cargo profile that the selection asks for, if it names one.
    pub fn named_profile(&self) -> Option<&str> {
        let release = self.release.then_some("release");
        self.profile.as_deref().or(release)
    }

    /// Whether a field such as [`Self::lib`] or [`Self::bin`] says which test binaries are run.
    pub fn names_binaries(&self) -> bool {
        let lists = [&self.test, &self.bin, &self.example, &self.bench];
        let kinds = [self.lib, self.bins, self.examples, self.benches];
        self.all_tests
            || self.all_targets
            || kinds.contains(&true)
            || lists.iter().any(|names| !names.is_empty())
    }

    /// Whether doctests are run. As in cargo, they are unless test binaries are named.
    pub fn takes_doctests(&self) -> bool {
        self.doc || self.doctests.unwrap_or(!self.names_binaries())
    }

    /// Whether the tests that are marked `#[ignore]` are run.
    pub fn takes_ignored(&self) -> bool {
        self.ignored || self.include_ignored
    }

    /// Turns each value of [`Self::test`] into the name of one of these integration tests, or else
    /// into a filter on the names of tests.
    pub fn resolve_test_targets(&mut self, targets: &[&str]) {
        for value in std::mem::take(&mut self.test) {
            let in_folder = value.strip_prefix("tests/");
            let name = in_folder.map_or(&*value, |file| file.trim_end_matches(".rs"));
            if targets.iter().any(|target| globs::names(name, target)) {
                self.test.push(name.into());
            } else {
                self.tests.push(value);
            }
        }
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
        check("all-targets = true", "doc = true", "doc = true");
        check("profile = 'ci'", "release = true", "profile = 'release'");
    }

    #[test]
    fn a_test_is_a_target_if_one_has_that_name_and_else_a_filter() {
        let mut selection = parse("test = ['api', 'tests/cli.rs', 'c*', 'ap']");
        selection.resolve_test_targets(&["api", "cli"]);
        let expected = parse("test = ['api', 'cli', 'c*']\ntests = ['ap']");
        assert_eq!(selection, expected);
    }

    #[test]
    fn only_what_can_change_a_result_is_set() {
        let set = parse("offline = true\nskip-tests = ['a']").what_is_set();
        assert_eq!(Vec::from_iter(set.keys()), ["skip-tests"]);
    }
}
