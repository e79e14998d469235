//! What the operators make, and that each mutant means its printed edit.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::fixture::{Fixture, SAMPLED, list, mutant, mutated_lines, omitted};

fn edits(report: &Value) -> Vec<String> {
    let edit = |mutant: &Value| {
        format!(
            "{} > {}",
            mutant["original"].as_str().unwrap(),
            mutant["replacement"].as_str().unwrap()
        )
    };
    list(&report["mutants"]).iter().map(edit).collect()
}

#[test]
fn each_preset_holds_its_operators() {
    let fixture = Fixture::library("pub fn f(a: u8) -> bool { a.min(7) < a }");
    let pit = [
        "a.min(7) < a > !(a.min(7) < a)",
        "7 > 8",
        "< > <=",
        "< > >=",
    ];
    let cargo = [
        "a.min(7) < a > true",
        "a.min(7) < a > false",
        "< > <=",
        "< > ==",
        "< > >",
    ];
    assert_eq!(edits(&fixture.json("mutants --list --operators pit")), pit);
    assert_eq!(
        edits(&fixture.json("mutants --list --operators cargo-mutants")),
        cargo
    );
    let all: BTreeSet<_> = pit
        .iter()
        .chain(&cargo)
        .chain(&["min > max"])
        .map(|edit| edit.to_string())
        .collect();
    assert_eq!(
        BTreeSet::from_iter(edits(&fixture.json("mutants --list"))),
        all
    );
}

#[test]
fn comparisons_are_told_apart_below_at_and_above_the_boundary() {
    let report = Fixture::library(
        "pub fn less(a: u8, b: u8) -> bool { a < b }
         #[test] fn below() { assert!(less(1, 2)); }
         #[test] fn at() { assert!(!less(2, 2)); }
         #[test] fn above() { assert!(!less(3, 2)); }",
    )
    .json("mutants --matrix");
    for (to, killers) in [
        ("<=", json!(["demo::at"])),
        ("==", json!(["demo::at", "demo::below"])),
        (">", json!(["demo::above", "demo::below"])),
        (">=", json!(["demo::above", "demo::at", "demo::below"])),
    ] {
        assert_eq!(mutant(&report, 1, "<", to)["killed_by"], killers, "{to}");
    }
}

#[test]
fn a_swap_regroups_its_operands_as_its_text_does() {
    // Each test accepts the original and the edit as parsed again, but not the edit in brackets.
    let report = Fixture::library(
        "pub fn sum(a: i32, b: i32, c: i32) -> i32 { a - b * c }
         pub fn all(a: bool, b: bool, c: bool) -> bool { a && b
             && c }
         #[test] fn sums() { assert!([10 - 2 * 3, 10 - 2 + 3].contains(&sum(10, 2, 3))); }
         #[test] fn alls() { assert!(!all(true, false, false)); }",
    )
    .json("mutants");
    assert_eq!(mutant(&report, 1, "*", "+")["status"], "survived");
    assert_eq!(mutant(&report, 2, "&&", "||")["status"], "killed");
    assert_eq!(mutant(&report, 3, "&&", "||")["status"], "survived");
}

#[test]
fn the_edit_is_unviable_only_if_it_does_not_compile_by_itself() {
    let report = Fixture::library(
        "use std::ops::{Add, Sub};
         pub struct A;
         impl Add for A { type Output = u8; fn add(self, _: A) -> u8 { 1 } }
         impl Sub for A { type Output = char; fn sub(self, _: A) -> char { 'x' } }
         pub fn other_type() -> String { (A + A).to_string() }
         pub fn no_such_operator(text: String) -> String { text + \"!\" }
         pub fn hidden() -> impl Iterator<Item = u8> { [5].into_iter() }
         pub fn cast(n: u8) -> bool { n as u32 > 2 }
         pub fn idle(n: u8) -> u8 { n / 2 }
         #[test] fn test() { assert_eq!(other_type(), \"1\"); assert_eq!(hidden().next(), Some(5)); }",
    )
    .json("mutants");
    assert_eq!(mutant(&report, 5, "+", "-")["status"], "killed");
    assert_eq!(mutant(&report, 5, "+", "*")["status"], "unviable");
    assert_eq!(mutant(&report, 6, "+", "-")["status"], "unviable");
    assert_eq!(mutant(&report, 7, "5", "6")["status"], "killed");
    assert_eq!(
        mutant(&report, 7, "[5].into_iter()", "::std::iter::empty()")["status"],
        "killed"
    );
    assert_eq!(mutant(&report, 8, ">", "<")["status"], "unviable");
    assert_eq!(mutant(&report, 9, "/", "*")["status"], "uncovered");
}

#[test]
fn ids_outlast_edits_of_other_functions() {
    let fixture = Fixture::library(SAMPLED);
    let ids = || {
        let report = fixture.json("mutants --list");
        let in_clamp = list(&report["mutants"])
            .iter()
            .filter(|mutant| mutant["function"] == "clamp");
        in_clamp
            .map(|mutant| mutant["id"].to_string())
            .collect::<Vec<_>>()
    };
    let before = ids();
    fixture.write(
        "src/lib.rs",
        SAMPLED.replace("steps * 2", "\n\nsteps * 2 + 1 - 9"),
    );
    assert_eq!(ids(), before);
    assert_eq!(BTreeSet::from_iter(&before).len(), before.len());
}

#[test]
fn stopping_at_the_first_kill_changes_no_verdict() {
    let fixture = Fixture::library(SAMPLED);
    let (first, matrix) = (fixture.json("mutants"), fixture.json("mutants --matrix"));
    assert_eq!(first["score"], matrix["score"]);
    for (first, matrix) in list(&first["mutants"]).iter().zip(list(&matrix["mutants"])) {
        let (one, all) = (list(&first["killed_by"]), list(&matrix["killed_by"]));
        assert_eq!(one.len(), all.len().min(1));
        assert!(one.iter().all(|test| all.contains(test)));
    }
    assert_eq!(first, fixture.json("mutants --jobs 1"));
}

#[test]
fn an_edit_that_leaves_a_type_unknown_is_unviable() {
    let report = Fixture::library(
        "pub fn pushed() -> usize { let mut list = Vec::new(); list.push('a'); list.len() }
         pub fn wrapped() -> bool { Some('a').is_some() }
         pub fn collected() -> String { let text = \"a\".chars().collect(); text }",
    )
    .json("mutants --list");
    assert_eq!(
        mutant(&report, 1, "list.push('a')", "()")["status"],
        "unviable"
    );
    assert_eq!(
        mutant(&report, 2, "Some('a')", "None")["status"],
        "unviable"
    );
    assert_eq!(
        mutant(&report, 3, "text", "Default::default()")["status"],
        "unviable"
    );
}

#[test]
fn the_original_beside_a_switch_lends_its_mutant_nothing() {
    let source = r#"pub fn captured(rc: std::rc::Rc<()>) -> usize {
    let other = rc.clone();
    let release = move || { drop(other); };
    release();
    std::rc::Rc::strong_count(&rc)
}
pub fn typed(n: u64) -> u64 { let shift = 1 << 31; if shift > n { return 0; } shift as u64 }
pub fn here(n: usize) -> u32 {
    for _ in 0..n {}
    line!()
}
static mut COUNT: u32 = 0;
fn bump() -> u32 { unsafe { COUNT += 1; COUNT } }
pub fn grew() -> bool { unsafe { COUNT < bump() } }
#[test] fn a() { assert_eq!(captured(Default::default()), 1); }
#[test] fn b() { assert_eq!(typed(u64::MAX), 1 << 31); }
#[test] fn c() { assert_eq!(here(1), 10); }
#[test] fn d() { assert!(grew()); }"#;
    assert_eq!(Fixture::library(source).verify_all("")["tests_checked"], 4);
}

#[test]
fn a_mutant_that_needs_a_copy_behind_impl_trait_spoils_no_other() {
    let report = Fixture::library(
        "pub fn heads(words: Vec<&'static str>) -> impl Iterator<Item = usize> {
             words.into_iter().flat_map(move |word| [word[..1].len(), word[..2].len() + 3])
         }
         #[test] fn test() { assert_eq!(heads(vec![\"abc\"]).sum::<usize>(), 6); }",
    )
    .verify_all("");
    assert_eq!(
        (&report["mutants"]["viable"], &report["mutants"]["unviable"]),
        (&json!(10), &json!(0))
    );
}

#[test]
fn constants_are_mutated_by_rebuilds_and_lazy_values_by_switches() {
    let fixture = Fixture::library(
        "pub const MASK: u8 = A | B;
         pub struct S; impl S { pub const SIZE: usize = 4; }
         pub fn inner() -> u8 { static BOTH: u8 = A << B; BOTH }
         pub static LAZY: std::sync::LazyLock<u8> = std::sync::LazyLock::new(|| A + B);
         pub fn block() -> u8 { const { A - B } }
         pub const TABLE: [u8; 5] = [1, 2, 3, 4, 5];
         #[cfg(windows)] pub const OTHER: u8 = 1 + 1;
         use limits::*; #[cfg_attr(any(), mutants::skip)] mod limits { pub const A: u8 = 2; pub const B: u8 = 1; }
         #[test] fn test() { assert_eq!([MASK, inner(), *LAZY, block()], [3, 4, 3, 1]); }",
    );
    let expected = [
        (1, "|", "&", "unmeasured", "killed"),
        (1, "|", "^", "unmeasured", "survived"),
        (2, "4", "5", "unmeasured", "survived"),
        (3, "<<", ">>", "unmeasured", "killed"),
        (4, "+", "-", "killed", "killed"),
        (5, "-", "+", "killed", "killed"),
    ];
    let (switched, rebuilt) = (
        fixture.json("mutants --no-rebuild"),
        fixture.json("mutants"),
    );
    for (line, original, replacement, without, with) in expected {
        let status = |report| &mutant(report, line, original, replacement)["status"];
        assert_eq!(
            [status(&switched), status(&rebuilt)],
            [without, with],
            "line {line}"
        );
    }
    let count = |report, reason: &str| {
        let omissions = omitted(report, "mutant").into_iter();
        omissions
            .filter(|(_, given)| given.contains(reason))
            .count()
    };
    assert_eq!(count(&switched, "only a rebuild changes"), 4);
    assert_eq!(count(&rebuilt, "only a rebuild changes"), 0);
    assert_eq!(count(&rebuilt, "the limit is 4 in a constant"), 5);
    assert_eq!(mutated_lines(&rebuilt, "src/lib.rs"), [1, 2, 3, 4, 5]);
}
