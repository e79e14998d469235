//! Pairs share the work that they have in common, and end as they would alone.

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant};

/// Each forced condition keeps its value, and all but the first drop something else.
const CONDITIONS: &str = r#"
pub fn plain(a: u8, b: u8) -> u8 { if a + 1 < b { return A } B }
pub fn call(items: &mut Vec<u8>) -> u8 { if items.pop().is_some() { return A } B }
pub fn generic<T: PartialEq>(a: T, b: T) -> u8 { if a == b { return A } B }
pub fn through(lazy: &Lazy) -> u8 { if lazy.flag { return A } B }
pub fn dividing(a: u8, b: u8) -> u8 { if a / b > a { return A } B }
pub fn guarded(items: &mut Vec<u8>) -> u8 { match items.len() { _ if items.pop().is_some() => A, _ => B } }
pub fn overflowing(a: u8) -> u8 { a + a }
use std::cell::Cell;
const A: u8 = u8::MIN;
const B: u8 = u8::MAX;
pub struct Inner { flag: bool }
pub struct Lazy(Cell<bool>, Inner);
impl std::ops::Deref for Lazy { type Target = Inner; fn deref(&self) -> &Inner { self.0.set(true); &self.1 } }
#[cfg(test)] mod tests {
    use super::*;
    struct Counted<'a>(&'a Cell<u8>);
    impl PartialEq for Counted<'_> { fn eq(&self, _: &Self) -> bool { self.0.set(1); true } }
    #[test] fn plains() { assert_eq!(plain(1, 9), A) }
    #[test] fn calls() { let mut items = vec![1]; call(&mut items); assert!(items.is_empty()) }
    #[test] fn generics() { let seen = Cell::new(0); generic(1, 1); generic(Counted(&seen), Counted(&seen)); assert_eq!(seen.get(), 1) }
    #[test] fn derefs() { let lazy = Lazy(Cell::new(false), Inner { flag: true }); through(&lazy); assert!(lazy.0.get()) }
    #[test] #[should_panic] fn divides() { dividing(1, 1); dividing(1, 0); }
    #[test] fn guards() { let mut items = vec![1]; guarded(&mut items); assert!(items.is_empty()) }
    #[test] #[should_panic(expected = "add with")] fn overflows() { overflowing(200); }
}
"#;

/// The mutants of `late` first act after a long start, which leaves much in memory. The order of a
/// hash set moves that point from run to run.
const LONG_START: &str = r#"
pub fn late(n: u32, m: u32) -> u32 { if n < m { n * 2 + m } else { n.wrapping_sub(m) } }
pub fn countdown(mut n: u8) -> u8 { while n > 3 { n = n.saturating_sub(2) } n }
pub fn rare(n: u32) -> bool { n > 150 }
pub fn table(size: u32) -> Vec<Box<u32>> { (0..size).map(|n| { CALLS.set(CALLS.get() | n); Box::new(n) }).collect() }
thread_local!(static CALLS: std::cell::Cell<u32> = std::cell::Cell::new(0));
#[test] fn once() {
    let all = table(5000);
    assert_eq!((late(*all[3], *all[4]), CALLS.get()), (10, 8191));
    drop(table(5000));
    assert_eq!(countdown(*all[9] as u8) + late(*all[9], *all[9]) as u8, 3);
}
#[test] fn shuffled() {
    let set = std::collections::HashSet::<u32>::from_iter(0..200);
    assert_eq!(set.into_iter().filter(|n| { drop(table(50)); rare(*n) }).count(), 49);
}
"#;

/// The report of a whole matrix, and the log of its run.
fn matrix(fixture: &Fixture, options: &str) -> (Value, String) {
    let output = fixture.run(&format!(
        "mutants --matrix --tests --no-rebuild --format json -v {options}"
    ));
    let log = String::from_utf8_lossy(&output.stderr).into_owned();
    (serde_json::from_slice(&output.stdout).expect(&log), log)
}

#[test]
fn a_pair_needs_no_run_only_if_its_mutant_changes_nothing_at_all() {
    let fixture = Fixture::library(CONDITIONS);
    let (report, log) = matrix(&fixture, "");
    assert!(log.contains("uninfected=") && !log.contains("reused=0 uninfected=0"));
    assert_eq!(mutant(&report, 2, "a + 1 < b", "true")["why"], "same_value");
    for (line, original, replacement) in [
        (3, "items.pop().is_some()", "true"),
        (4, "a == b", "true"),
        (5, "lazy.flag", "true"),
        (6, "a / b > a", "false"),
        (7, "items.pop().is_some()", "true"),
        (8, "+", "*"),
    ] {
        let found = mutant(&report, line, original, replacement);
        assert_eq!(list(&found["killed_by"]).len(), 1, "line {line}");
    }
    assert_eq!(matrix(&fixture, "--no-shortcut infection,reuse").0, report);
}

#[test]
fn a_survivor_that_drops_a_call_is_not_said_to_change_nothing() {
    let fixture = Fixture::library(
        "pub fn take(items: &mut Vec<u8>) -> bool { if items.pop().is_some() { return true } false }
         #[test] fn takes() { assert!(take(&mut vec![1])) }",
    );
    let report = fixture.json("mutants --tests");
    let forced = mutant(&report, 1, "items.pop().is_some()", "true");
    assert_eq!(forced["why"], "not_compared");
}

#[test]
fn runs_that_branch_or_merge_end_as_they_do_alone() {
    let fixture = Fixture::library(LONG_START);
    let (shared, log) = matrix(&fixture, "");
    let is_counted = |log: &str, name: &str| {
        let mut counts = log.split(name).skip(1);
        counts.any(|count| !count.starts_with("=0"))
    };
    assert!(is_counted(&log, " branched") && is_counted(&log, " merged"));
    let (alone, log) = matrix(&fixture, "--no-shortcut branching,merging,infection,reuse");
    assert!(!is_counted(&log, " branched") && !is_counted(&log, " merged"));
    assert_eq!(shared, alone);
    // By hand: 3 < 4 either way, and 9 < 9 differs only for `<=`, `==` and `>=`.
    for (replacement, status) in [("<=", "killed"), (">", "killed"), ("==", "killed")] {
        assert_eq!(mutant(&shared, 2, "<", replacement)["status"], status);
    }
    assert_eq!(mutant(&shared, 4, ">", ">=")["status"], "killed");
}
