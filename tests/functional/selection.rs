//! Cargo's flags, our filters, and the same settings in `Cargo.toml`.

mod cargo_flags;
mod switching;

use serde_json::{Value, json};

use crate::fixture::{Fixture, list, measured_files, package};

const FEATURES: &str = "[features]\ndefault = [\"a\"]\na = []\nb = []\n";
const SOURCE: &str = "#[cfg(feature = \"a\")] pub fn with_a() -> u8 { 1 }
#[cfg(feature = \"b\")] pub fn with_b() -> u8 { 2 }
pub fn always() -> u8 { 3 }
mod more;
#[test] fn unit() {}";

fn fixture() -> Fixture {
    Fixture::library(SOURCE)
        .with("Cargo.toml", package("demo", FEATURES))
        .with("src/more.rs", "\n\n\npub fn more() -> u8 { 4 }")
        .with("tests/outer.rs", "#[test] fn outer() {}")
}

fn lines(report: &Value) -> Value {
    list(&report["lines"])
        .iter()
        .map(|line| line["line"].clone())
        .collect()
}

#[test]
fn flags_select_features_files_functions_and_tests() {
    let fixture = fixture();
    for (options, expected, tests) in [
        ("", json!([1, 3, 4]), 2),
        ("--all-features --lib", json!([1, 2, 3, 4]), 1),
        (
            "--no-default-features --features b --lib --tests --offline",
            json!([2, 3, 4]),
            2,
        ),
        ("--file src/m*.rs --skip outer", json!([4]), 1),
        (
            "--exclude-file src/more.rs --exclude-function with_",
            json!([3]),
            2,
        ),
        (
            "--function with --function more --test uni",
            json!([1, 4]),
            1,
        ),
    ] {
        let report = fixture.json(&format!("coverage {options}"));
        assert_eq!(
            (lines(&report), list(&report["tests"]).len()),
            (expected, tests),
            "{options}"
        );
    }
    fixture.fails("coverage --function nothing", 2, "matches no function");
    fixture.write("Cargo.lock", "version = 4\n");
    fixture.fails("coverage --locked", 3, "--locked");
}

#[test]
fn a_package_overrides_its_workspace_and_flags_override_both() {
    let fixture = fixture();
    let settings = "[workspace.metadata.lab]\nfeatures = [\"b\"]\nfunctions = [\"always\"]
        [package.metadata.lab]\nfunctions = [\"with\"]\nskip-tests = [\"outer\"]";
    fixture.write(
        "Cargo.toml",
        package("demo", &format!("{FEATURES}{settings}")),
    );
    let report = fixture.json("coverage");
    assert_eq!(
        (lines(&report), &report["tests"]),
        (json!([1, 2]), &json!(["demo::unit"]))
    );
    assert_eq!(lines(&fixture.json("coverage --function more")), json!([4]));
    for table in ["package", "workspace"] {
        fixture.write(
            "Cargo.toml",
            package(
                "demo",
                &format!("[{table}.metadata.lab]\nexclude_file = []"),
            ),
        );
        fixture.fails(
            "mutants",
            2,
            "unknown key `exclude_file`; did you mean `exclude-files`?",
        );
    }
}

#[test]
fn each_members_settings_hold_for_it_alone() {
    let fixture = Fixture::empty().with(
        "Cargo.toml",
        "[workspace]\nmembers = [\"one\", \"two\"]\nresolver = \"2\"",
    );
    for (name, settings) in [
        ("one", "files = [\"src/more.rs\"]"),
        ("two", "features = [\"b\"]"),
    ] {
        let manifest = package(
            name,
            &format!("{FEATURES}[package.metadata.lab]\n{settings}"),
        );
        fixture.write(&format!("{name}/Cargo.toml"), manifest);
        fixture.write(&format!("{name}/src/lib.rs"), SOURCE);
        fixture.write(
            &format!("{name}/src/more.rs"),
            "\n\n\npub fn more() -> u8 { 4 }",
        );
    }
    let report = fixture.json("coverage");
    assert_eq!(
        measured_files(&report),
        ["one/src/more.rs", "two/src/lib.rs", "two/src/more.rs"]
    );
    assert_eq!(lines(&report), json!([4, 1, 2, 3, 4]));
}
