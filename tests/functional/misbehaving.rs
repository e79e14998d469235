//! Mutants and tests that do not end well.

use serde_json::json;

use crate::fixture::{Fixture, eventually, mutant, processes_with};

#[test]
fn every_pair_gets_an_outcome_of_its_own() {
    let report = Fixture::library(
        "pub fn spin(n: u8) { while n > 5 {} }
         pub fn leave(n: u8) { if n > 5 { std::process::exit(0) } }
         pub fn abort(n: u8) { if n > 5 { std::process::abort() } }
         pub fn grow(n: u8) { if n > 5 { std::hint::black_box(vec![7_u8; usize::from(n) << 50]); } }
         pub fn block(n: u8) { if n > FIVE { assert!(n == 5 && { std::thread::park(); true }) } }
         pub fn recurse(n: u8) { let _frame = [n; 1000]; if n > 5 { recurse(n) } }
         #[cfg(test)] fn all(n: u8) { [spin, leave, abort, grow, block, recurse].iter().for_each(|it| it(n)) }
         const FIVE: u8 = 5;
         #[test] fn at() { all(5) }
         #[test] fn below() { all(4) }",
    )
    .json("mutants --matrix --operators pit");
    for (line, outcome) in (1..).zip([
        "timeout", "crashed", "crashed", "memory", "timeout", "crashed",
    ]) {
        let mutant = mutant(&report, line, ">", ">=");
        assert_eq!(mutant["outcomes"]["demo::at"], outcome, "line {line}");
        assert_eq!(mutant["outcomes"]["demo::below"], "passed", "line {line}");
        let status = if outcome == "timeout" {
            "timeout"
        } else {
            "killed"
        };
        assert_eq!(
            (&mutant["status"], &mutant["killed_by"]),
            (&json!(status), &json!(["demo::at"]))
        );
    }
}

#[test]
fn a_mutant_that_overruns_its_stack_does_not_disturb_later_runs() {
    let fixture = Fixture::library(
        "pub fn fill(n: u8) { let mut own = [n; 8]; if n > FIVE { clear(own.as_mut_ptr()) } }
         pub fn is_small(n: u8) -> bool { n < 9 }
         fn clear(at: *mut u8) { unsafe { std::hint::black_box(at).write_bytes(0, FAR) } }
         const FIVE: u8 = 5;
         const FAR: usize = 1 << 30;
         #[test] fn at() { fill(5); assert!(is_small(5)) }",
    );
    // With one job, all runs use the same shared memory, and each maps it anew.
    let report = fixture.json("mutants --operators pit --jobs 1 --no-shortcut forking,rewinding");
    assert_eq!(mutant(&report, 1, ">", ">=")["status"], "killed");
    assert_eq!(mutant(&report, 2, "<", "<=")["status"], "survived");
    assert_eq!(mutant(&report, 2, "<", ">=")["status"], "killed");
}

#[test]
fn output_and_files_that_grow_without_end_are_capped_and_stdin_is_empty() {
    let report = Fixture::library(
        "use std::io::Write;
         fn flood(mut out: impl Write) { let chunk = [b'x'; 1 << 20]; while out.write_all(&chunk).is_ok() {} }
         pub fn output(n: u8) { if n > 5 { flood(std::io::stdout()) } }
         pub fn file(n: u8) { if n > 5 { flood(std::fs::File::create(std::env::temp_dir().join(\"x\")).unwrap()) } }
         pub fn input(n: u8) { if n > 5 { assert!(std::io::stdin().lines().next().is_some()) } }
         #[test] fn at() { output(5); file(5); input(5); }",
    )
    .json("mutants --operators pit");
    // Whether the cap or the clock comes first depends on the machine.
    for line in [3, 4] {
        let outcome = &mutant(&report, line, ">", ">=")["outcomes"]["demo::at"];
        assert!(outcome == "crashed" || outcome == "timeout", "{outcome}");
    }
    assert_eq!(
        mutant(&report, 5, ">", ">=")["outcomes"]["demo::at"],
        "failed"
    );
}

#[test]
fn children_that_a_test_leaves_behind_are_ended() {
    let fixture = Fixture::library("");
    let mark = fixture.path("mark").display().to_string();
    let source = r#"
use std::os::unix::process::CommandExt;
pub fn one() -> u8 { 1 }
#[test] fn leaves() {
    let stubborn = ["-c", "trap '' TERM; while :; do sleep 1; done", "MARK"];
    std::process::Command::new("sh").args(stubborn).spawn().unwrap();
    std::process::Command::new("sh").args(stubborn).process_group(0).spawn().unwrap();
    assert_eq!(one(), 1);
}"#;
    fixture.write("src/lib.rs", source.replace("MARK", &mark));
    assert_eq!(fixture.json("mutants")["score"], 1.0);
    eventually(|| processes_with(&mark).is_empty());
}

#[test]
fn the_stacks_of_many_threads_are_no_kill() {
    let report = Fixture::library(
        "pub fn threads() -> usize { if std::hint::black_box(false) { 300 } else { 2 } }
         #[test] fn test() {
             let barrier = std::sync::Arc::new(std::sync::Barrier::new(threads() + 1));
             for barrier in vec![barrier.clone(); threads()] { std::thread::spawn(move || barrier.wait()); }
             barrier.wait();
         }",
    )
    .json("mutants --operators pit");
    assert_eq!(mutant(&report, 1, "false", "true")["status"], "survived");
}
