//! `sample`, `correlate` and `run`.

use std::fs::File;

use polars::prelude::{ParquetWriter, df};
use serde_json::{Value, json};

use crate::fixture::{Fixture, SAMPLED, list};

#[test]
fn suites_depend_on_the_seed_and_on_nothing_else() {
    let (one, other) = (Fixture::library(SAMPLED), Fixture::library(SAMPLED));
    one.text("sample --sizes 1,2 --count 5 --jobs 1");
    other.text("sample fig1 . --sizes 1,2 --count 5 --jobs 3");
    assert!(one.read("results/demo.parquet") == other.read("results/demo.parquet"));
    one.text("sample --sizes 1,2 --count 5 --seed 7 --out seven");
    assert_ne!(
        one.suites("results/demo.parquet"),
        one.suites("seven/demo.parquet")
    );
}

#[test]
fn a_file_of_several_row_groups_is_whole_and_the_same_on_any_number_of_threads() {
    let fixture = Fixture::library(SAMPLED);
    let sample = |options: &str| fixture.text(&format!("sample --criteria lc {options}"));
    sample("--sizes 1,2 --count 35000 --jobs 1 --out one");
    sample("--sizes 1,2 --count 35000 --jobs 3 --out three");
    sample("--sizes 2 --count 5 --out few");
    assert!(fixture.read("one/demo.parquet") == fixture.read("three/demo.parquet"));
    let [many, few] =
        ["one", "few"].map(|folder| fixture.suites(&format!("{folder}/demo.parquet")));
    assert!(
        many["suite"]
            .i64()
            .unwrap()
            .iter()
            .eq((0..70_000).map(Some))
    );
    let [many, few] = [many.slice(35_000, 5), few].map(|suites| suites.drop("suite").unwrap());
    assert!(many.equals_missing(&few), "{many}");
}

#[test]
fn a_suite_run_for_real_gets_the_scores_that_the_sampler_computed() {
    let fixture = Fixture::library(SAMPLED);
    fixture.text("sample --sizes 1,2,4 --count 1 --equivalent none");
    let frame = fixture.suites("results/demo.parquet");
    for row in 0..3 {
        let tests = frame["tests"].list().unwrap().get_as_series(row).unwrap();
        let names = tests.str().unwrap().iter().flatten();
        let filters: String = names.map(|name| format!(" --test {name}")).collect();
        let score = |column: &str| json!(frame[column].f64().unwrap().get(row));
        let coverage = fixture.json(&format!(
            "coverage --criteria all --together --exact{filters}"
        ));
        let mutants = fixture.json(&format!(
            "mutants --operators pit --together --exact{filters}"
        ));
        assert_eq!(coverage["tests"], json!(["demo"]));
        // The others count tests or depend on the pool, and these ran as one and alone.
        let unions = coverage["counts"].as_object().unwrap().keys();
        let others = ["size", "psc_tests", "saturation", "kill_chance"];
        for name in unions.filter(|name| !others.iter().any(|other| name.starts_with(other))) {
            assert_eq!(coverage[name], score(name), "{name}");
        }
        assert_eq!(mutants["score"], score("ms_raw"));
    }
}

#[test]
fn an_experiment_is_sample_and_then_correlate() {
    let experiment = "subjects = [\"..\"]\nsizes = [1, 3]\ncount = 6\nseed = 5\npaf = \"linear:4\"";
    let fixture = Fixture::library(SAMPLED).with("experiments/small.toml", experiment);
    let run = fixture.json("run small --out one");
    fixture.text("sample --sizes 1,3 --count 6 --seed 5 --paf linear:4 --out two");
    assert_eq!(
        run["subjects"],
        fixture.json("correlate two/demo.parquet")["subjects"]
    );
    assert_eq!(run["subjects"][0]["suites"], 12);
    let cells = list(&run["subjects"][0]["cells"]).iter();
    let names: Vec<Value> = cells
        .take(4)
        .map(|cell| json!([cell["metric"], cell["score"]]))
        .collect();
    let expected = json!([
        ["lc", "ms_normalized"],
        ["lc", "ms_raw"],
        ["psc", "ms_normalized"],
        ["psc", "ms_raw"],
    ]);
    assert_eq!(json!(names), expected);
}

#[test]
fn nulls_drop_out_in_pairs_and_a_constant_column_is_undefined() {
    let fixture = Fixture::empty();
    let mut frame = df!(
        "subject" => ["s"; 4],
        "lc" => [0.1, 0.2, 0.3, 0.4],
        "psc" => [0.5; 4],
        "ms_normalized" => [None, Some(0.9), Some(0.8), Some(0.7)],
        "ms_raw" => [0.1, 0.3, 0.2, 0.4],
    )
    .unwrap();
    let file = File::create(fixture.path("own.parquet")).unwrap();
    ParquetWriter::new(file).finish(&mut frame).unwrap();
    let report = fixture.json("correlate own.parquet");
    let cells = list(&report["subjects"][0]["cells"]);
    assert_eq!(
        (&cells[0]["tau"], &cells[0]["suites"]),
        (&json!(-1.0), &json!(3))
    );
    // Five concordant pairs and one discordant.
    assert!((cells[1]["tau"].as_f64().unwrap() - 4.0 / 6.0).abs() < 1e-12);
    assert!(cells[2]["tau"].is_null() && cells[2]["p"].is_null());
    let text = fixture.text("correlate own.parquet");
    assert!(
        text.contains("undefined") && text.contains("1 suite left out"),
        "{text}"
    );
}

#[test]
fn files_of_one_subject_are_pooled_only_if_they_hold_other_draws_scored_alike() {
    let fixture = Fixture::library(SAMPLED);
    for (name, options) in [
        ("a", ""),
        ("seed", "--seed 1"),
        ("paf", "--paf linear:3"),
        ("more", "--count 11"),
    ] {
        fixture.text(&format!("sample --sizes 2 {options}"));
        fixture.write(
            &format!("{name}.parquet"),
            fixture.read("results/demo.parquet"),
        );
    }
    assert_eq!(
        fixture.json("correlate a.parquet seed.parquet")["subjects"][0]["suites"],
        20
    );
    fixture.fails(
        "correlate a.parquet seed.parquet",
        0,
        "pooling the suites of 2 files",
    );
    fixture.fails("correlate a.parquet a.parquet", 2, "the same suites");
    fixture.fails("correlate a.parquet more.parquet", 2, "the same suites");
    fixture.fails(
        "correlate seed.parquet paf.parquet",
        2,
        "different settings",
    );
}
