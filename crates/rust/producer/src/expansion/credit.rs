//! Decides to which tests an expansion is credited.

use std::collections::BTreeSet;
use std::path::PathBuf;

use lab_model::TestId;

use super::users::Users;
use crate::build::Builder;
use crate::run::pool::Pool;

/// An expansion inside a test function is that test's. Any other belongs to all tests that are
/// built with its crate.
pub(super) struct Credit<'a> {
    builder: &'a Builder<'a>,
    users: &'a Users,
    /// The passing tests in each user, each with the names of its functions.
    inside: Vec<Vec<(TestId, &'a [String])>>,
    /// The passing tests that are built with each user.
    built_with: Vec<BTreeSet<TestId>>,
}

impl<'a> Credit<'a> {
    /// `tests` holds the passing tests in each user.
    pub fn new<T: Send>(
        builder: &'a Builder<'a>,
        users: &'a Users,
        pool: &'a Pool<T>,
        tests: &[Vec<TestId>],
    ) -> Self {
        let mut built_with = vec![BTreeSet::new(); users.all.len()];
        for (holder, user) in users.all.iter().enumerate() {
            for part in users.built_for(holder) {
                built_with[part].extend(&tests[holder]);
            }
            if user.runs_while_building {
                built_with[holder].extend(pool.passing().map(|(id, ..)| id));
            }
        }
        let with_cases = |&id: &TestId| (id, &pool.tests[id.0 as usize].0.cases[..]);
        let inside = tests.iter().map(|ids| ids.iter().map(with_cases).collect());
        Self {
            inside: inside.collect(),
            builder,
            users,
            built_with,
        }
    }

    /// The tests for an expansion in a user, at this file and line if they are known.
    pub fn tests(&self, user: usize, place: Option<&(PathBuf, u32)>) -> Vec<TestId> {
        let own = place.and_then(|place| self.tests_around(user, place));
        own.unwrap_or_else(|| self.built_with[user].iter().copied().collect())
    }

    fn tests_around(&self, user: usize, (file, line): &(PathBuf, u32)) -> Option<Vec<TestId>> {
        let path = self.users.all[user].call.folder.join(file);
        let file = self.builder.sources.file_at(&path.canonicalize().ok()?)?;
        let source = &file.source;
        let function = source.tests.iter().find(|function| {
            (source.line(function.span.start)..=source.line(function.span.end)).contains(line)
        })?;
        let is_named = |case: &&String| case.rsplit("::").next() == Some(&function.name);
        let mut namesakes = Vec::new();
        for (id, cases) in &self.inside[user] {
            namesakes.extend(
                cases
                    .iter()
                    .filter(is_named)
                    .map(|case| (*id, case.as_str())),
            );
        }
        let before = &source.text[..function.span.start];
        let best = namesakes
            .iter()
            .map(|(_, case)| nearness(case, before, &file.name));
        let best = best.max()?;
        namesakes.retain(|(_, case)| nearness(case, before, &file.name) == best);
        Some(namesakes.iter().map(|(id, _)| *id).collect())
    }
}

/// Tells tests of one name apart by their modules. It is highest for the module that was opened
/// last in the text `before` the function, and next for one that is named as the file is.
fn nearness(case: &str, before: &str, file: &str) -> (Option<usize>, usize) {
    let modules = Vec::from_iter(case.rsplit("::").skip(1));
    let opened = modules
        .first()
        .and_then(|name| before.rfind(&format!("mod {name} {{")));
    let parts = Vec::from_iter(file.trim_end_matches(".rs").split('/'));
    (
        opened,
        modules.iter().filter(|name| parts.contains(name)).count(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn of_two_tests_with_one_name_the_nearer_module_is_taken() {
        let inline = |case| nearness(case, "mod a { }\nmod b {", "tests/all.rs");
        assert!(inline("b::works") > inline("a::works"));
        let by_file = |case| nearness(case, "mod tests {", "src/a.rs");
        assert!(by_file("a::tests::works") > by_file("b::tests::works"));
    }
}
