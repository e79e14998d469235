//! The selection of packages.

use std::collections::BTreeSet;

use lab_producer::{Error, Selection};

/// The packages whose tests form the pool. With none, all do.
pub fn of_tests(selection: &Selection) -> &[String] {
    if selection.test_workspace || !selection.test_packages.is_empty() {
        &selection.test_packages
    } else {
        &selection.packages
    }
}

/// Whether a class or a test lies directly in one of the packages, or none is selected.
pub fn holds(selected: &[String], name: &str) -> bool {
    selected.is_empty() || selected.iter().any(|package| package == package_of(name))
}

/// Fails if a selected package holds none of these classes or tests. `kind` says what they are.
pub fn check(
    selected: &[String],
    names: impl Iterator<Item = String>,
    kind: &str,
) -> Result<(), Error> {
    let known = BTreeSet::from_iter(names.map(|name| package_of(&name).to_owned()));
    match selected.iter().find(|package| !known.contains(*package)) {
        Some(unknown) => Err(Error::unmatched(
            unknown,
            &format!("package {kind} (see --test-package)"),
            &Vec::from_iter(known),
        )),
        None => Ok(()),
    }
}

fn package_of(name: &str) -> &str {
    let class = name.split('#').next().unwrap_or(name);
    class.rsplit_once('.').map_or("", |(package, _)| package)
}
