//! Selects classes and tests by their Java package.

use std::collections::BTreeSet;

use lab_producer::{Error, Selection};

/// The packages whose tests are selected. An empty list selects the tests of all packages.
pub fn of_tests(selection: &Selection) -> &[String] {
    if selection.test_workspace || !selection.test_packages.is_empty() {
        &selection.test_packages
    } else {
        &selection.packages
    }
}

/// Whether a class or a test lies directly in a selected package. An empty list selects all.
pub fn contain(selected: &[String], name: &str) -> bool {
    selected.is_empty() || selected.iter().any(|package| package == package_of(name))
}

/// Fails if a selected package holds none of the named classes or tests. `kind` describes such a
/// package in the error, as in "with tests".
pub fn check(
    selected: &[String],
    names: impl Iterator<Item = impl AsRef<str>>,
    kind: &str,
) -> Result<(), Error> {
    let known = BTreeSet::from_iter(names.map(|name| package_of(name.as_ref()).to_owned()));
    let what = format!("package {kind} (see --test-package)");
    match selected.iter().find(|package| !known.contains(*package)) {
        Some(unknown) => Err(Error::unmatched(unknown, &what, &Vec::from_iter(known))),
        None => Ok(()),
    }
}

/// The class in the name of a test: `org.example.SumTest` for `org.example.SumTest#adds`.
pub fn class_of(test: &str) -> &str {
    test.split('#').next().unwrap_or(test)
}

fn package_of(name: &str) -> &str {
    let parts = class_of(name).rsplit_once('.');
    parts.map_or("", |(package, _)| package)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_package_does_not_contain_the_packages_below_it() {
        let selected = ["a.b".to_owned()];
        assert!(contain(&selected, "a.b.C"));
        assert!(contain(&selected, "a.b.CTest#adds 1.5"));
        assert!(!contain(&selected, "a.b.c.D"));
        assert!(!contain(&selected, "C"));
        assert!(contain(&[], "C"));
    }
}
