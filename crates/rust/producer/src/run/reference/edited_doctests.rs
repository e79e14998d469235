//! Finds what has become of each doctest on a plain edit. A proc macro may write doctests, and so a
//! mutant of it may rename them or take them away.

use std::collections::BTreeMap;
use std::time::Duration;

use lab_model::Outcome;

use super::build::{EditedTest, ReferenceBuild};
use crate::build::{Case, Test, TestTarget, doctests};

/// The doctests of one edit, by their names on the unchanged code. It is empty if none was built.
#[derive(Default)]
pub(super) struct EditedDoctests(BTreeMap<String, Result<Test, Outcome>>);

impl EditedDoctests {
    /// Pairs the doctests that rustdoc has listed with those of the unchanged code. One that is no
    /// longer listed gives its place to a new one, and passes if there is none.
    pub fn new(cases: Vec<Case>, reference: &ReferenceBuild, clock: Duration) -> Self {
        let (mut found, mut added, mut is_complete) = (BTreeMap::new(), Vec::new(), true);
        for case in cases {
            let name = case.full_name();
            // A package that rustdoc cannot read is listed in place of its doctests.
            is_complete &= doctests::folder_name(case.own_name()).is_some();
            let is_selected = case.member.selection.takes_test(&name, case.own_name());
            let edited = match case.binary {
                Ok(binary) => Ok(Test {
                    name: name.clone(),
                    cases: Vec::from_iter(case.name),
                    binary,
                    clock,
                }),
                Err(_) if case.failure.is_some() => Err(Outcome::Failed),
                Err(_) => Err(Outcome::Passed),
            };
            if reference.tests.iter().any(|test| test.name == name) {
                found.insert(name, edited);
            } else if is_selected && !reference.left_out.contains(&name) {
                added.push(edited);
            }
        }
        let mut added = added.into_iter();
        for test in &reference.tests {
            if is_complete && test.binary.target.kind == TestTarget::DOC {
                let successor = || added.next().unwrap_or(Err(Outcome::Passed));
                found.entry(test.name.clone()).or_insert_with(successor);
            }
        }
        Self(found)
    }

    /// What stands for the doctest of this name. `None` if rustdoc did not get that far.
    pub fn find(&self, name: &str) -> Option<EditedTest<'_>> {
        Some(self.0.get(name)?.as_ref().map_err(|outcome| *outcome))
    }
}
