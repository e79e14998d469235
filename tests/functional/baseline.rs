//! `--baseline` fails on new survivors only, and `--shard` splits the job.

use serde_json::{Value, json};

use crate::fixture::{Fixture, SAMPLED, list, package, succeed};

const OLD: &str = "\
pub fn total(a: u32, b: u32) -> u32 {
    let sum = a + b;
    sum
}
pub fn half(n: u32) -> u32 {
    n / 2
}
#[test] fn runs() { total(4, 2); half(8); }
";
const SAVE: &str = "mutants --save-baseline baseline.txt";
const CHECK: &str = "mutants --baseline baseline.txt";

fn saved(source: &str) -> Fixture {
    let fixture = Fixture::library(source);
    fixture.text(SAVE);
    fixture
}

/// The report of a run that may fail its gate.
fn report(fixture: &Fixture, command: &str) -> Value {
    serde_json::from_slice(&fixture.run(&format!("{command} --format json")).stdout).unwrap()
}

/// The distinct lines of the mutants in one list of the comparison.
fn lines(report: &Value, kind: &str) -> Value {
    let ids = list(&report["baseline"][kind]);
    let mutants = list(&report["mutants"]).iter();
    let named = mutants.filter(|mutant| ids.contains(&mutant["id"]));
    let mut lines = Vec::from_iter(named.map(|mutant| mutant["line"].clone()));
    lines.dedup();
    lines.into()
}

#[test]
fn entries_survive_edits_elsewhere_and_only_a_new_survivor_fails() {
    let fixture = saved(OLD);
    let text = fixture.text(CHECK);
    assert!(
        text.contains("Baseline: 0 new") && !text.contains("survived["),
        "{text}"
    );

    let moved = format!("// A comment.\n\n{OLD}").replace("n / 2", "n/2 // rounds down");
    fixture.write("src/lib.rs", moved.replace('\n', "\r\n"));
    fixture.text(CHECK);

    // The new `+` takes the id of the old one, which follows it.
    fixture.write(
        "src/lib.rs",
        OLD.replace("    let sum", "    let a = a + a;\n    let sum"),
    );
    fixture.fails(CHECK, 1, "outside the baseline");
    assert_eq!(lines(&report(&fixture, CHECK), "new"), json!([2]));
    let annotations = fixture.run(&format!("{CHECK} --format github")).stdout;
    let annotations = String::from_utf8(annotations).unwrap();
    assert!(annotations.contains(",line=2,") && !annotations.contains(",line=3,"));

    fixture.write("src/lib.rs", "mod moved;\npub use moved::*;");
    fixture.write("src/moved.rs", OLD);
    fixture.text(CHECK);
}

#[test]
fn a_changed_line_that_copies_an_accepted_one_is_new() {
    let fixture = saved(OLD);
    let line = "    let sum = a + b;\n";
    fixture.write("src/lib.rs", OLD.replace(line, &line.repeat(2)));
    let diff = format!("--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -2,1 +2,2 @@\n {line}+{line}");
    fixture.write("../change.diff", diff);
    let changed = report(&fixture, &format!("{CHECK} --in-diff ../change.diff"));
    assert_eq!(lines(&changed, "new"), json!([3]));
}

#[test]
fn entries_that_are_killed_or_gone_are_pointed_out_and_dropped() {
    let fixture = saved(OLD);
    let (total, _) = OLD.split_once("pub fn half").unwrap();
    let test = "#[test] fn adds() { assert_eq!(total(4, 3), 7); }";
    fixture.write("src/lib.rs", format!("{total}{test}"));
    let text = fixture.text(CHECK);
    let has = |label: &str, end: &str| {
        text.lines()
            .any(|line| line.starts_with(label) && line.ends_with(end))
    };
    assert!(has("now killed", "src/lib.rs: total: `+` to `-`"), "{text}");
    assert!(has("gone", "src/lib.rs: half: `/` to `*`"), "{text}");
    fixture.fails(SAVE, 0, "lists 0 mutants: 0 added");
}

#[test]
fn saving_a_narrow_run_keeps_the_other_entries() {
    let fixture = saved(OLD);
    let whole = fixture.read("baseline.txt");
    for narrow in ["--function half", "--shard 1/3", "--operators pit"] {
        fixture.text(&format!("{SAVE} {narrow}"));
        assert_eq!(fixture.read("baseline.txt"), whole, "{narrow}");
    }
    let text = fixture.text(&format!("{CHECK} --shard 0/2"));
    assert!(text.contains(" 0 now killed, 0 gone"), "{text}");
}

#[test]
fn a_baseline_holds_in_any_folder_of_the_workspace() {
    let fixture = Fixture::empty()
        .with("Cargo.toml", "[workspace]\nmembers = [\"member\"]")
        .with("member/Cargo.toml", package("member", ""))
        .with("member/src/lib.rs", OLD);
    fixture.text(SAVE);
    let mut command = fixture.command("mutants --baseline ../baseline.txt");
    let text = succeed(command.current_dir(fixture.path("member")));
    assert!(
        text.contains("Baseline: 0 new") && text.contains(" 0 gone"),
        "{text}"
    );
}

#[test]
fn a_wrong_file_is_refused_before_any_work_and_left_alone() {
    let fixture = Fixture::library("not Rust").with("notes.txt", "# Mine\n");
    fixture.fails(CHECK, 2, "write one with --save-baseline");
    fixture.fails("mutants --baseline Cargo.toml", 2, "line 2 is no entry");
    fixture.fails("mutants --save-baseline notes.txt", 2, "did not write it");
    assert_eq!(fixture.read("notes.txt"), b"# Mine\n");
}

#[test]
fn nothing_is_saved_while_a_test_fails() {
    let fixture = Fixture::library(&format!("{OLD}#[test] fn broken() {{ panic!() }}"));
    fixture.fails(SAVE, 1, "--save-baseline fails, as 1 test cannot pass");
    assert!(!fixture.path("baseline.txt").exists());
}

#[test]
fn the_shards_of_a_job_hold_each_mutant_once_with_its_status() {
    let fixture = Fixture::library(SAMPLED);
    let statuses = |options: &str| {
        let report = fixture.json(&format!("mutants --no-shortcut reuse {options}"));
        let mutants = list(&report["mutants"]).iter();
        let facts =
            |mutant: &Value| format!("{} {} {}", mutant["id"], mutant["status"], mutant["why"]);
        Vec::from_iter(mutants.map(facts))
    };
    let mut parts = ["--shard 0/2", "--shard 1/2"].map(statuses).concat();
    let mut whole = statuses("");
    parts.sort();
    whole.sort();
    assert_eq!(parts, whole);
    fixture.fails("mutants --shard 2/2", 2, "K from 0 to N - 1");
}

#[test]
fn an_entry_stays_with_its_line_when_a_tested_copy_is_added_above() {
    let old = "pub fn f(kind: u8, n: u8) -> u8 {
    if kind > 9 {
        return n + n;
    }
    0
}
#[test] fn test() { assert_eq!(f(1, 3), 0); }
";
    let fixture = saved(old);
    let copy = "{\n    if matches!(kind, 5) {\n        return n + n;\n    }\n";
    let test = "#[test] fn five() { assert_eq!(f(5, 3), 6); }";
    fixture.write("src/lib.rs", old.replacen("{\n", copy, 1) + test);
    assert_eq!(lines(&report(&fixture, CHECK), "new"), json!([]));
}

#[test]
fn entries_of_constants_and_macros_move_with_their_code_and_go_with_it() {
    let code = "pub const LIMIT: u8 = 4;
pub static NEXT: fn(u8) -> u8 = |n| n + 2;
macro_rules! bail { ($n:expr) => { if $n > 9 { return 0; } }; }
pub fn checked(n: u8) -> u8 { bail!(n); n }
";
    let test = "#[test] fn test() { assert_eq!(std::hint::black_box(1), 1); }\n";
    let fixture = saved(&format!("{code}{test}"));
    fixture.write("src/lib.rs", format!("pub mod moved;\n{test}"));
    fixture.write("src/moved.rs", code);
    fixture.text(CHECK);
    fixture.write("src/lib.rs", format!("pub fn nothing() {{}}\n{test}"));
    fixture.fails(SAVE, 0, "lists 0 mutants");
}

#[test]
fn two_shards_do_not_accept_two_equal_survivors_by_one_entry() {
    let source = |lines: &str| {
        format!("pub fn f(mut n: u32) -> u32 {{\n{lines}    n\n}}\n#[test] fn runs() {{ f(4); }}")
    };
    let (line, narrow) = ("    n = n + n;\n", "--operators pit");
    let fixture = saved(&source(line));
    // The first line takes the id of the entry, which then fits both others equally well.
    let lines = format!("    n = n + n ;let _ = n;\n{line}{line}");
    fixture.write("src/lib.rs", source(&lines));
    let new = |options: &str| {
        let report = report(&fixture, &format!("{CHECK} {narrow} {options}"));
        list(&report["baseline"]["new"]).clone()
    };
    let mut in_shards = ["--shard 0/2", "--shard 1/2"].map(new).concat();
    let mut whole = new("");
    in_shards.sort_by_key(Value::to_string);
    whole.sort_by_key(Value::to_string);
    assert_eq!(in_shards, whole);
}
