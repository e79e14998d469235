//! The paper's own example.

use serde_json::json;

use crate::fixture::{Fixture, list, mutant, number};

#[test]
fn the_bundled_subject_gives_table_one() {
    let fixture = Fixture::empty();
    for (test, sizes, psc) in [
        ("first_suite", [1, 1, 1, 1, 1, 1, 1, 1], 0.5),
        ("second_suite", [1, 3, 3, 3, 3, 2, 3, 1], 0.875),
    ] {
        let report = fixture.json(&format!("coverage fig1 --test {test} --paf table:0.5,1"));
        let states: Vec<_> = list(&report["lines"])
            .iter()
            .map(|line| number(&line["states"]))
            .collect();
        assert_eq!(states, sizes);
        assert_eq!((&report["lc"], &report["psc"]), (&json!(1.0), &json!(psc)));
    }
}

#[test]
fn only_the_second_suite_kills_the_papers_mutant() {
    let report = Fixture::empty().json("mutants fig1 --operators pit --matrix");
    let mutant = mutant(&report, 9, "1", "0");
    assert_eq!(mutant["killed_by"], json!(["fig1::tests::second_suite"]));
    assert_eq!(mutant["outcomes"]["fig1::tests::first_suite"], "passed");
    assert_eq!(mutant["column"], 38);
}
