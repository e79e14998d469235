//! `lab verify`.

use lab_model::{KillMatrix, Outcome, Viability};
use lab_store::{Provenance, Store};
use serde_json::{Value, json};

use crate::fixture::{Fixture, list};

const SOURCE: &str = "pub fn greet(name: String, n: u8) -> (String, bool) { (name + \"!\", n < 2) }
#[test] fn low() { assert!(greet(String::new(), 1).1); }
#[test] fn at() { assert!(!greet(String::new(), 2).1); }";

#[test]
fn a_planted_fault_is_caught() {
    let fixture = Fixture::library(SOURCE);
    let subject = fixture.json("measure")["subjects"][0].take();
    let report = fixture.verify_all("");
    assert_eq!(report["measurement"], subject["outcomes"]["folder"]);
    let counts = [
        "mutants_checked",
        "cells_checked",
        "unviable_checked",
        "tests_checked",
    ];
    assert_eq!(counts.map(|it| &report[it]), [4, 8, 1, 2]);

    let provenance = Provenance {
        subject: "demo".into(),
        subject_digest: subject["subject_digest"].as_str().unwrap().into(),
        toolchain: String::new(),
        settings: json!({ "operators": "pit", "effort": "matrix" }),
    };
    let mut matrix: KillMatrix = Store::at(&fixture.path("results"))
        .load(&provenance)
        .unwrap()
        .unwrap();
    let position = |to: &str| {
        matrix
            .mutants
            .iter()
            .position(|it| it.replacement == to)
            .unwrap()
    };
    let (boundary, constant) = (position("<="), position("3"));
    let cell = matrix
        .cells
        .iter_mut()
        .find(|it| it.mutant.0 as usize == boundary);
    cell.unwrap().outcome = Outcome::Passed;
    matrix.mutants[constant].viability = Viability::Unviable;
    Store::open(&fixture.path("planted"))
        .unwrap()
        .save(&provenance, &matrix)
        .unwrap();

    let output = fixture.run("verify --all --out planted --format json");
    assert_eq!(output.status.code(), Some(1));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let brief = |it: &Value| {
        json!([
            it["mutant"]["replacement"],
            it["test"],
            it["measured"],
            it["plain"]
        ])
    };
    let expected = json!([
        ["<=", "demo::at", "passed", "failed"],
        ["3", null, "unviable", "viable"]
    ]);
    assert_eq!(
        Value::from_iter(list(&report["differences"]).iter().map(brief)),
        expected
    );
}

#[test]
fn a_test_that_instrumentation_changes_is_a_difference() {
    let fixture = Fixture::library(
        "pub fn f() -> u32 { column!() + 0 }\n#[test] fn a() { assert_eq!(f(), 21); }\n#[test] fn b() {}",
    );
    fixture.fails("verify --count 1", 1, "the measurement is wrong in 1 place");
}

#[test]
fn a_pair_that_a_budget_stopped_is_listed_and_is_no_difference() {
    let fixture = Fixture::library(
        "pub fn spin(n: u8) { if n > 5 { for _ in 0..3_000_000 {} } }\n#[test] fn at() { spin(5) }",
    );
    let report = fixture.json("verify --all --operators pit");
    assert_eq!(
        report["excused"][0]["reason"],
        "a budget stopped the measured run"
    );
    assert_eq!(report["differences"], json!([]));
}

/// On the only mutant the test passes once in `period` runs, starting with the measured one.
#[track_caller]
fn check_rare_pass(period: u32, otherwise: &str, plain: &str) {
    let fixture = Fixture::library("");
    let counter = fixture.path("../runs");
    let source = format!(
        "pub fn raise(flag: &mut bool) {{ *flag = true; }}
         #[test] fn racy() {{
             let mut flag = false;
             raise(&mut flag);
             if flag {{ return; }}
             let runs = std::fs::read({counter:?}).map_or(0, |it| it.len());
             std::fs::write({counter:?}, vec![0; runs + 1]).unwrap();
             if runs % {period} != 0 {{ {otherwise} }}
         }}"
    );
    fixture.write("src/lib.rs", source);
    let report = fixture.json("verify --all --operators cargo-mutants");
    let brief = |it: &Value| json!([it["measured"], it["plain"], it["reason"]]);
    assert_eq!(
        Value::from_iter(list(&report["excused"]).iter().map(brief)),
        json!([["passed", plain, "the test is flaky"]])
    );
}

#[test]
fn a_test_that_mostly_fails_on_a_mutant_is_flaky() {
    check_rare_pass(40, "panic!()", "failed");
}

#[test]
fn a_test_that_mostly_hangs_on_a_mutant_is_flaky() {
    check_rare_pass(8, "loop { std::thread::park() }", "timeout");
}
