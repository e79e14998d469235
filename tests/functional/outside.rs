//! Metrics that a user supplies.

use serde_json::Value;

use crate::fixture::{Fixture, SAMPLED, counts, list};

const GOALS: &str =
    "\u{feff}Test;Goal\r\ndemo::zero;a\r\nsix;a\r\nsix;\"b;c\"\r\nlow;\r\n;never\r\n";
const NUMBERS: &str =
    "test,cost\nnegative,0.1\nzero,0.2\ntwo,0.3\nsix,0\nmany,4\nhigh,1e-2\nlow,2\n";

fn with_tables() -> Fixture {
    Fixture::library(SAMPLED)
        .with("rules.csv", GOALS)
        .with("numbers.csv", NUMBERS)
}

fn tau(report: &Value, metric: &str) -> Value {
    let mut cells = list(&report["subjects"][0]["cells"]).iter();
    cells
        .find(|cell| cell["metric"] == metric && cell["score"] == "ms_raw")
        .unwrap()["tau"]
        .clone()
}

#[test]
fn goals_and_numbers_of_tests_become_columns() {
    let fixture = with_tables();
    fixture.text("sample --sizes 1,3 --outside rules.csv --outside numbers.csv");
    let suites = fixture.suites("results/demo.parquet");
    for row in 0..suites.height() {
        let tests = suites["tests"].list().unwrap().get_as_series(row).unwrap();
        let has = |name: &str| {
            tests
                .str()
                .unwrap()
                .iter()
                .any(|test| test == Some(&format!("demo::{name}")))
        };
        let goals = f64::from(has("zero") || has("six")) + f64::from(has("six"));
        let cents = [
            ("negative", 10),
            ("zero", 20),
            ("two", 30),
            ("many", 400),
            ("high", 1),
            ("low", 200),
        ];
        let cents: u32 = cents
            .iter()
            .filter(|cost| has(cost.0))
            .map(|cost| cost.1)
            .sum();
        let found = ["rules", "cost"].map(|column| suites[column].f64().unwrap().get(row));
        assert_eq!(found, [Some(goals / 3.0), Some(f64::from(cents) / 100.0)]);
    }
    let report = fixture.json("correlate results/demo.parquet --metric rules --against cost");
    assert!(tau(&report, "rules").is_f64() && tau(&report, "cost").is_f64());
    assert_eq!(
        counts(&fixture.json("coverage --outside rules.csv"), "rules"),
        (2, 3)
    );
    let kept = fixture.json("minimize --outside rules.csv --criterion rules");
    assert_eq!(list(&kept["tests"]), &["demo::six"]);
}

#[test]
fn a_number_for_each_suite_is_correlated_like_ours() {
    let fixture = Fixture::library(SAMPLED);
    fixture.text("sample --sizes 1,3");
    let suites = fixture.suites("results/demo.parquet");
    let values = suites["psc"].f64().unwrap().iter().flatten().enumerate();
    let rows: Vec<String> = values
        .map(|(suite, it)| format!("{suite}\tdemo\t{}", -it))
        .collect();
    let table = format!(
        "suite\tsubject\tvalue\n{}",
        Vec::from_iter(rows.into_iter().rev()).join("\n")
    );
    fixture.write("mirror.tsv", &table);
    let report = fixture.json("correlate results/demo.parquet --outside mirror.tsv");
    assert_eq!(
        tau(&report, "mirror"),
        -tau(&report, "psc").as_f64().unwrap()
    );
    // A copy of PSC for one size is PSC there, though its τ over those suites is another.
    let part = suites["psc"]
        .f64()
        .unwrap()
        .iter()
        .flatten()
        .enumerate()
        .skip(10);
    let rows: String = part.map(|(suite, it)| format!("{suite},{it}\n")).collect();
    fixture.write("copy.csv", format!("suite,value\n{rows}"));
    let report = fixture.json("correlate results/demo.parquet --outside copy.csv --metric copy");
    let mut gaps = list(&report["subjects"][0]["gaps"]).iter();
    let gap = gaps
        .find(|gap| gap["against"] == "psc" && gap["score"] == "ms_raw")
        .unwrap();
    assert!(tau(&report, "copy") != tau(&report, "psc") && gap["gap"] == 0.0);
    fixture.write("mirror.tsv", table + "\n20\tdemo\t1");
    fixture.fails(
        "correlate results/demo.parquet --outside mirror.tsv",
        2,
        "line 22: the suite `20`",
    );
    fixture.fails(
        "sample --outside mirror.tsv",
        2,
        "give it to `lab correlate`",
    );
}

#[test]
fn a_faulty_table_is_refused_with_its_cause_before_any_suite_is_written() {
    let fixture = Fixture::library(SAMPLED);
    let table = "../own.csv";
    for (text, message) in [
        (
            "test,goal\nsix,a\nsxi,b",
            "line 3: demo has no selected test `sxi` (did you mean `six`?)",
        ),
        ("test,value\nsix,much", "line 2: `much` is no number"),
        ("test,value\nsix,-1", "line 2: -1 is negative"),
        (
            "test,value\nsix,1\ndemo::six,2",
            "line 3: `demo::six` has a row already",
        ),
        ("test,value\nsix,1e-30\nlow,1", "do not fit 15 digits"),
        ("test,psc\nsix,1", "cannot have the name `psc`"),
        ("test,mutants\nsix,1", "cannot have the name `mutants`"),
        (
            "subject,test,goal\ndemi,six,1",
            "there is no subject `demi`",
        ),
        (
            "subject,test,goal\ndemo,six,1\n,,2",
            "line 3: it has no subject",
        ),
        (
            "test,goal\nsix,\"a\nlow,b",
            "a cell on line 2 goes on below it",
        ),
        ("name,goal\nsix,1", "its headings do not fit"),
        ("test,goal\nsix", "one cell for each heading"),
        ("test,goal\n", "it has no row"),
    ] {
        fixture.write(table, text);
        fixture.fails(&format!("sample --sizes 2 --outside {table}"), 2, message);
    }
    assert!(!fixture.path("results/demo.parquet").exists());
    fixture.write(table, "test,value\nsix,1\nlow,");
    fixture.fails(
        &format!("coverage --outside {table}"),
        0,
        "no number for 6 tests",
    );
    fixture.fails(
        &format!("sample . fig1 --outside {table}"),
        2,
        "add a column `subject`",
    );
}
