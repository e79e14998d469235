//! Mutants and tests that do not end well.

use serde_json::json;

use crate::fixture::{Fixture, mutant, omitted};

#[test]
fn every_pair_gets_an_outcome_of_its_own() {
    let report = Fixture::library(
        "pub fn spin(n: u8) { while n > 5 {} }
         pub fn leave(n: u8) { if n > 5 { std::process::exit(0) } }
         pub fn abort(n: u8) { if n > 5 { std::process::abort() } }
         pub fn grow(n: u8) { if n > 5 { std::hint::black_box(vec![7_u8; usize::from(n) << 30]); } }
         pub fn block(n: u8) { if n > FIVE { assert!(n == 5 && { std::thread::park(); true }) } }
         pub fn recurse(n: u8) { if n > 5 { recurse(n) } }
         #[cfg(test)] fn all(n: u8) { [spin, leave, abort, grow, block, recurse].iter().for_each(|it| it(n)) }
         const FIVE: u8 = 5;
         #[test] fn at() { all(5) }
         #[test] fn below() { all(4) }",
    )
    .json("mutants --matrix --operators pit");
    for (line, outcome) in (1..).zip([
        "timeout", "crashed", "crashed", "memory", "timeout", "timeout",
    ]) {
        let mutant = mutant(&report, line, ">", ">=");
        assert_eq!(mutant["outcomes"]["demo::at"], outcome, "line {line}");
        assert_eq!(mutant["outcomes"]["demo::below"], "passed", "line {line}");
        assert_eq!(
            (&mutant["status"], &mutant["killed_by"]),
            (&json!("timeout"), &json!(["demo::at"]))
        );
    }
}

#[test]
fn tests_that_fail_flake_or_are_ignored_leave_the_pool_by_name() {
    let fixture = Fixture::library(
        "pub fn one() -> u8 { 1 }
         #[test] fn passes() { one(); }
         #[test] fn fails() { assert_eq!(one(), 2); }
         #[test] #[ignore] fn ignored() {}
         #[test] fn flakes() {
             if std::fs::remove_file(\"mark\").is_err() {
                 std::fs::write(\"mark\", \"\").unwrap();
             } else {
                 panic!();
             }
         }",
    );
    for command in ["coverage", "mutants"] {
        let report = fixture.json(command);
        assert_eq!(report["tests"], json!(["demo::passes"]));
        let expected = [
            ("demo::fails", "it fails on the unchanged code"),
            ("demo::flakes", "it is flaky"),
            ("demo::ignored", "it is ignored"),
        ];
        assert_eq!(omitted(&report, "test"), expected);
    }
    assert!(!fixture.path("mark").exists() && !fixture.path("Cargo.lock").exists());
}
