//! The default text of each command is short, and ends with its result and the next step.

use crate::fixture::{Fixture, SAMPLED, list, mutant, succeed};
use crate::survivors::WEAK;

/// A table of ten suites for each subject, in which PSC follows the mutation score and LC does not.
fn own_table(subjects: usize) -> String {
    let mut table = String::from("subject,lc,psc,ms_normalized\n");
    for subject in 0..subjects {
        for suite in 0..10 {
            let lc = (suite * 7 + subject) % 10;
            table += &format!("s{subject},0.{lc},0.{suite},0.{suite}\n");
        }
    }
    table
}

#[test]
fn correlate_names_the_paper_and_ends_with_its_verdict_within_35_lines() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/results/reference");
    let files = ["htmlize", "humantime", "num-rational", "rustnomial"]
        .map(|name| format!("{folder}/{name}.parquet"));
    let fixture = Fixture::empty();
    let print =
        |command, width| succeed(fixture.command(command).args(&files).env("COLUMNS", width));
    for width in ["", "80", "120"] {
        let text = print("correlate", width);
        assert!(text.lines().count() <= 35, "{text}");
        for part in [
            "Etemadi",
            "LC is line coverage",
            "rustnomial",
            "lab run paper",
            "--long",
        ] {
            assert!(text.contains(part), "{part} in {text}");
        }
        let last = text.lines().last().unwrap();
        assert!(
            last.starts_with("Verdict: 4 subjects do not show"),
            "{text}"
        );
    }
    let long = print("correlate --long", "");
    assert!(long.contains("psc_hits (placebo)"), "{long}");
    assert!(long.lines().last().unwrap().starts_with("Verdict"));
}

#[test]
fn a_table_of_many_subjects_is_cut_to_the_screen_and_judged_whole() {
    let fixture = Fixture::empty().with("own.csv", own_table(60));
    let text = fixture.text("correlate own.csv");
    assert!(
        text.lines().count() <= 35 && text.contains("more subjects"),
        "{text}"
    );
    assert!(text.ends_with("Verdict: PSC predicts normalized MS better than LC does.\n"));
    let reversed = fixture.text("correlate own.csv --metric lc --against psc");
    assert!(reversed.ends_with("Verdict: LC predicts normalized MS worse than PSC does.\n"));
    assert!(fixture.text("correlate own.csv --long").contains("s59"));
}

#[test]
fn sample_sums_up_its_notes_and_names_the_next_command() {
    let more =
        "/// ```\n/// demo::clamp(1);\n/// ```\npub fn sure(n: u8) {\n    debug_assert!(n > 0);\n}";
    let fixture = Fixture::library(&format!("{SAMPLED}{more}"));
    let output = fixture.run("sample --sizes 1,2 --no-doctests --quiet");
    let notes = String::from_utf8(output.stderr).unwrap();
    assert_eq!(
        notes,
        "note: not measured: 1 doctest, 1 line; --long says which, and why\n"
    );
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.contains("Next: `lab correlate results/demo.parquet`"),
        "{text}"
    );
    fixture.fails(
        "sample --sizes 1,2 --no-doctests --long --export all",
        0,
        "it is a debug assertion",
    );
    let verdict = fixture.text("correlate all/sample.csv --export all");
    let long = String::from_utf8(fixture.read("all/correlate.txt")).unwrap();
    assert_eq!(long.lines().last(), verdict.lines().last());
}

/// Twenty files with a function that is barely checked and one that no test calls, and one file
/// with a function whose result no test looks at, and one whose mutants crash a test or hang it.
fn sprawling() -> Fixture {
    let (fixture, mut root) = (Fixture::empty(), String::new());
    for number in 0..20 {
        root += &format!("pub mod m{number};\n");
        let module = format!(
            "pub fn is_small{number}(n: u32) -> bool {{\n    n < 10\n}}\n\
             pub fn idle{number}(n: u32) -> u32 {{\n    let m = n + 1;\n    m * 2\n}}\n\
             #[test] fn t() {{ assert!(is_small{number}(3) && !is_small{number}(30)) }}\n"
        );
        fixture.write(&format!("src/m{number}.rs"), module);
    }
    root += "pub fn unchecked(n: u32) -> u32 { n * 3 }
        pub fn aborts(n: u32) { if n > 5 { std::process::abort() } }
        pub fn spins(n: u32) { while std::hint::black_box(n) > 5 {} }
        pub fn joined(text: String) -> String { text + \"!\" }
        #[test] fn calls() { unchecked(9); aborts(1); spins(1); assert_eq!(joined(String::new()), \"!\") }";
    fixture
        .with("Cargo.toml", crate::fixture::PACKAGE)
        .with("src/lib.rs", root)
}

#[test]
fn mutants_shows_what_to_fix_first_in_under_100_lines() {
    let fixture = sprawling();
    let output = fixture.run("mutants --matrix --export ../all");
    let text = String::from_utf8(output.stdout).unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(text.lines().count() <= 75, "{text}");
    assert_eq!(log.matches("\nsurvived ").count(), 5, "{log}");
    assert!(
        text.lines().nth(2).unwrap().starts_with("unchecked: "),
        "{text}"
    );
    assert_eq!(text.matches("idle0").count(), 1, "{text}");
    for part in [
        "10 other files",
        "Mutation score",
        "Took ",
        "--long shows all",
        "--status",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
    assert!(text.lines().last().unwrap().starts_with("Next: "));

    let read = |name| String::from_utf8(fixture.read(&format!("../all/mutants.{name}"))).unwrap();
    let report: serde_json::Value = serde_json::from_str(&read("json")).unwrap();
    let count = |key: &str, value: &str| {
        list(&report["mutants"])
            .iter()
            .filter(|mutant| mutant[key] == value)
            .count()
    };
    assert_eq!(
        read("txt").matches("survived[").count(),
        count("status", "survived")
    );
    assert_eq!(
        read("txt").matches("uncovered[").count(),
        count("status", "uncovered")
    );
    assert!(read("md").contains("<summary>47 more undetected mutants</summary>"));

    assert_eq!(mutant(&report, 22, ">", "<")["detection"], "crashed");
    assert_eq!(mutant(&report, 23, ">", "<")["detection"], "timeout");
    let (crashes, timeouts) = (count("detection", "crashed"), count("status", "timeout"));
    assert_eq!(report["counts"]["crashed"], crashes);
    assert!(
        text.contains(&format!("({crashes} by a crash), {timeouts} timeout")),
        "{text}"
    );
    let crashed = fixture.text("mutants --status crashed --brief");
    assert_eq!(
        crashed.matches(" in aborts\n").count(),
        crashes,
        "{crashed}"
    );
    assert!(!crashed.contains(" in spins"), "{crashed}");
}

#[test]
fn an_unviable_mutant_has_the_error_of_its_plain_edit_on_a_rerun_too() {
    let source = "pub fn joined(text: String) -> String { text + \"!\" }
        pub const LAST: u8 = 254 + 1;
        #[test] fn test() { assert_eq!((&*joined(String::new()), LAST), (\"!\", 255)) }";
    let fixture = Fixture::library(source);
    for _ in 0..2 {
        let report = fixture.json("mutants");
        let error = |line, original, replacement| &mutant(&report, line, original, replacement)["compile_error"];
        assert_eq!(
            error(1, "+", "-"),
            "error[E0369]: cannot subtract `&str` from `String`"
        );
        assert!(
            error(2, "254", "255")
                .as_str()
                .unwrap()
                .starts_with("error[E0080]")
        );
        for mutant in list(&report["mutants"]) {
            assert_eq!(
                mutant["compile_error"].is_string(),
                mutant["status"] == "unviable"
            );
        }
    }
}

#[test]
fn coverage_gives_the_missing_lines_of_each_file_and_the_source_on_request() {
    let source = "pub fn sign(n: i32) -> i32 {
        if n < 0 {
            let one = 1;

            return -one;
        }
        1
    }
    pub fn idle() -> u8 { 1 }
    #[test] fn test() { sign(1); }";
    let fixture = Fixture::library(source);
    let text = fixture.text("coverage --export out");
    // Lines 2 and 7 run in one state each, and so earn a tenth of their points.
    assert!(
        text.contains("src/lib.rs       5        3   0.400   0.040   3-5, 9\n"),
        "{text}"
    );
    assert!(text.starts_with("Line coverage (LC) and program state coverage (PSC)"));
    assert!(!text.contains("return -one") && text.lines().last().unwrap().starts_with("Next: "));
    let long = fixture.text("coverage --long");
    assert!(long.contains("return -one"));
    assert_eq!(fixture.read("out/coverage.txt"), long.as_bytes());
    let lcov = fixture.text("coverage --format lcov");
    assert_eq!(fixture.read("out/coverage.lcov"), lcov.as_bytes());
}

#[test]
fn an_export_replaces_its_own_files_and_none_of_the_user() {
    let fixture = Fixture::library(WEAK).with("mine/mutants.md", "notes");
    fixture.fails("mutants --export mine", 2, "mine/mutants.md exists");
    fixture.fails("mutants --export mine/mutants.md/below", 2, "is no folder");
    fixture.fails(
        "mutants --export mine --export-formats lcov",
        2,
        "no format `lcov`",
    );
    for _ in 0..2 {
        let gate = "mutants --export mine --export-formats csv,stryker --fail-under 99";
        fixture.fails(gate, 1, "Wrote 2 files to mine");
    }
    assert!(fixture.read("mine/mutants.csv").starts_with(b"id,file,"));
    assert_eq!(fixture.read("mine/mutants.md"), b"notes");
}
