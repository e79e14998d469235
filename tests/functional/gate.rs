//! `--fail-under` passes only on a score that can be believed.

use crate::fixture::{Fixture, list};

const ONE_FAILS: &str = r#"
pub fn yes() -> bool { true }
#[test] fn passes() { assert!(yes()); }
#[test] fn fails() { panic!("100% broken in process {}", std::process::id()); }
"#;

#[test]
fn a_test_that_fails_on_the_unchanged_code_fails_the_gate_with_its_message() {
    let fixture = Fixture::library(ONE_FAILS);
    for command in ["mutants", "coverage"] {
        fixture.fails(command, 0, "| 100% broken");
        fixture.fails(
            &format!("{command} --fail-under 100"),
            1,
            "1 test cannot pass",
        );
        fixture.text(&format!("{command} --fail-under 100 --skip fails"));
    }
}

#[test]
fn json_lists_a_failed_test_once_with_its_message() {
    let report = Fixture::library(ONE_FAILS).json("coverage --criteria all");
    let omissions = list(&report["omissions"]).iter();
    let tests: Vec<_> = omissions
        .filter(|omission| omission["kind"] == "test")
        .collect();
    assert_eq!(tests.len(), 1, "{tests:?}");
    assert!(
        tests[0]["message"]
            .as_str()
            .unwrap()
            .contains("100% broken")
    );
}

#[test]
fn github_gets_an_annotation_and_a_summary_of_a_failed_test() {
    let fixture = Fixture::library(ONE_FAILS);
    let mut command = fixture.command("mutants --format github");
    command.env("GITHUB_STEP_SUMMARY", fixture.path("../summary.md"));
    let stdout = crate::fixture::succeed(&mut command);
    let annotation = stdout
        .lines()
        .find(|line| line.starts_with("::error "))
        .unwrap();
    assert!(
        annotation.contains("demo::fails") && annotation.contains("100%25 broken"),
        "{stdout}"
    );
    let summary = String::from_utf8(fixture.read("../summary.md")).unwrap();
    assert!(summary.contains("100% broken"), "{summary}");
}

#[test]
fn the_gate_fails_if_every_mutant_is_unmeasured() {
    let fixture = Fixture::library(
        "const fn two() -> u8 { 2 }
         pub const TWO: u8 = two();
         #[test] fn test() { assert_eq!(TWO, 2); }",
    );
    let command = "mutants --no-rebuild --operators pit";
    assert!(
        fixture
            .text(command)
            .contains("unmeasured mutants outside the score")
    );
    fixture.fails(&format!("{command} --fail-under 0"), 1, "nothing is scored");
}
