//! The flags for profiles, platforms and targets, and the arguments after `--`, mean what they mean
//! to cargo.

use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant, package, succeed};

/// A package with a test in each kind of target.
fn targets() -> Fixture {
    let test = |name: &str| format!("#[test] fn {name}() {{ demo::one(); }}\n");
    let program = |name: &str| format!("fn main() {{}}\n{}", test(name));
    let library = "/// ```\n/// demo::one();\n/// ```\npub fn one() -> u8 { 1 }
        #[test] fn api_unit() { one(); }
        #[test] #[ignore] fn slow() { one(); }";
    Fixture::library(library)
        .with("src/bin/tool.rs", program("in_tool"))
        .with("examples/show.rs", program("in_example"))
        .with("benches/speed.rs", test("in_bench"))
        .with("tests/api.rs", test("in_api") + &test("other"))
        .with("tests/cli.rs", test("in_cli"))
}

/// The last part of each test's name, sorted. That of a doctest is `doc`.
fn short_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let short = |name: &'a str| match name.rsplit("::").next() {
        Some(last) if !last.contains("(line") => last,
        _ => "doc",
    };
    let mut names = Vec::from_iter(names.map(short));
    names.sort();
    names
}

fn pool(report: &Value) -> Vec<&str> {
    short_names(list(&report["tests"]).iter().filter_map(Value::as_str))
}

fn cargo_test(fixture: &Fixture, arguments: &str) -> String {
    let mut command = Command::new("cargo");
    command.arg("test").args(arguments.split_whitespace());
    command.env("CARGO_TARGET_DIR", fixture.path("../target"));
    succeed(command.current_dir(fixture.path("")))
}

#[test]
fn the_pool_holds_the_tests_that_cargo_runs_with_the_same_arguments() {
    let fixture = targets();
    for arguments in [
        "--test api",
        "--bins --example sh*",
        "--benches",
        "--all-targets --frozen -- --include-ignored --skip in_ --nocapture",
        "--doc",
        "--lib --test cli -- --ignored",
    ] {
        let output = cargo_test(&fixture, arguments);
        let lines = output.lines().filter_map(|line| line.strip_prefix("test "));
        let ran = short_names(lines.filter_map(|line| line.strip_suffix(" ... ok")));
        let report = fixture.text(&format!("coverage --format json {arguments}"));
        let report = serde_json::from_str(&report).unwrap();
        assert_eq!(pool(&report), ran, "{arguments}");
    }
}

#[test]
fn a_test_flag_that_names_no_target_is_a_filter() {
    let fixture = targets();
    let report = fixture.json("coverage --test tests/api.rs --test in_");
    assert_eq!(pool(&report), ["in_api"]);
    fixture.fails("coverage --bin tol", 2, "the nearest are tool");
    fixture.fails("coverage --profile none", 2, "`none` is not defined");
    fixture.fails("coverage --target wasm32-wasip1", 3, "only on this machine");
    fixture.fails("coverage -- --list", 2, "cannot pass `--list`");
}

const WRAPPING: &str = "pub fn add(a: u8, b: u8) -> u8 {
    debug_assert!(a < 9);
    a + b
}
#[cfg(debug_assertions)] pub fn checked() -> u8 { 1 }
#[cfg(not(debug_assertions))] pub fn unchecked() -> u8 { 2 }
pub fn near(a: u8, b: u8) -> bool { (a + b) % 2 == 0 }
#[test] fn wraps() { assert_eq!(add(std::hint::black_box(200), 100), 44); }
#[test] #[ignore] fn even() { assert!(near(std::hint::black_box(2), 4)); }";

#[test]
fn verdicts_in_another_profile_are_those_of_the_plain_edits_in_that_profile() {
    let profiles = "[profile.release]\npanic = 'abort'\nstrip = true\n\
                    [profile.ci]\ninherits = 'release'\nopt-level = 1\n\
                    [package.metadata.lab]\nprofile = 'ci'\ninclude-ignored = true";
    let fixture = Fixture::library(WRAPPING).with("Cargo.toml", package("demo", profiles));
    let report = fixture.json("mutants --release --target host-tuple");
    assert_eq!(pool(&report), ["even", "wraps"]);
    assert_eq!(mutant(&report, 3, "+", "-")["status"], "killed");
    // 2 - 4 wraps to an even number, where a build with overflow checks would panic.
    assert_eq!(mutant(&report, 7, "+", "-")["status"], "survived");
    let has_function = |name| {
        list(&report["mutants"])
            .iter()
            .any(|one| one["function"] == name)
    };
    assert!(has_function("unchecked") && !has_function("checked"));
    fixture.verify_all("--function near --operators pit");
}

#[test]
fn an_optimised_test_still_leaves_variables_and_its_folder_to_the_next() {
    let test = |change: &str, check: &str| {
        format!(
            "#[test] fn first() {{ if demo::{change} }}\n#[test] fn second() {{ assert!({check}); }}"
        )
    };
    let variable = test(
        r#"sets() { std::env::set_var("SET", "1") }"#,
        r#"std::env::var("SET").is_err()"#,
    );
    let folder = test(
        r#"moves() { std::env::set_current_dir("src").unwrap() }"#,
        r#"std::path::Path::new("src").exists()"#,
    );
    let fixture =
        Fixture::library("pub fn sets() -> bool { false }\npub fn moves() -> bool { false }")
            .with("tests/variable.rs", variable)
            .with("tests/folder.rs", folder);
    let report = fixture.json("mutants --release --operators cargo-mutants");
    for line in [1, 2] {
        assert_eq!(mutant(&report, line, "false", "true")["status"], "killed");
    }
}
