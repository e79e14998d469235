//! Intervals, verdicts, faults and sweeps.

use std::fs::File;

use polars::prelude::{ParquetWriter, df};
use serde_json::{Value, json};

use crate::fixture::{Fixture, SAMPLED, list};

/// Three subjects on which PSC is the score itself, and LC only follows the size.
fn with_known_answer() -> Fixture {
    let rows = || 0..900_u32;
    let score = |row: u32| f64::from(row % 3 * 1000 + row * 37 % 997);
    let mut frame = df!(
        "subject" => Vec::from_iter(rows().map(|row| ["a", "b", "c"][row as usize / 300])),
        "size" => Vec::from_iter(rows().map(|row| row % 3 + 1)),
        "lc" => Vec::from_iter(rows().map(|row| f64::from(row % 3 * 1000 + row * row % 101))),
        "psc" => Vec::from_iter(rows().map(score)),
        "decision" => Vec::from_iter(rows().map(|row| score(row) * 2.0)),
        "ms_normalized" => Vec::from_iter(rows().map(score)),
        "ms_raw" => Vec::from_iter(rows().map(|row| -score(row))),
    )
    .unwrap();
    let fixture = Fixture::empty();
    let file = File::create(fixture.path("own.parquet")).unwrap();
    ParquetWriter::new(file).finish(&mut frame).unwrap();
    fixture
}

/// The one entry that has these keys and values.
#[track_caller]
fn entry(entries: &Value, wanted: Value) -> &Value {
    let fits = |row: &&Value| {
        wanted
            .as_object()
            .unwrap()
            .iter()
            .all(|(key, value)| row[key] == *value)
    };
    let found: Vec<&Value> = list(entries).iter().filter(fits).collect();
    assert_eq!(found.len(), 1, "{wanted}");
    found[0]
}

fn float(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn verdicts_follow_the_data_whoever_wins() {
    let fixture = with_known_answer();
    let report = fixture.json("correlate own.parquet");
    for part in [&report["subjects"][1], &report["overall"]] {
        for (against, score, verdict) in [
            ("lc", "ms_normalized", "better"),
            ("lc", "ms_raw", "worse"),
            ("decision", "ms_raw", "equivalent"),
        ] {
            let wanted = json!({ "metric": "psc", "against": against, "score": score, "within_size": false });
            assert_eq!(entry(&part["gaps"], wanted)["verdict"], verdict);
        }
        let lc = |scope: &str| {
            entry(
                &part[scope],
                json!({ "metric": "lc", "score": "ms_normalized" }),
            )
            .clone()
        };
        let (pooled, within) = (lc("cells"), lc("within_size"));
        assert!(
            float(&pooled["ci_low"]) < float(&pooled["tau"])
                && float(&pooled["tau"]) < float(&pooled["ci_high"])
        );
        // Two thirds of all pairs differ in size, and those are concordant.
        assert!(
            (float(&pooled["tau"]) - 2.0 / 3.0).abs() < 0.05 && float(&within["tau"]).abs() < 0.1
        );
    }
    let repeat = entry(
        &report["subjects"][0]["repeats"],
        json!({ "metric": "psc-lc", "score": "ms_normalized" }),
    );
    assert_eq!(
        (&repeat["studies"], &repeat["positive"]),
        (&json!(10), &json!(1.0))
    );

    let text = fixture.text("correlate own.parquet --metric decision --within-size --long");
    assert!(text.starts_with("Kendall's τ-b of coverage against mutation score (Table III)"));
    for part in [
        "Against normalized MS, PSC is better than LC on 3 of 3 subjects.",
        "Against non-normalized MS, PSC is worse than LC on 3 of 3 subjects.",
        "τ of decision minus τ of LC, against normalized MS, within size",
    ] {
        assert!(text.contains(part), "{text}");
    }
    fixture.fails(
        "correlate own.parquet --score ms_subsuming",
        2,
        "no column `ms_subsuming`",
    );
    fixture.fails(
        "correlate own.parquet --against psc",
        2,
        "compared with itself",
    );
    fixture.fails(
        "correlate own.parquet --margin 0",
        2,
        "the margin cannot be 0",
    );
}

#[test]
fn a_sweep_gives_the_suites_of_plain_runs_and_measures_only_what_it_must() {
    let experiment = r#"
        subjects = ["."]
        sizes = [1, 3]
        [sweep]
        paf = ["linear:1", "linear:10", "linear:20", "linear:30"]
        depth = [0]
        operators = ["all"]
        kills = ["failures"]
        equivalent = ["none"]
    "#;
    let fixture = Fixture::library(SAMPLED).with("sweep.toml", experiment);
    let report = fixture.json("run sweep.toml");
    let halves = |start: &str| {
        let entries = std::fs::read_dir(fixture.path("results/demo"))
            .unwrap()
            .flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(start))
            .count()
    };
    assert_eq!(
        [halves("states-"), halves("outcomes-"), halves("sweep-")],
        [2, 2, 7]
    );
    for variant in list(&report["sweep"]) {
        let flag = variant["variant"]
            .as_str()
            .unwrap()
            .replace("linear-", "linear:");
        fixture.text(&format!("sample --sizes 1,3 --out plain --{flag}"));
        let file = variant["files"][0].as_str().unwrap();
        assert!(
            fixture
                .suites(file)
                .equals_missing(&fixture.suites("plain/demo.parquet")),
            "{flag}"
        );
    }
    // With one state for full marks, PSC is LC.
    let tau = |metric| {
        float(
            &entry(
                &report["overall"]["cells"],
                json!({ "metric": metric, "score": "ms_normalized" }),
            )["tau"],
        )
    };
    let flat = entry(&report["sweep"], json!({ "variant": "paf=linear-1" }));
    assert_eq!(float(&flat["change"]["mean"]), tau("lc") - tau("psc"));

    fixture.write("../grid.toml", "subjects = [\"project\"]\nsizes = [2]\n[sweep]\ngrid = true\ndepth = [0]\nkills = [\"failures\"]");
    let grid = fixture.json("run ../grid.toml");
    let labels = Vec::from_iter(
        list(&grid["sweep"])
            .iter()
            .map(|variant| variant["variant"].as_str().unwrap()),
    );
    assert_eq!(
        labels,
        ["depth=0", "depth=0+kills=failures", "kills=failures"]
    );
}

#[test]
fn a_detection_curve_counts_the_suites_that_hold_a_killer() {
    let experiment =
        "subjects = [\".\"]\nsizes = [1, 2]\ncount = 50\n[faults]\nsingles = 1\norders = 20";
    let fixture = Fixture::library(SAMPLED).with("faults.toml", experiment);
    let findings = &fixture.json("run faults.toml")["faults"][0];
    let mutants = fixture.json("mutants --matrix --operators pit");
    let hard = list(&mutants["mutants"])
        .iter()
        .filter(|mutant| list(&mutant["killed_by"]).len() == 1);
    assert_eq!(
        (&findings["faults"], &findings["size"]),
        (&json!(hard.count()), &json!(2))
    );

    let mut curves = list(&findings["curves"]).iter();
    let curve = curves
        .find(|curve| curve["metric"] == "psc" && curve["mutant"].is_string())
        .unwrap();
    let killer =
        entry(&mutants["mutants"], json!({ "id": curve["mutant"] }))["killed_by"][0].as_str();
    let suites = fixture.suites("results/demo.parquet");
    assert!(list(&curve["points"]).len() > 2);
    for point in list(&curve["points"]) {
        let above = (50..100)
            .filter(|&row| suites["psc"].f64().unwrap().get(row) >= point["level"].as_f64());
        let tests = above.map(|row| suites["tests"].list().unwrap().get_as_series(row).unwrap());
        let detect: Vec<bool> = tests
            .map(|tests| tests.str().unwrap().iter().any(|test| test == killer))
            .collect();
        assert_eq!(point["suites"], detect.len());
        assert_eq!(
            point["detected"],
            detect.iter().filter(|detects| **detects).count() as f64 / detect.len() as f64
        );
    }
    // Guided by its size, a suite is the whole pool.
    let by_size = entry(&findings["guided"], json!({ "metric": "size" }));
    assert_eq!(
        ["size", "detected", "advantage"].map(|key| float(&by_size[key]["mean"])),
        [7.0, 1.0, 0.0]
    );
}

#[test]
fn an_experiment_that_cannot_be_run_is_refused_before_anything_is_measured() {
    let fixture = Fixture::empty();
    for (text, message) in [
        ("[sweep]\ndepth = [99]", "depth is above the limit"),
        ("[sweep]\ndepht = [1]", "did you mean `depth`?"),
        ("[contrast]\nagainst = \"branch\"", "no criterion `branch`"),
        ("[contrast]\nscore = \"ms\"", "no score `ms`"),
        ("[faults]\nsize = 4", "no suite has the `size`"),
        ("[faults]\nhard = 5.0", "`hard` is a share"),
        ("resamples = 1", "`resamples` is out of range"),
        ("outside = [\"none.csv\"]", "cannot read none.csv"),
    ] {
        fixture.write("bad.toml", format!("subjects = [\"fig1\"]\n{text}"));
        fixture.fails("run bad.toml", 2, message);
    }
    assert!(!fixture.path("results").exists());
}

#[test]
fn a_published_value_is_set_beside_the_repeats_of_its_design() {
    let experiment = "subjects = ['.']\nsizes = [1, 3]\ncount = 200\n[sweep]\nequivalent = ['none']\n[published]\ndemo = [-1, 0.75, 1, 1]";
    let fixture = Fixture::library(SAMPLED).with("again.toml", experiment);
    let report = fixture.json("run again.toml");
    for study in [&report, &report["sweep"][0]] {
        assert_eq!(list(&study["published"]).len(), 4);
        for cell in list(&study["published"]) {
            let mut repeats = list(&study["subjects"][0]["repeats"]).iter();
            let repeat = repeats
                .find(|other| other["metric"] == cell["metric"] && other["score"] == cell["score"])
                .unwrap();
            let [low, high, published] = [&repeat["low"], &repeat["high"], &cell["published"]]
                .map(|value| value.as_f64().unwrap());
            assert_eq!(cell["is_inside"], low <= published && published <= high);
        }
    }
    let text = fixture.text("run again.toml");
    assert!(
        text.contains("-1.00 OUTSIDE") && text.contains("0.75 inside"),
        "{text}"
    );
    fixture.write("again.toml", experiment.replace("demo", "other"));
    fixture.fails("run again.toml", 2, "[published] names `other`");
}
