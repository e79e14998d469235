//! Results in the formats of other tools, and in CI.

use serde_json::{Value, json};

use crate::fixture::{Fixture, PACKAGE, SAMPLED, list, mutant, number, succeed};
use crate::survivors::WEAK;

/// Markup of every format, and what acts on a terminal.
pub const NASTY: &str = r"=1+1 <b>&amp;</script> *x* _y_ `z` [a](b) | $ % # {} ~ ^ \input{x} --";

fn records(text: &str) -> Vec<Vec<String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    reader.deserialize().map(Result::unwrap).collect()
}

/// One subject, which has that name.
pub fn nasty_table() -> Fixture {
    let rows = (1..9).map(|row| format!("{NASTY},0.{row},0.{},0.{}\n", row * 3 % 10, 9 - row));
    Fixture::empty().with(
        "own.csv",
        format!("subject,lc,psc,ms_raw\n{}", String::from_iter(rows)),
    )
}

#[test]
fn csv_holds_the_numbers_of_the_json_and_is_read_back() {
    let fixture = Fixture::library(SAMPLED);
    fixture.write(
        "../suites.csv",
        fixture.text("sample --sizes 1,3 --format csv"),
    );
    let mut report = fixture.json("correlate results/demo.parquet");
    let provenance = report["subjects"][0]["provenance"].as_object_mut();
    provenance.unwrap().remove("subject_digest");
    assert_eq!(fixture.json("correlate ../suites.csv"), report);
    let rows = records(&fixture.text("correlate results/demo.parquet --format csv"));
    let subject = &report["subjects"][0];
    let cells = [&list(&subject["cells"])[..], list(&subject["within_size"])].concat();
    assert_eq!(rows.len(), cells.len());
    for (row, cell) in rows.iter().zip(cells) {
        assert_eq!(
            json!([row[1], row[2]]),
            json!([cell["metric"], cell["score"]])
        );
        assert_eq!(
            [5, 6, 7, 8].map(|column| row[column].parse().ok()),
            ["tau", "p", "ci_low", "ci_high"].map(|key| cell[key].as_f64())
        );
    }
}

#[test]
fn a_name_stays_text_in_each_format() {
    let fixture = nasty_table();
    let print = |format| fixture.text(&format!("correlate own.csv --format {format}"));
    assert_eq!(records(&print("csv"))[0][0], format!("'{NASTY}"));
    let markdown = r"| =1+1 \<b\>\&amp;\</script\> \*x\* \_y\_ \`z\` [a]\(b) \| \$ % \# {} \~ ^ \\input{x} -- | 8 | -1.00 (p\<0.001) [-1.00, -1.00] |";
    assert!(
        print("markdown").contains(markdown),
        "{}",
        print("markdown")
    );
    let latex = print("latex");
    for part in [
        r"\$ \%",
        r"\textasciitilde{}",
        r"\textbackslash{}input\{x\}",
        "-{}-",
        "$-$1.00",
    ] {
        assert!(latex.contains(part), "{part} in {latex}");
    }
}

#[test]
fn source_and_paths_stay_text_in_each_format() {
    let file = "src/a,b:%\n::error::\x1b[2J.rs";
    let source = "pub fn f(n: u32) -> u32 { let _ = \"\x1b[2J\u{9b}\u{202e}```\"; n + 1 }\n#[test] fn t() { f(1); }";
    let fixture = Fixture::empty()
        .with(
            "Cargo.toml",
            format!("{PACKAGE}[lib]\npath = {}", json!(file)),
        )
        .with(
            file,
            format!("#![allow(text_direction_codepoint_in_literal)]\n{source}"),
        );
    for format in [
        "text",
        "text --brief",
        "text --long",
        "json",
        "markdown",
        "csv",
        "latex",
        "stryker",
        "github",
    ] {
        let output = fixture.run(&format!("mutants --format {format}"));
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            output.status.success() && !text.contains(['\x1b', '\u{9b}', '\u{202e}']),
            "{format}: {text}"
        );
        assert!(
            format == "csv" || !text.contains("\n::error"),
            "{format}: {text}"
        );
    }
    assert!(
        fixture
            .text("mutants --format markdown")
            .contains("\n````text\n")
    );
    let annotations = fixture.text("mutants --format github");
    assert!(
        annotations.starts_with("::warning file=src/a%2Cb%3A%25\u{fffd}%3A%3Aerror"),
        "{annotations}"
    );
    assert!(
        records(&fixture.text("mutants --format csv"))
            .iter()
            .any(|row| row[6..8] == ["'+", "'-"])
    );
    assert_eq!(mutant(&fixture.json("mutants"), 2, "+", "-")["file"], file);
    assert!(
        !fixture
            .text("coverage --long")
            .contains(['\x1b', '\u{9b}', '\u{202e}'])
    );
    assert_eq!(fixture.text("coverage --format lcov").lines().count(), 12);
}

#[test]
fn the_stryker_file_has_each_mutant_at_its_text() {
    let fixture = Fixture::library(&WEAK.replace("    n < 10", "    /* 🦀 */ n < 10"));
    let ours = fixture.json("mutants --matrix");
    let theirs: Value =
        serde_json::from_str(&fixture.text("mutants --matrix --format stryker")).unwrap();
    let file = &theirs["files"]["src/lib.rs"];
    let offset = |position: &Value| {
        let above = file["source"]
            .as_str()
            .unwrap()
            .split_inclusive('\n')
            .take(number(&position["line"]) as usize - 1);
        above.flat_map(str::encode_utf16).count() + number(&position["column"]) as usize - 1
    };
    let units = Vec::from_iter(file["source"].as_str().unwrap().encode_utf16());
    let statuses = json!({ "killed": "Killed", "survived": "Survived", "uncovered": "NoCoverage", "unviable": "CompileError" });
    assert_eq!(list(&file["mutants"]).len(), list(&ours["mutants"]).len());
    for (it, expected) in list(&file["mutants"]).iter().zip(list(&ours["mutants"])) {
        let span = offset(&it["location"]["start"])..offset(&it["location"]["end"]);
        assert_eq!(String::from_utf16_lossy(&units[span]), expected["original"]);
        assert_eq!(it["status"], statuses[expected["status"].as_str().unwrap()]);
        let name = |id: &Value| {
            list(&theirs["testFiles"]["demo"]["tests"])
                .iter()
                .find(|mutant| mutant["id"] == *id)
                .unwrap()["name"]
                .clone()
        };
        assert_eq!(
            Value::from_iter(list(&it["killedBy"]).iter().map(name)),
            expected["killed_by"]
        );
    }
}

#[test]
fn github_gets_annotations_from_the_top_of_the_repository_and_a_summary() {
    let fixture = Fixture::empty()
        .with("part/Cargo.toml", PACKAGE)
        .with("part/src/lib.rs", WEAK)
        .with("../summary.md", "before\n");
    let mut command = fixture.command("mutants part --format github");
    command
        .env("GITHUB_WORKSPACE", fixture.path(""))
        .env("GITHUB_STEP_SUMMARY", fixture.path("../summary.md"));
    let text = succeed(&mut command);
    let start = "::warning file=part/src/lib.rs,line=2,endLine=2,title=2 mutants survived::`10` to `11` in is_small: the value differed";
    assert!(
        text.lines()
            .any(|line| line.starts_with(start) && line.contains("%0AReached by demo::small.")),
        "{text}"
    );
    let report = fixture.json("mutants part");
    let missed = list(&report["mutants"])
        .iter()
        .filter(|mutant| !mutant["why"].is_null());
    let mut lines = Vec::from_iter(missed.map(|mutant| &mutant["line"]));
    lines.dedup();
    assert_eq!(text.matches("::warning ").count(), lines.len());
    let summary = String::from_utf8(fixture.read("../summary.md")).unwrap();
    assert_eq!(
        summary,
        format!(
            "before\n{}\n",
            fixture.text("mutants part --format markdown")
        )
    );
}

#[test]
fn a_threshold_fails_only_under_it() {
    let fixture = Fixture::library(WEAK);
    fixture.text("coverage --fail-under 75 --fail-under function=75% --fail-under decision=100");
    fixture.fails(
        "coverage --fail-under 75.1",
        1,
        "LC is 75.0% (3 of 4), which is under 75.1%",
    );
    fixture.fails("coverage --fail-under psc=50", 1, "PSC is 12.5%");
    let score = fixture.json("mutants")["score"].as_f64().unwrap() * 100.0;
    fixture.text(&format!("mutants --fail-under {}", score.floor()));
    fixture.fails(
        &format!("mutants --fail-under {}", score.floor() + 1.0),
        1,
        "the mutation score is",
    );
    fixture.fails("mutants --fail-under 0.8", 2, "give 80, or 0.8%");
    fixture.fails("mutants --fail-under NaN", 2, "from 0 to 100");
    fixture.fails(
        "coverage --fail-under decisoin=5",
        2,
        "did you mean `decision`",
    );
    fixture.fails("mutants --format lcov", 2, "has no format `lcov`");
}
