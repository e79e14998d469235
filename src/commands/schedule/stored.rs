//! How cargo is told to run the tests of a stored measurement, of which only the names are known.

use std::time::Duration;

use lab_experiment::measure::Measured;
use lab_experiment::rescoring::RustTestName;
use lab_producer::Selection;
use lab_rust_producer::{PackageFlags, PlainTest, TestTarget};
use serde::Deserialize;

/// The tests of the pool, with the flags of the selection that the measurement records, and no time.
pub fn tests(measured: &Measured) -> Vec<PlainTest> {
    let selection = Selection::deserialize(&measured.identity.selection).unwrap_or_default();
    let test = |name: &String| {
        let parts = RustTestName::parse(name);
        PlainTest {
            name: name.clone(),
            target: TestTarget {
                package: parts.package.unwrap_or_default().into(),
                kind: parts.kind,
                name: parts.target.map(String::from),
            },
            flags: flags(&selection, parts.package),
            cases: Vec::from_iter(parts.case.map(String::from)),
            time: Duration::ZERO,
        }
    };
    measured.measurement.pool().iter().map(test).collect()
}

fn flags(selection: &Selection, package: Option<&str>) -> PackageFlags {
    let mut words = Vec::new();
    let mut add = |flag: &str, values: &[String]| {
        words.extend(
            values
                .iter()
                .flat_map(|value| [flag.to_owned(), value.clone()]),
        );
    };
    let takes_all = package.is_none() && (selection.workspace || selection.test_workspace);
    match package {
        Some(package) => add("-p", &[package.into()]),
        None if takes_all => add("--exclude", &selection.exclude),
        None if selection.test_packages.is_empty() => add("-p", &selection.packages),
        None => add("-p", &selection.test_packages),
    }
    add("--features", &selection.features);
    add("--target", selection.target.as_slice());
    for (switch, is_set) in [
        ("--workspace", takes_all),
        ("--all-features", selection.all_features),
        ("--no-default-features", selection.no_default_features),
    ] {
        if is_set {
            words.push(switch.into());
        }
    }
    PackageFlags {
        words,
        includes_others: false,
        profile: selection.named_profile().map(String::from),
        takes_ignored: selection.takes_ignored(),
        is_serial: selection.serial,
    }
}
