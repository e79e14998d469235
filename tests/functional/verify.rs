//! `lab verify`.

use lab_model::{KillMatrix, Outcome, Viability};
use lab_store::{Key, Store};
use serde_json::{Value, json};

use crate::fixture::{Fixture, list};
use crate::witness::Witness;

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
    assert_eq!(counts.map(|key| &report[key]), [4, 8, 1, 2]);

    let key = Key {
        subject: "demo".into(),
        subject_digest: subject["subject_digest"].as_str().unwrap().into(),
        settings: json!({ "operators": "pit", "effort": "matrix" }),
        ..Key::default()
    };
    let mut matrix: KillMatrix = Store::at(&fixture.path("results"))
        .load(&key)
        .unwrap()
        .unwrap();
    let position = |to: &str| {
        matrix
            .mutants
            .iter()
            .position(|mutant| mutant.replacement == to)
            .unwrap()
    };
    let (boundary, constant) = (position("<="), position("3"));
    let cell = matrix
        .cells
        .iter_mut()
        .find(|cell| cell.mutant.0 as usize == boundary);
    cell.unwrap().outcome = Outcome::Passed;
    matrix.mutants[constant].viability = Viability::Unviable;
    Store::open(&fixture.path("planted"))
        .unwrap()
        .save(&key, &matrix)
        .unwrap();

    let output = fixture.run("verify --all --out planted --format json");
    assert_eq!(output.status.code(), Some(1));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let brief = |finding: &Value| {
        json!([
            finding["mutant"]["replacement"],
            finding["test"],
            finding["measured"],
            finding["plain"]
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

/// On the only mutant the test passes once in `period` runs, starting with the measured one.
#[track_caller]
fn check_rare_pass(period: u32, otherwise: &str, plain: &str) {
    let witness = Witness::start();
    let fixture = Fixture::library(&format!(
        "pub fn raise(flag: &mut bool) {{ *flag = true; }}
         #[test] fn racy() {{
             let mut flag = false;
             raise(&mut flag);
             if !flag && tell(\"run\") % {period} != 0 {{ {otherwise} }}
         }}\n{}",
        witness.source()
    ));
    let report = fixture.json("verify --all --operators cargo-mutants");
    let brief = |finding: &Value| json!([finding["measured"], finding["plain"], finding["reason"]]);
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
