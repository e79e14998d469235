//! `lab measure --shard` and `lab merge`.

use crate::fixture::{Fixture, SAMPLED, number, succeed};

const SAMPLE: &str = "sample --sizes 1,2,4 --count 20";

#[test]
fn merged_shards_give_the_suites_of_a_plain_run() {
    let plain = Fixture::library(SAMPLED);
    let whole = plain.json(SAMPLE)["subjects"][0].clone();
    let merger = Fixture::library(SAMPLED);
    for index in 0..3 {
        // Each in a checkout and a cache of its own, as on three machines.
        let worker = Fixture::library(SAMPLED);
        let out = merger.path(&format!("../{index}"));
        let part = worker.json(&format!(
            "measure --shard {index}/3 --out {}",
            out.display()
        ));
        let share = number(&part["subjects"][0]["pairs"]) as f64 / number(&whole["pairs"]) as f64;
        assert!((0.25..0.42).contains(&share), "{share}");
    }
    assert_eq!(
        merger.json("merge ../2 ../0 ../1")["subjects"][0]["pairs"],
        whole["pairs"]
    );
    let sampled = &merger.json(SAMPLE)["subjects"][0];
    assert_eq!(
        [&sampled["states"]["reused"], &sampled["outcomes"]["reused"]],
        [true; 2]
    );
    assert_eq!(sampled["omissions"], whole["omissions"]);
    assert_eq!(
        merger.read("results/demo.parquet"),
        plain.read("results/demo.parquet")
    );
}

#[test]
fn a_missing_repeated_or_mismatched_shard_is_named() {
    let fixture = Fixture::library(SAMPLED);
    for (folder, options) in [
        ("a", "0/3"),
        ("b", "1/3"),
        ("c", "2/3"),
        ("half", "1/2"),
        ("all", "2/3 --operators all"),
        ("deep", "2/3 --depth 1"),
    ] {
        fixture.text(&format!("measure --out ../{folder} --shard {options}"));
    }
    fixture.write("src/lib.rs", SAMPLED.replace("n + 1", "1 + n"));
    fixture.text("measure --out ../edited --shard 2/3");
    for (folders, message) in [
        ("../a ../c", "demo: shard 1/3 is missing"),
        ("../b", "shards 0/3, 2/3 are missing"),
        (
            "../a ../b ../c ../b",
            "shard 1/3 is repeated, in ../b and in ../b",
        ),
        (
            "../half ../a ../c",
            "shard 1/2 in ../half does not match shard 0/3 in ../a: it has another number",
        ),
        (
            "../a ../b ../all",
            "2/3 in ../all does not match shard 0/3 in ../a: it has another set of operators",
        ),
        ("../a ../b ../deep", "another depth"),
        (
            "../edited ../a ../b",
            "2/3 in ../edited does not match shard 0/3 in ../a: it has another version of the code",
        ),
        ("../a ../b ../c ../typo", "../typo holds no shard"),
    ] {
        fixture.fails(&format!("merge {folders}"), 2, message);
    }
    let halves = std::fs::read_dir(fixture.path("../a/demo"))
        .unwrap()
        .flatten();
    let states = halves.filter(|entry| entry.file_name().to_string_lossy().starts_with("states"));
    states.for_each(|entry| std::fs::remove_dir_all(entry.path()).unwrap());
    fixture.fails(
        "merge ../a ../b ../c",
        2,
        "the states of shard 0/3 are missing from ../a",
    );
    assert!(!fixture.path("results").exists());
    for shard in ["3/3", "0/0", "1", "a/b", "0/10001"] {
        fixture.fails(&format!("measure --shard {shard}"), 2, "such as 0/4");
    }
}

#[test]
fn a_shard_never_passes_for_the_whole() {
    let fixture = Fixture::library(SAMPLED);
    let part = fixture.json("measure --shard 0/2")["subjects"][0].clone();
    let whole = &fixture.json("measure")["subjects"][0];
    assert_eq!(whole["outcomes"]["reused"], false);
    assert!(number(&whole["pairs"]) > number(&part["pairs"]));
}

#[test]
fn shards_of_format_version_one_still_merge() {
    let stored = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/shards-v1");
    let fixture = Fixture::empty();
    let merged = succeed(fixture.command("merge --format json").arg(stored));
    let merged: serde_json::Value = serde_json::from_str(&merged).unwrap();
    let subject = &merged["subjects"][0];
    // The paper's example has two tests and eight lines.
    assert_eq!([&subject["tests"], &subject["lines"]], [2, 8]);
    assert_eq!(subject["detected"], subject["mutants"]["viable"]);
}
