//! Code that cannot be measured is counted in full, and named.

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant, number, package};

/// The file and the number of lines of each omission with this reason.
fn files_left_out<'a>(report: &'a Value, reason: &str) -> Vec<(&'a str, u64)> {
    let omissions = list(&report["omissions"])
        .iter()
        .filter(|omission| omission["reason"] == reason);
    omissions
        .map(|omission| {
            (
                omission["file"].as_str().unwrap(),
                number(&omission["amount"]),
            )
        })
        .collect()
}

#[test]
fn every_file_of_a_build_script_is_named_unless_the_library_compiles_it_too() {
    let report =
        Fixture::library("pub mod shared;\n#[test] fn test() { assert_eq!(shared::next(1), 2); }")
            .with("src/shared.rs", "pub fn next(n: u8) -> u8 { n + 1 }")
            .with(
                "build.rs",
                "mod steps;\n#[path = \"src/shared.rs\"] mod shared;\nfn main() {}",
            )
            .with("steps/mod.rs", "include!(\"more.rs\");\n")
            .with("steps/more.rs", "fn a() {}\nfn b() {}\n")
            .json("coverage");
    assert_eq!(
        files_left_out(&report, "it runs at compile time"),
        [("build.rs", 3), ("steps/mod.rs", 1), ("steps/more.rs", 2)]
    );
}

#[test]
fn a_package_that_cannot_be_instrumented_draws_a_warning_and_fails_the_gate() {
    let fixture =
        Fixture::library("pub fn yes() -> bool { true }\n#[test] fn test() { assert!(yes()); }")
            .with(
                "Cargo.toml",
                package("demo", "[workspace]\nmembers = [\"far\"]"),
            )
            .with("../outside.rs", "fn a() {}\nfn b() {}\nfn c() {}\n");
    let library = format!(
        "[lib]\ntest = false\ndoctest = false\npath = {:?}",
        fixture.path("../outside.rs")
    );
    fixture.write("far/Cargo.toml", package("far", &library));
    let warning = "warning: demo: the package far is not measured at all, 3 lines";
    fixture.fails("coverage --workspace", 0, warning);
    for command in ["mutants", "coverage"] {
        let gate = format!("{command} --workspace --fail-under 100");
        fixture.fails(&gate, 1, "leave it out with --exclude far");
        fixture.text(&format!("{gate} --exclude far"));
    }
    fixture.text("coverage --workspace --fail-under 100 --file src/lib.rs");
}

#[test]
fn included_items_are_measured_and_included_expressions_are_named() {
    let report = Fixture::library(
        r#"include!(concat!(env!("CARGO_MANIFEST_DIR"), "/parts/items.rs"));
        pub fn table() -> Vec<u8> { include!("statement.in"); vec![include!("element.in")] }
        #[test] fn test() { assert_eq!(triple(2), include!("expected.in")); }"#,
    )
    .with("parts/items.rs", "pub fn triple(n: u8) -> u8 { n * 3 }")
    .with("src/statement.in", "{\n    let _ = 1;\n}\n")
    .with("src/element.in", "1 +\ninclude!(\"nested.in\")\n")
    .with("src/nested.in", "2\n")
    .with("src/expected.in", "6\n")
    .json("mutants");
    assert_eq!(mutant(&report, 1, "*", "/")["status"], "killed");
    assert_eq!(
        files_left_out(&report, "it is included as an expression"),
        [
            ("src/element.in", 2),
            ("src/nested.in", 1),
            ("src/statement.in", 3)
        ]
    );
}

#[test]
fn a_const_fn_is_never_uncovered_if_a_constant_in_any_file_calls_it() {
    let report = Fixture::library(
        r#"#![doc = include_str!("../guide.txt")]
        pub const fn in_test() -> usize { 2 }
        pub const fn in_guide() -> usize { 2 }
        pub const fn in_include() -> usize { 2 }
        pub const fn unused() -> usize { 2 }
        pub const INCLUDED: usize = include!("value.in");"#,
    )
    .with(
        "tests/sizes.rs",
        "#[test] fn test() { assert_eq!([0; demo::in_test()].len(), 2); }",
    )
    .with(
        "guide.txt",
        "```\nconst SIZE: usize = demo::in_guide();\n```\n",
    )
    .with("src/value.in", "in_include()")
    .json("mutants --no-rebuild --operators pit");
    let statuses = [2, 3, 4, 5].map(|line| &mutant(&report, line, "2", "3")["status"]);
    assert_eq!(
        statuses,
        ["unmeasured", "unmeasured", "unmeasured", "uncovered"]
    );
}

#[test]
fn files_and_modules_behind_a_feature_that_is_off_are_named_with_the_flag() {
    let fixture = Fixture::library(
        r#"macro_rules! with_extra { ($($item:item)*) => { $(#[cfg(feature = "extra")] $item)* } }
        #[cfg(feature = "extra")] mod outer;
        #[cfg(all(feature = "extra", feature = "more"))] mod inline {
            mod nested { fn f() {} }
        }
        with_extra! { mod wrapped; }
        #[cfg(feature = "on")] mod compiled { pub fn f() -> u8 { 1 } }
        #[cfg(all(test, feature = "extra"))] mod tests {}
        #[cfg(not(feature = "more"))] mod either;
        #[cfg(feature = "more")] pub mod either;
        #[test] fn test() { compiled::f(); }"#,
    )
    .with(
        "Cargo.toml",
        package(
            "demo",
            "[features]\ndefault = [\"on\"]\non = []\nextra = []\nmore = []",
        ),
    )
    .with("src/outer.rs", "mod deeper;\nfn f() {}\n")
    .with("src/outer/deeper.rs", "fn f() {}\n")
    .with("src/either.rs", "\n")
    .with("src/wrapped.rs", "fn f() {}\n");
    let reason = |list| format!("it is behind a feature that is off; add --features {list}");
    let report = fixture.json("mutants --list");
    assert_eq!(
        files_left_out(&report, &reason("extra")),
        [
            ("src/outer.rs", 2),
            ("src/outer/deeper.rs", 1),
            ("src/wrapped.rs", 1)
        ]
    );
    assert_eq!(
        files_left_out(&report, &reason("extra,more")),
        [("src/lib.rs", 3)]
    );
    let report = fixture.json("coverage --features extra --fail-under 100");
    assert_eq!(
        files_left_out(&report, &reason("more")),
        [("src/lib.rs", 3)]
    );
    assert_eq!(list(&report["omissions"]).len(), 1);
}
