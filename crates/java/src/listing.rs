//! Lists the tests of all suites.

use std::collections::{BTreeMap, HashMap};

use lab_model::{Omission, Omitted};
use lab_producer::Error;

use crate::project::Project;
use crate::suite::Suite;
use crate::{jdk, packages};

/// A test, and what is needed to run it.
pub struct Case {
    /// As reports give it. If two suites have the same method, it starts with the suite's label.
    pub name: String,
    /// The position of its suite in the build.
    pub suite: usize,
    /// Such as `org.example.SumTest#adds`.
    pub method: String,
    /// The class that its framework is given: its own, one around it, or a suite of JUnit.
    pub root: String,
    pub framework: String,
}

/// The tests of the selected packages, sorted, and the classes whose tests could not be listed.
pub fn list(project: &Project) -> Result<(Vec<Case>, Vec<Omission>), Error> {
    let (mut cases, mut omissions) = (Vec::new(), Vec::new());
    for (position, suite) in project.build.suites.iter().enumerate() {
        let mut by_method = BTreeMap::new();
        for row in ask(project, suite)? {
            let [method, root, framework] = &row[..] else {
                let reason = format!("its class cannot be read: {}", row[1..].concat());
                omissions.push(Omission::new(Omitted::Test, &row[0], reason));
                continue;
            };
            // A test that a suite of JUnit lists too is run through its own class.
            let is_own = method.starts_with(&format!("{root}#"));
            if is_own || !by_method.contains_key(method) {
                let case = Case {
                    name: method.clone(),
                    suite: position,
                    method: method.clone(),
                    root: root.clone(),
                    framework: framework.clone(),
                };
                by_method.insert(method.clone(), case);
            }
        }
        cases.extend(by_method.into_values());
    }
    label_namesakes(project, &mut cases);

    let selection = project.selection;
    let selected = packages::of_tests(selection);
    let methods = cases.iter().map(|case| case.method.clone());
    let unread = omissions.iter().map(|omission| omission.name.clone());
    packages::check(selected, methods.chain(unread), "with tests")?;
    cases.retain(|case| packages::holds(selected, &case.method));
    omissions.retain(|omission| packages::holds(selected, &omission.name));
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    for filter in &selection.tests {
        let matches = |case: &Case| selection.matches_test(filter, &case.method, &case.name);
        if !cases.iter().any(matches) {
            let names = Vec::from_iter(cases.into_iter().map(|case| case.name));
            return Err(Error::unmatched(filter, "test", &names));
        }
    }
    Ok((cases, omissions))
}

fn ask(project: &Project, suite: &Suite) -> Result<Vec<Vec<String>>, Error> {
    project.ask(
        "list its tests",
        suite.classes.iter().cloned(),
        |draft, tables| {
            let mut command = suite.command(&suite.plain_class_path(), draft)?;
            command.arg("mutationlab.Lister").args(tables);
            command
                .arg(&suite.settings)
                .arg(jdk::joined(&suite.test_path())?);
            command.args(suite.frameworks.iter().map(|framework| framework.name()));
            Ok(command)
        },
    )
}

fn label_namesakes(project: &Project, cases: &mut Vec<Case>) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for case in cases.iter() {
        *counts.entry(case.method.clone()).or_default() += 1;
    }
    for case in cases.iter_mut().filter(|case| counts[&case.method] > 1) {
        case.name = format!("{}/{}", project.build.suites[case.suite].label, case.method);
    }
    // Two providers of one execution can both find a test.
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    cases.dedup_by(|a, b| a.name == b.name);
}
