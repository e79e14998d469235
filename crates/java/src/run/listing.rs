//! Lists the tests of all suites.

use std::collections::{BTreeMap, HashMap};

use lab_model::{Omission, Omitted};
use lab_producer::Error;

use super::session::Session;
use super::{command, table};
use crate::build::suite::Suite;
use crate::project::packages;

/// A test method, and what is needed to run it.
pub struct TestCase {
    /// The test's name in reports: `Class#method`, after its suite's label if two suites have it.
    pub name: String,
    /// The position of the test's suite in the build.
    pub suite: usize,
    /// The test's class and method, such as `org.example.SumTest#adds`.
    pub method: String,
    /// The class through which the test is run: its own, an enclosing one, or a JUnit suite.
    pub root: String,
    /// The name of the test framework that found the test.
    pub framework: String,
}

/// The tests of the selected packages, sorted, and the classes whose tests could not be listed.
pub fn list(session: &Session) -> Result<(Vec<TestCase>, Vec<Omission>), Error> {
    let (mut cases, mut omissions) = (Vec::new(), Vec::new());
    for (position, suite) in session.build.suites.iter().enumerate() {
        let rows = table::query(
            session,
            "list its tests",
            &suite.classes,
            |folder, tables| command::lister(suite, folder, tables),
        )?;
        cases.extend(parse(&rows, position, &mut omissions));
    }
    make_names_unique(&session.build.suites, &mut cases);

    let selection = session.project.selection;
    let selected = packages::of_tests(selection);
    let methods = cases.iter().map(|case| &case.method);
    let unread = omissions.iter().map(|omission| &omission.name);
    packages::check(selected, methods.chain(unread), "with tests")?;
    cases.retain(|case| packages::contain(selected, &case.method));
    omissions.retain(|omission| packages::contain(selected, &omission.name));
    for filter in &selection.tests {
        let matches = |case: &TestCase| selection.matches_test(filter, &case.method, &case.name);
        if !cases.iter().any(matches) {
            let names = Vec::from_iter(cases.into_iter().map(|case| case.name));
            return Err(Error::unmatched(filter, "test", &names));
        }
    }
    Ok((cases, omissions))
}

/// Reads the rows that `Lister.java` wrote for one suite. An unreadable class becomes an omission.
fn parse(rows: &[table::Row], suite: usize, omissions: &mut Vec<Omission>) -> Vec<TestCase> {
    let mut by_method = BTreeMap::new();
    for row in rows {
        let [method, root, framework] = &row[..] else {
            let reason = format!("its class cannot be read: {}", row[1..].concat());
            omissions.push(Omission::new(Omitted::Test, &row[0], reason));
            continue;
        };
        // A test that a suite of JUnit lists too is run through its own class.
        if method.starts_with(&format!("{root}#")) || !by_method.contains_key(method) {
            let case = TestCase {
                name: method.clone(),
                suite,
                method: method.clone(),
                root: root.clone(),
                framework: framework.clone(),
            };
            by_method.insert(method, case);
        }
    }
    by_method.into_values().collect()
}

/// Puts the suite's label before the name of each test that several suites have, and sorts by name.
fn make_names_unique(suites: &[Suite], cases: &mut Vec<TestCase>) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for case in cases.iter() {
        *counts.entry(case.method.clone()).or_default() += 1;
    }
    for case in cases.iter_mut().filter(|case| counts[&case.method] > 1) {
        case.name = format!("{}/{}", suites[case.suite].label, case.method);
    }
    // Two providers of one execution can both find a test.
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    cases.dedup_by(|a, b| a.name == b.name);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks `name root` of each test, given the label and the lister's output of each suite.
    #[track_caller]
    fn check(listings: &[(&str, &str)], expected: &[&str]) {
        let (mut suites, mut cases) = (Vec::new(), Vec::new());
        for (position, (label, text)) in listings.iter().enumerate() {
            suites.push(Suite {
                label: label.to_string(),
                ..Suite::default()
            });
            cases.extend(parse(&table::parse(text), position, &mut Vec::new()));
        }
        make_names_unique(&suites, &mut cases);
        let found = cases
            .iter()
            .map(|case| format!("{} {}", case.name, case.root));
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn a_test_is_run_through_its_own_class_if_that_lists_it() {
        let text = "T#a\tAll\tf\nT#a\tT\tf\nT#a\tZ\tf\nT#b\tAll\tf\nBad\tLinkageError\n";
        check(&[("m", text)], &["T#a T", "T#b All"]);
    }

    #[test]
    fn only_a_name_that_two_suites_share_gets_a_label() {
        let suites = [("y", "T#a\tT\tf\nT#b\tT\tf\n"), ("x", "T#a\tT\tf\n")];
        check(&suites, &["T#b T", "x/T#a T", "y/T#a T"]);
    }
}
