//! `minimize` and `prioritize`.

use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, SAMPLED, list, succeed};

/// Tests in two binaries, with one name in both, and one that only a feature brings.
fn two_binaries() -> Fixture {
    let more = "#[test] fn zero() { demo::clamp(0); }
        #[test] fn low() { assert_eq!(demo::clamp(9), 10); }
        #[cfg(feature = \"extra\")] #[test] fn edge() { assert_eq!(demo::clamp(10), 9); assert_eq!(demo::classify(3), 4); }";
    let manifest = format!("{PACKAGE}[features]\nextra = []\n");
    (Fixture::library(SAMPLED).with("Cargo.toml", manifest)).with("tests/more.rs", more)
}

/// Runs the script that `lab` prints, and gives all that it writes.
fn run_script(fixture: &Fixture, arguments: &str) -> String {
    let script = format!("exec 2>&1\n{}", fixture.text(arguments));
    let mut shell = Command::new("sh");
    shell.args(["-ec", &script]).current_dir(fixture.path(""));
    succeed(
        shell
            .env("CARGO_TARGET_DIR", fixture.path("../target"))
            .env("CARGO_TERM_COLOR", "never"),
    )
}

/// The tests that cargo ran, in order, by their names in our reports.
fn ran_by_cargo(output: &str) -> Vec<Value> {
    let (mut binary, mut ran) = ("", Vec::new());
    for line in output.lines().map(str::trim) {
        if line.starts_with("Running") {
            binary = if line.contains("tests/more.rs") {
                "tests/more"
            } else {
                "demo"
            };
        }
        let test = line
            .strip_prefix("test ")
            .and_then(|rest| rest.strip_suffix(" ... ok"));
        ran.extend(test.map(|name| format!("{binary}::{name}").into()));
    }
    ran
}

#[test]
fn the_minimal_selection_runs_just_its_tests_and_keeps_the_score_that_it_says() {
    let fixture = two_binaries();
    for criterion in ["kills", "lc"] {
        let arguments = format!("minimize --features extra --criterion {criterion}");
        let report = fixture.json(&arguments);
        let mut ran = ran_by_cargo(&run_script(&fixture, &arguments));
        ran.sort_by_key(Value::to_string);
        assert_eq!(&ran, list(&report["tests"]));
        assert!(ran.len() < 10 && report["pool"] == 10);
        assert!(report["seconds"].as_f64() < report["pool_seconds"].as_f64());
        let filters: String = ran
            .iter()
            .map(|name| format!(" --test {}", name.as_str().unwrap()))
            .collect();
        let rerun = |command| fixture.json(&format!("{command} --features extra --exact{filters}"));
        assert_eq!(rerun("mutants")["score"], report["score"]);
        match criterion {
            "kills" => assert_eq!(report["score"], report["pool_score"]),
            _ => assert_eq!(rerun("coverage")["lc"], 1.0),
        }
    }
    assert!(!fixture.path("results").exists());
}

#[test]
fn the_commands_of_an_order_run_the_tests_in_that_order() {
    let fixture = two_binaries();
    let report = fixture.json("prioritize --features extra");
    let order = list(&report["tests"]);
    assert_eq!(
        &ran_by_cargo(&run_script(&fixture, "prioritize --features extra")),
        order
    );
    assert!(order.len() == 10 && !order.is_sorted_by_key(Value::to_string));

    let mutants = fixture.json("mutants --matrix --features extra");
    let first = |mutant: &Value| {
        order
            .iter()
            .position(|test| list(&mutant["killed_by"]).contains(test))
    };
    let places: Vec<usize> = list(&mutants["mutants"]).iter().filter_map(first).collect();
    let (sum, faults) = (
        places.iter().map(|place| place + 1).sum::<usize>() as f64,
        places.len() as f64,
    );
    let apfd = report["apfd"].as_f64().unwrap();
    assert!((apfd - (1.0 - sum / (10.0 * faults) + 1.0 / 20.0)).abs() < 1e-12);
    assert!(report["apfd_random"].as_f64().unwrap() < apfd);
}

#[test]
fn doctests_and_harnesses_of_the_crates_own_can_be_selected() {
    let library = "/// ```\n/// assert!(demo::a());\n/// ```\npub fn a() -> bool { true }\npub fn b() -> bool { true }";
    let fixture = Fixture::library(library)
        .with(
            "Cargo.toml",
            format!("{PACKAGE}[[test]]\nname = \"own\"\nharness = false\n"),
        )
        .with(
            "tests/own.rs",
            "fn main() { assert!(demo::b()); println!(\"own harness\"); }",
        );
    let output = run_script(&fixture, "minimize --runner nextest");
    assert!(
        output.contains("- a (line 1) ... ok") && output.contains("own harness"),
        "{output}"
    );
}

#[test]
#[ignore = "it needs cargo-nextest"]
fn nextest_accepts_the_selection() {
    let (fixture, arguments) = (two_binaries(), "minimize --features extra --runner nextest");
    let output = run_script(&fixture, arguments);
    let passed = output
        .lines()
        .filter(|line| line.trim().starts_with("PASS"));
    let name = |line: &str| {
        let binary = if line.contains("demo::more") {
            "tests/more"
        } else {
            "demo"
        };
        Value::from(format!("{binary}::{}", line.rsplit(' ').next().unwrap()))
    };
    let mut ran: Vec<Value> = passed.map(name).collect();
    ran.sort_by_key(Value::to_string);
    assert_eq!(&ran, list(&fixture.json(arguments)["tests"]), "{output}");
}
