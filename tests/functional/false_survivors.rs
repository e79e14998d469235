//! A survivor survives `cargo test` too, also where no switch and no single test can show that.

use serde_json::json;

use crate::fixture::{Fixture, list, mutant, omitted, package};

const CONSTANT: &str = "pub const fn double(n: u8) -> u8 { n * 2 }
pub const fn next(n: u8) -> u8 { n + 1 }
pub const fn spare(n: u8) -> u8 { n - 1 }
pub const VALUES: [u8; 3] = [double(3), next(3), spare(0 + 1)];
#[test] fn baked() { assert_eq!(VALUES[0], 6); double(1); }
#[test] fn agrees() { assert_eq!(VALUES[1], next(3)); }";

#[test]
fn what_the_compiler_evaluates_is_settled_by_a_rebuild() {
    let fixture = Fixture::library(CONSTANT);
    let report = fixture.json("mutants --operators pit");
    assert_eq!(
        mutant(&report, 1, "2", "3")["killed_by"],
        json!(["demo::baked"])
    );
    // Behind its switch the call changes, and the constant does not.
    let changes_both = mutant(&report, 2, "1", "0");
    assert_eq!(
        [&changes_both["status"], &changes_both["why"]],
        ["survived", "not_compared"]
    );
    assert_eq!(mutant(&report, 3, "1", "0")["status"], "survived");
    fixture.verify_all("--operators pit");
}

#[test]
fn without_rebuilds_such_a_mutant_is_unmeasured() {
    let report = Fixture::library(CONSTANT).json("mutants --operators pit --no-rebuild");
    for (line, original, replacement) in [(1, "2", "3"), (3, "1", "0")] {
        assert_eq!(
            mutant(&report, line, original, replacement)["status"],
            "unmeasured"
        );
    }
    assert!(
        omitted(&report, "mutant")[0]
            .1
            .ends_with("leave out --no-rebuild")
    );
}

#[test]
fn an_edit_that_makes_a_constant_fail_or_endless_is_unviable() {
    let report = Fixture::library(
        "pub const fn spin(n: u8) -> u8 { while n > 5 {} 4 - n / 5 }
         pub const SPUN: u8 = spin(5);
         #[test] fn test() { assert_eq!(SPUN, 3) }",
    )
    .json("mutants --operators pit");
    assert_eq!(mutant(&report, 1, ">", ">=")["status"], "unviable");
    assert_eq!(mutant(&report, 1, "/", "*")["status"], "unviable");
    assert_eq!(mutant(&report, 1, "4", "5")["status"], "killed");
}

#[test]
fn a_test_that_calls_cargo_sees_the_plain_edit() {
    let test = r#"#[test] fn runs() {
        let output = std::process::Command::new(env!("CARGO")).args(["run", "-q"]).output().unwrap();
        assert_eq!(output.stdout, b"7\n", "{}", String::from_utf8_lossy(&output.stderr));
    }"#;
    let fixture = Fixture::empty()
        .with("Cargo.toml", package("demo", ""))
        .with(
            "src/main.rs",
            "fn main() { println!(\"{}\", 7); std::hint::black_box(4); }",
        )
        .with("tests/run.rs", test);
    let report = fixture.json("mutants --operators pit");
    assert_eq!(mutant(&report, 1, "7", "8")["status"], "killed");
    assert_eq!(mutant(&report, 1, "4", "5")["status"], "survived");
    let report = fixture.json("mutants --operators pit --no-rebuild");
    assert_eq!(mutant(&report, 1, "4", "5")["status"], "unmeasured");
}

#[test]
fn a_build_script_gets_no_output_that_another_edit_has_left() {
    let emit =
        "pub fn emit(folder: &str) { std::fs::write(format!(\"{folder}/made\"), \"\").unwrap(); }";
    let script = "#[path = \"src/emit.rs\"] mod emit; fn main() { emit::emit(&std::env::var(\"OUT_DIR\").unwrap()) }";
    let library = "pub mod emit;
        #[test] fn test() { assert!(std::fs::exists(concat!(env!(\"OUT_DIR\"), \"/made\")).unwrap()) }";
    let fixture = Fixture::library(library)
        .with("src/emit.rs", emit)
        .with("build.rs", script);
    assert_eq!(
        fixture.json("mutants --operators cargo-mutants")["score"],
        1.0
    );
}

#[test]
fn a_test_that_reads_the_source_sees_the_plain_edit() {
    let report = Fixture::library("pub fn port() -> u16 { 80 }\npub fn other() -> u8 { 4 }")
        .with("tests/tidy.rs", "#[test] fn tidy() { assert!(!std::fs::read_to_string(\"src/lib.rs\").unwrap().contains(\"81\")) }")
        .json("mutants --operators pit");
    assert_eq!(mutant(&report, 1, "80", "81")["status"], "killed");
    assert_eq!(mutant(&report, 2, "4", "5")["status"], "uncovered");
}

#[test]
fn a_test_that_only_passes_without_instrumentation_stays_in_the_pool() {
    let fixture = Fixture::library(
        "pub fn f() -> u32 { column!() + 1 }\n#[test] fn a() { assert_eq!(f(), 22); }\n#[test] fn b() {}",
    );
    let report = fixture.json("mutants --operators pit --fail-under 100");
    assert_eq!(
        mutant(&report, 1, "1", "0")["killed_by"],
        json!(["demo::a"])
    );
    assert_eq!(omitted(&fixture.json("coverage"), "states")[0].0, "demo::a");
}

#[test]
fn a_mutant_that_only_spoils_the_next_test_is_killed() {
    let fixture = Fixture::library(
        "use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
         static IS_OPEN: AtomicBool = AtomicBool::new(false);
         pub fn close() { IS_OPEN.store(false, SeqCst) }
         #[cfg(test)] fn visit() { assert!(!IS_OPEN.swap(true, SeqCst)); close() }
         #[test] fn first() { visit() }
         #[test] fn second() { visit() }",
    );
    let report = fixture.json("mutants --operators pit");
    assert_eq!(
        mutant(&report, 3, "false", "true")["killed_by"],
        json!(["demo::second"])
    );
    fixture.verify_all("--operators pit");
}

#[test]
fn a_test_that_needs_an_earlier_one_or_the_real_arguments_stays_in_the_pool() {
    let after_another = "static SET: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
        #[test] fn a_sets() { SET.set(1).unwrap() }
        #[test] fn b_uses() { assert_eq!(SET.get(), Some(&one())) }";
    let with_arguments = "#[test] fn a_other() {}
        #[test] fn b_uses() { assert_eq!(std::env::args().count(), one().into()) }";
    for tests in [after_another, with_arguments] {
        let fixture = Fixture::library(&format!("pub fn one() -> u8 {{ 1 }}\n{tests}"));
        let report = fixture.json("mutants --matrix --operators pit");
        assert_eq!(list(&report["tests"]).len(), 2);
        assert_eq!(
            mutant(&report, 1, "1", "0")["killed_by"],
            json!(["demo::b_uses"])
        );
        assert_eq!(
            fixture.json("mutants --together --operators pit")["score"],
            1.0
        );
        fixture.verify_all("--operators pit");
    }
}

#[test]
fn shards_agree_with_a_whole_run_on_what_rebuilds_settle() {
    let source = "pub const fn less(n: u8) -> u8 { 3 - n / 1 }
        pub const LESS: u8 = less(3);
        pub fn digits() -> impl Iterator<Item = u8> { let last = 3; 0..last }
        #[test] fn test() { assert_eq!(usize::from(LESS) + digits().count(), 3) }";
    let fixture = Fixture::library(source);
    for shard in ["0/2", "1/2"] {
        fixture.text(&format!(
            "measure --operators all --shard {shard} --out parts"
        ));
    }
    let counts = |command: &str| {
        let subject = fixture.json(command)["subjects"][0].take();
        json!([
            subject["mutants"],
            subject["detected"],
            subject["pairs"],
            subject["omissions"]
        ])
    };
    let whole = counts("measure --operators all --out whole");
    assert_eq!(counts("merge parts --out merged"), whole);
    assert_eq!(whole[0]["unmeasured"], 0);
}
