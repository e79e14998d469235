//! `lab mutants --output` writes the folder that scripts for cargo-mutants read.

use serde_json::{Value, json};

use crate::fixture::{Fixture, list, package, succeed};

const HALVES: &str = "\
pub fn half(n: u32) -> u32 {
    n / 2
}
#[test] fn halves() { assert_eq!(half(2), 1); }
";

/// The names and verdicts are those that cargo-mutants 27.1.0 gives for this project.
#[test]
fn the_lists_and_the_json_name_mutants_from_the_root_of_the_workspace() {
    let fixture = Fixture::empty()
        .with("Cargo.toml", "[workspace]\nmembers = [\"part\"]")
        .with("part/Cargo.toml", package("halves", ""))
        .with("part/src/lib.rs", HALVES);
    let mut command = fixture.command("mutants --operators cargo-mutants -o ..");
    succeed(command.current_dir(fixture.path("part")));
    let read =
        |path: &str| String::from_utf8(fixture.read(&format!("mutants.out/{path}"))).unwrap();
    assert_eq!(
        read("missed.txt"),
        "part/src/lib.rs:2:5: replace half -> u32 with 1\n"
    );
    assert_eq!(read("caught.txt").lines().count(), 3);
    assert_eq!(read("timeout.txt") + &read("unviable.txt"), "");

    let outcomes: Value = serde_json::from_str(&read("outcomes.json")).unwrap();
    assert_eq!(
        [
            &outcomes["total_mutants"],
            &outcomes["caught"],
            &outcomes["missed"]
        ],
        [4, 3, 1]
    );
    assert_eq!(outcomes["outcomes"][0]["scenario"], "Baseline");
    let last = list(&outcomes["outcomes"]).last().unwrap();
    let span = |start: [u8; 2], end: [u8; 2]| json!({ "start": { "line": start[0], "column": start[1] }, "end": { "line": end[0], "column": end[1] } });
    let expected = json!({
        "name": "part/src/lib.rs:2:7: replace / with % in half",
        "package": "halves",
        "file": "part/src/lib.rs",
        "function": { "function_name": "half", "return_type": "-> u32", "span": span([1, 1], [3, 2]) },
        "span": span([2, 7], [2, 8]),
        "replacement": "%",
        "genre": "BinaryOperator",
    });
    assert_eq!(last["scenario"]["Mutant"], expected);
    assert!(read(last["diff_path"].as_str().unwrap()).contains("\n-    n / 2\n+    n % 2\n"));
    assert!(read(last["log_path"].as_str().unwrap()).contains("halves ... failed"));
}
