//! When a stored measurement is reused.

mod rescoring;

use crate::fixture::{Fixture, SAMPLED};

#[test]
fn each_half_is_reused_while_its_own_inputs_are_unchanged() {
    let fixture = Fixture::library(SAMPLED);
    let reused = |options: &str| {
        let report = fixture.json(&format!("sample --sizes 2 {options}"));
        ["states", "outcomes"].map(|half| report["subjects"][0][half]["reused"] == true)
    };
    assert_eq!(reused(""), [false, false]);
    let fresh = fixture.read("results/demo.parquet");
    assert_eq!(reused(""), [true, true]);
    assert!(fixture.read("results/demo.parquet") == fresh);
    assert_eq!(
        reused("--paf table:0.5,1 --seed 3 --kills failures"),
        [true, true]
    );
    assert_eq!(reused("--depth 1"), [false, true]);
    assert_eq!(reused("--paf linear:30"), [false, true]);
    assert_eq!(reused("--operators all"), [true, false]);
    assert_eq!(reused("--skip low"), [false, false]);
    fixture.write("src/lib.rs", SAMPLED.replace("n + 1", "1 + n"));
    assert_eq!(reused(""), [false, false]);
}

#[test]
fn a_damaged_measurement_is_named_and_not_used() {
    let fixture = Fixture::library(SAMPLED);
    let report = fixture.json("measure");
    let folder = report["subjects"][0]["outcomes"]["folder"]
        .as_str()
        .unwrap();
    let file = format!("{folder}/outcomes.parquet");
    fixture.write(&file, &fixture.read(&file)[..100]);
    fixture.fails(
        "sample --sizes 2",
        2,
        &format!("delete {folder} to measure it again"),
    );
}
