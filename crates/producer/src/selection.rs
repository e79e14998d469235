//! Which part of a project is measured, and by which tests.

use lab_model::text::with_nearest_key;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Narrows a project. The fields that cargo has too mean what they mean there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Selection {
    /// As `--package`.
    pub packages: Vec<String>,
    /// As `--workspace`.
    pub workspace: bool,
    /// As `--exclude`.
    pub exclude: Vec<String>,
    /// The packages whose tests form the pool. With none, those that are measured.
    pub test_packages: Vec<String>,
    /// The tests of all packages form the pool.
    pub test_workspace: bool,
    /// As `--features`.
    pub features: Vec<String>,
    /// As `--all-features`.
    pub all_features: bool,
    /// As `--no-default-features`.
    pub no_default_features: bool,
    /// Of the test binaries, only the library's is in the pool.
    pub lib: bool,
    /// As `--tests`: all test binaries are in the pool, even beside [`Self::lib`].
    pub all_tests: bool,
    /// Whether doctests are in the pool. See [`Self::takes_doctests`] for the default.
    pub doctests: Option<bool>,
    /// As `--offline`. It changes no result.
    #[serde(skip_serializing)]
    pub offline: bool,
    /// As `--locked`. It changes no result.
    #[serde(skip_serializing)]
    pub locked: bool,
    /// Globs or folders. With none, all files are measured.
    pub files: Vec<String>,
    /// Likewise, for files that are not.
    pub exclude_files: Vec<String>,
    /// A function's name must hold one of these. With none, all functions are measured.
    pub functions: Vec<String>,
    /// A function's name must hold none of these.
    pub exclude_functions: Vec<String>,
    /// A test's name must hold one of these. With none, all tests are in the pool.
    pub tests: Vec<String>,
    /// A test's name must hold none of these.
    pub skip_tests: Vec<String>,
    /// The filters of tests match whole names.
    pub exact: bool,
    /// The tests of each binary run in one process, and count as one test.
    pub together: bool,
    /// One test runs at a time.
    pub serial: bool,
    /// The seconds that a test may take on the unchanged code.
    pub timeout: Option<u32>,
    /// A mutant that only a build of its plain edit can settle is left unmeasured.
    pub no_rebuild: bool,
    /// Files and folders outside the copy that tests may write on mutants.
    pub allow_write: Vec<String>,
    /// Tests may write anywhere, and signal any process, on mutants too.
    pub unconfined: bool,
}

impl Selection {
    /// This under a more specific one. A list of what to take is replaced, and other lists add up.
    #[must_use]
    pub fn under(&self, top: &Self) -> Self {
        let replaced = |list: fn(&Self) -> &Vec<String>| {
            list(if list(top).is_empty() { self } else { top }).clone()
        };
        let joined = |list: fn(&Self) -> &Vec<String>| [&list(self)[..], list(top)].concat();
        Self {
            packages: replaced(|it| &it.packages),
            workspace: top.workspace || self.workspace && top.packages.is_empty(),
            exclude: joined(|it| &it.exclude),
            test_packages: replaced(|it| &it.test_packages),
            test_workspace: top.test_workspace
                || self.test_workspace && top.test_packages.is_empty(),
            features: joined(|it| &it.features),
            all_features: self.all_features || top.all_features,
            no_default_features: self.no_default_features || top.no_default_features,
            lib: self.lib || top.lib,
            all_tests: self.all_tests || top.all_tests,
            doctests: top
                .doctests
                .or(self.doctests.filter(|_| !top.lib && !top.all_tests)),
            offline: self.offline || top.offline,
            locked: self.locked || top.locked,
            files: replaced(|it| &it.files),
            exclude_files: joined(|it| &it.exclude_files),
            functions: replaced(|it| &it.functions),
            exclude_functions: joined(|it| &it.exclude_functions),
            tests: replaced(|it| &it.tests),
            skip_tests: joined(|it| &it.skip_tests),
            exact: self.exact || top.exact,
            together: self.together || top.together,
            serial: self.serial || top.serial,
            timeout: top.timeout.or(self.timeout),
            no_rebuild: self.no_rebuild || top.no_rebuild,
            allow_write: joined(|it| &it.allow_write),
            unconfined: self.unconfined || top.unconfined,
        }
    }

    /// The keys that differ from their defaults. A digest of only these stays valid when a key is added.
    pub fn what_is_set(&self) -> serde_json::Map<String, serde_json::Value> {
        let [own, unset] = [self, &Self::default()].map(|it| serde_json::json!(it));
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

    /// Whether the pool is the unit tests of the library.
    pub fn takes_only_library(&self) -> bool {
        self.lib && !self.all_tests
    }

    /// Whether doctests are in the pool. As in cargo, they are unless `--lib` or `--tests` is given.
    pub fn takes_doctests(&self) -> bool {
        self.doctests.unwrap_or(!self.lib && !self.all_tests)
    }

    /// Whether the function with this name is measured.
    pub fn takes_function(&self, name: &str) -> bool {
        let is_named = self.functions.iter().any(|it| name.contains(it));
        (self.functions.is_empty() || is_named) && !self.excludes_function(name)
    }

    /// Whether the function with this name is left out by name.
    pub fn excludes_function(&self, name: &str) -> bool {
        self.exclude_functions.iter().any(|it| name.contains(it))
    }

    /// `case` is the name that `cargo test` prints, and `name` that in our reports.
    pub fn takes_test(&self, name: &str, case: &str) -> bool {
        let any = |filters: &[String]| filters.iter().any(|it| self.matches_test(it, name, case));
        (self.tests.is_empty() || any(&self.tests)) && !any(&self.skip_tests)
    }

    /// Whether a filter matches the test that `cargo test` calls `case`, and our reports `name`.
    pub fn matches_test(&self, filter: &str, name: &str, case: &str) -> bool {
        filter == name || filter == case || !self.exact && case.contains(filter)
    }
}
