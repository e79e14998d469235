//! Each fault gets its cause, its fix and its exit code.

use crate::fixture::{Fixture, PACKAGE, SAMPLED};

#[test]
fn bad_options_are_refused_before_anything_is_built() {
    let fixture = Fixture::library("this does not build")
        .with("file", "")
        .with("typo.toml", "[source]\npath = \".\"\n[select]\nfile = []")
        .with("two.toml", "[source]\npath = \".\"\ncrate = \"a@1.0.0\"")
        .with("escape.toml", "name = \"../x\"\n[source]\npath = \".\"")
        .with("cut.toml", "subjects = [\".\"")
        .with("zero.toml", "subjects = [\".\"]\ncount = 0");
    for (arguments, message) in [
        ("sample --count 0", "give a count of 1 or more"),
        ("sample --sizes 3,x", "such as 3,8,15"),
        ("sample --sizes 0", "at least one test"),
        ("sample --sizes 3,3", "given twice"),
        ("sample --paf linear:0", "linear:10"),
        ("coverage --paf table:1,0.5", "must not fall"),
        ("coverage --depth 99", "0..=32"),
        ("mutants --operators none", "choose pit"),
        ("mutants --jobs 0", "--jobs cannot be 0"),
        ("sample humantim", "did you mean `humantime`"),
        ("sample strsim@1", "whole version"),
        ("sample src", "holds no Cargo.toml"),
        ("sample src/lib.rs", "select it with --file"),
        ("sample . .", "two subjects are called `demo`"),
        (
            "sample typo.toml",
            "unknown key `file`; did you mean `files`?",
        ),
        ("sample two.toml", "exactly one of"),
        ("sample escape.toml", "cannot name a subject's files"),
        ("sample --out file/results", "give --out a writable folder"),
        ("run cut.toml", "is no valid experiment"),
        ("run zero.toml", "give a count of 1 or more"),
        ("run table4", "one of: development, held-out, "),
        ("correlate results/*.parquet", "run `lab sample` first"),
        ("correlate missing.parquet", "cannot read missing.parquet"),
    ] {
        fixture.fails(arguments, 2, message);
    }
}

#[test]
fn a_selection_that_fits_nothing_leaves_earlier_results_whole() {
    let fixture = Fixture::library(SAMPLED);
    fixture.text("sample --sizes 2");
    let before = fixture.read("results/demo.parquet");
    fixture.fails("sample --sizes 8", 2, "give sizes up to 7");
    fixture.fails("sample . fig1 --sizes 3", 2, "fig1: a suite of 3");
    fixture.fails(
        "sample --sizes 2 --file lib/*.rs",
        2,
        "nearest are src/lib.rs",
    );
    fixture.fails("sample --sizes 2 --test nothing", 2, "matches no test");
    fixture.fails("sample --sizes 2 --features nothing", 2, "Name features");
    fixture.fails("sample --sizes 2 -p nothing", 2, "nearest are demo");
    assert!(fixture.read("results/demo.parquet") == before);
}

#[test]
fn a_subject_that_cannot_be_used_exits_with_three() {
    let fixture = Fixture::library("pub fn f(n: u8) -> u8 { n + missing }\n#[test] fn t() {}");
    for command in ["coverage", "mutants"] {
        fixture.fails(command, 3, "pub fn f(n: u8) -> u8 { n + missing }");
    }
    fixture.write(
        "src/lib.rs",
        "pub fn f() -> u8 { 1 }\n#[test] fn t() { panic!() }",
    );
    fixture.fails("sample", 3, "demo::t: it fails");
    fixture.write("src/lib.rs", "pub fn f() -> u8 { 1 }");
    fixture.fails("mutants", 3, "no passing test");
    fixture.write("Cargo.toml", format!("{PACKAGE}[dependencies"));
    fixture.fails("mutants", 3, "Cargo.toml");
}

#[test]
fn a_crate_that_is_out_of_reach_names_the_network() {
    let fixture = Fixture::empty();
    let mut command = fixture.command("coverage strsim@0.11.1 --offline");
    let output = command
        .env("CARGO_HOME", fixture.path("empty"))
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(3), "{stderr}");
    assert!(stderr.contains("Check the network"), "{stderr}");
}

#[test]
fn a_cut_foreign_or_newer_file_is_refused() {
    let fixture = Fixture::empty();
    let report = fixture.json("sample fig1 --sizes 1");
    let whole = fixture.read("results/fig1.parquet");
    let key = b"lab.format_version\x18\x011";
    let mut newer = whole.clone();
    newer[whole
        .windows(key.len())
        .position(|window| window == key)
        .unwrap()
        + key.len()
        - 1] = b'9';
    let states = report["subjects"][0]["states"]["folder"].as_str().unwrap();
    for (content, message) in [
        (&whole[..whole.len() / 2], "is cut short"),
        (b"", "is cut short"),
        (b"subject,lc\n", "no Parquet file"),
        (&newer, "upgrade lab"),
        (
            &fixture.read(&format!("{states}/lines.parquet")),
            "holds lines, not suites",
        ),
    ] {
        fixture.write("bad.parquet", content);
        fixture.fails("correlate bad.parquet", 2, message);
    }
}
