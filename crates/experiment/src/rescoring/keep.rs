//! The filters that choose a part of a measurement.

use std::collections::BTreeSet;

use lab_model::Mutant;
use lab_model::text::suggestion;
use lab_producer::Selection;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::failure::Failure;

/// The keys of a selection that a stored measurement can be narrowed by.
const FILTERS: [&str; 12] = [
    "doctests",
    "exact",
    "examine-globs",
    "exclude-files",
    "exclude-functions",
    "exclude-globs",
    "files",
    "functions",
    "ignore-filename-regex",
    "skip-tests",
    "test",
    "tests",
];

/// Which mutants, code and tests of a measurement are scored. The default is all of them.
///
/// It is read with the keys of a manifest's `[select]`, and written with the names of the flags.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Keep {
    /// The operators whose mutants are kept. With none, all are.
    #[serde(rename(serialize = "operator"), alias = "operator")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operators: Vec<String>,
    /// The operators whose mutants are dropped.
    #[serde(rename(serialize = "exclude-operator"), alias = "exclude-operator")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude_operators: Vec<String>,
    /// Whether only the mutants that edit a read or a write of shared state are kept.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub state_mutants: bool,
    /// Globs or folders of the files that are kept. With none, all are.
    #[serde(rename(serialize = "file"), alias = "file")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
    /// Globs or folders of the files that are dropped.
    #[serde(rename(serialize = "exclude-file"), alias = "exclude-file")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude_files: Vec<String>,
    /// More files that are kept, by globs with the rules of cargo-mutants.
    #[serde(rename(serialize = "examine-glob"), alias = "examine-glob")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub examine_globs: Vec<String>,
    /// More files that are dropped, by globs with the rules of cargo-mutants.
    #[serde(rename(serialize = "exclude-glob"), alias = "exclude-glob")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude_globs: Vec<String>,
    /// A file is dropped if one of these regular expressions matches its path.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore_filename_regex: Vec<String>,
    /// A function is kept if its name holds one of these strings. With none, all are.
    #[serde(rename(serialize = "function"), alias = "function")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub functions: Vec<String>,
    /// A function is dropped if its name holds one of these strings.
    #[serde(rename(serialize = "exclude-function"), alias = "exclude-function")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude_functions: Vec<String>,
    /// The integration tests that are kept. A name of none counts among [`Self::tests`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub test: Vec<String>,
    /// A test is kept if its name holds one of these strings. With none, all are.
    #[serde(rename(serialize = "filter"), alias = "filter")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<String>,
    /// A test is dropped if its name holds one of these strings.
    #[serde(rename(serialize = "skip"), alias = "skip")]
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skip_tests: Vec<String>,
    /// Whether the filters of tests must match a whole name.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// Whether doctests are dropped.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_doctests: bool,
}

impl Keep {
    /// Takes the filters of a selection. Fails if it sets anything else that differs from the
    /// `recorded` selection of the measurement, as that would take a build.
    pub(crate) fn of_selection(selection: &Selection, recorded: &Value) -> Result<Self, Failure> {
        for (key, value) in selection.what_is_set() {
            let asks_for_doctests = key == "doctests"
                && value == true
                && (recorded["doctests"] == false || !selection.test.is_empty());
            if asks_for_doctests || !FILTERS.contains(&key.as_str()) && recorded[&key] != value {
                return Err(Failure::input(format!(
                    "`{key}` cannot be set for a stored measurement, of which only operators, files, \
                     functions and tests can be chosen; leave it out, or name the project"
                )));
            }
        }
        let selection = selection.clone();
        Ok(Self {
            files: selection.files,
            exclude_files: selection.exclude_files,
            examine_globs: selection.examine_globs,
            exclude_globs: selection.exclude_globs,
            ignore_filename_regex: selection.ignore_filename_regex,
            functions: selection.functions,
            exclude_functions: selection.exclude_functions,
            test: selection.test,
            tests: selection.tests,
            skip_tests: selection.skip_tests,
            exact: selection.exact,
            no_doctests: selection.doctests == Some(false),
            ..Self::default()
        })
    }

    /// Whether all is kept.
    pub fn is_all(&self) -> bool {
        *self == Self::default()
    }

    /// The selection that would measure the same code and tests afresh.
    pub(super) fn selection(&self) -> Selection {
        let own = self.clone();
        Selection {
            files: own.files,
            exclude_files: own.exclude_files,
            examine_globs: own.examine_globs,
            exclude_globs: own.exclude_globs,
            ignore_filename_regex: own.ignore_filename_regex,
            functions: own.functions,
            exclude_functions: own.exclude_functions,
            test: own.test,
            tests: own.tests,
            skip_tests: own.skip_tests,
            exact: own.exact,
            ..Selection::default()
        }
    }

    /// Fails if an operator is named that none of these mutants has.
    pub(crate) fn check_operators<'a>(
        &self,
        mutants: impl IntoIterator<Item = &'a Mutant>,
    ) -> Result<(), Failure> {
        let mut operators =
            BTreeSet::from_iter(mutants.into_iter().map(|mutant| &*mutant.operator));
        let has_unnamed = operators.remove("");
        for name in self.operators.iter().chain(&self.exclude_operators) {
            if has_unnamed && operators.is_empty() {
                return Err(Failure::input(
                    "the operators of its mutants are not recorded; import a table with a column `operator`",
                ));
            }
            if !operators.iter().any(|operator| is_operator(name, operator)) {
                return Err(Failure::input(format!(
                    "no mutant has the operator `{name}`{} choose from {}",
                    suggestion(name, operators.iter().copied()),
                    Vec::from_iter(operators).join(", ")
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn takes_operator(&self, operator: &str) -> bool {
        let is_among = |names: &[String]| names.iter().any(|name| is_operator(name, operator));
        (self.operators.is_empty() || is_among(&self.operators))
            && !is_among(&self.exclude_operators)
    }

    pub(super) fn filters_functions(&self) -> bool {
        !(self.functions.is_empty() && self.exclude_functions.is_empty())
    }
}

/// Whether a name stands for an operator. Case, `-` and `_` do not matter, as tools differ in them.
fn is_operator(name: &str, operator: &str) -> bool {
    let plain = |text: &str| text.trim().replace(['-', '_'], "").to_lowercase();
    plain(name) == plain(operator)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn filters_are_written_as_flags_and_read_back() {
        let keep: Keep = toml::from_str("operators = ['a']\nskip-tests = ['b']").unwrap();
        let written = json!(keep);
        assert_eq!(written, json!({ "operator": ["a"], "skip": ["b"] }));
        assert_eq!(Keep::deserialize(written).unwrap(), keep);
    }

    #[test]
    fn a_setting_of_the_build_is_refused_unless_the_measurement_has_it() {
        let selection = toml::from_str("features = ['a']").unwrap();
        assert!(Keep::of_selection(&selection, &json!({ "features": ["a"] })).is_ok());
        let refusal = Keep::of_selection(&selection, &json!({})).unwrap_err();
        assert!(refusal.message.starts_with("`features` cannot be set"));
    }
}
