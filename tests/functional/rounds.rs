//! The compiler is asked seldom, and its verdicts do not depend on how it is asked.

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant, package, succeed};

const MATRIX: &str = "mutants --matrix --tests --no-rebuild";

/// Mutants whose errors the compiler reports late, one at a time, or far from their place.
const LATE_ERRORS: &str = r#"
use std::ptr::NonNull;
pub struct Bare(pub u8);
#[derive(Default)] pub struct Plain(pub u8);
pub const fn fixed(n: u8) -> Plain { Plain(n) }
pub fn parts<T>(n: &T) -> (NonNull<T>, bool) { (NonNull::from(n), true) }
pub fn total(all: &[u8]) -> u8 { all.iter().sum() }
pub fn first(mut all: impl Iterator<Item = u8>) -> Bare { loop { match all.next() {
    None => continue,
    Some(n) => return Bare(n),
} } }
pub fn settle(done: bool) -> Bare { let found; loop { if done { found = 7;
    break;
} } Bare(found) }
pub enum Slot { Empty, Full(Bare) }
impl Slot { pub fn fill(&mut self) -> &mut Bare { match *self {
    Slot::Full(ref mut bare) => bare,
    _ => { *self = Slot::Full(Bare(5)); self.fill() }
} } }
impl Iterator for Bare { type Item = Bare; fn next(&mut self) -> Option<Self::Item> { None } }
pub fn spend(text: String) { loop { drop(text); break; } }
pub fn is_off(flag: &Option<bool>) -> bool { match *flag { Some(ref on) => !on, None => true } }
pub fn borrow() -> usize { 'a'.encode_utf8(&mut [0; 4]).len() }
#[cfg(any())] pub fn absent() -> Missing { Missing }
#[test] fn all() {
    assert_eq!((fixed(3).0, total(&[1, 2]), first([4].into_iter()).0, settle(true).0), (3, 3, 4, 7));
    assert!(parts(&1).1 && Slot::Empty.fill().0 == 5 && Bare(0).next().is_none());
}
"#;

/// Rules in which a swapped jump sets a variable twice, and moves a value twice.
const RULES: &str = "macro_rules! next { ($all:ident) => {{ let found; loop { if let Some(n) = $all.pop() { found = n; break; } } found }} } \
                     macro_rules! spend { ($text:expr) => { loop { drop($text); break; } } }";
/// Each `push` gives `kept` its type, so its removal is compiled in a copy of the body. The removal of
/// `pop` draws an error of types, which hides those of the rules in the original at first.
const CALLER: &str = "
pub fn last(mut given: Vec<u8>, text: String) -> usize { let mut kept = Vec::new();
    kept.push(next!(given));
    kept.push(9_u8);
    given.pop(); spend!(text); kept.len() }
pub const fn pair() -> std::ops::Range<u8> { 0..2 }
#[test] fn two() { assert_eq!(last(vec![1], String::new()), 2) }";

/// Has a script note the name of each crate of the workspace that is compiled.
fn with_counter(fixture: Fixture) -> Fixture {
    let note = r#"[ "$CARGO_CRATE_NAME" ] && case "$*" in *--test*) ;; *) echo "$CARGO_CRATE_NAME" >> "$NOTES" ;; esac"#;
    let (script, notes) = (fixture.path("../count.sh"), fixture.path("../notes"));
    fixture
        .with_script("../count.sh", &format!("{note}\nexec \"$@\""))
        .with_variable("RUSTC_WORKSPACE_WRAPPER", script)
        .with_variable("NOTES", notes)
}

/// Runs a command afresh. Returns its report, and how many rounds of cargo it took.
fn report_and_rounds(fixture: &Fixture, shortcuts_off: &str) -> (Value, usize) {
    let arguments = format!("{MATRIX} --format json --no-shortcut reuse{shortcuts_off}");
    let output = fixture.run(&arguments);
    let log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{log}");
    let rounds = log.matches("building with mutants").count();
    (serde_json::from_slice(&output.stdout).unwrap(), rounds)
}

#[test]
fn foresight_takes_two_rounds_for_late_errors_and_changes_no_cell() {
    let fixture = Fixture::library(LATE_ERRORS);
    let (report, rounds) = report_and_rounds(&fixture, ",settling");
    assert_eq!(rounds, 2);
    let total = "if (all.iter().sum()) == 0 { 1 } else { 0 }";
    for (line, original, replacement, status) in [
        (5, "Plain(n)", "Default::default()", "unviable"),
        (
            6,
            "(NonNull::from(n), true)",
            "(NonNull::from(Default::default()), false)",
            "unviable",
        ),
        (7, "all.iter().sum()", total, "unviable"),
        (9, "continue", "break", "unviable"),
        (13, "break", "continue", "unviable"),
        (17, "Slot::Full(ref mut bare) => bare,", "", "killed"),
        (21, "break", "continue", "unviable"),
        (22, "!", "", "unviable"),
        (20, "None", "Some(Default::default())", "unviable"),
    ] {
        let found = &mutant(&report, line, original, replacement)["status"];
        assert_eq!(found, status, "line {line}");
    }
    let (without, rounds) = report_and_rounds(&fixture, ",settling,foresight");
    assert!(rounds > 2);
    assert_eq!(without, report);
}

#[test]
fn an_error_in_a_rule_of_a_macro_is_not_blamed_on_the_mutants_of_its_caller() {
    let in_one_file = Fixture::library(&format!("{RULES}{CALLER}"));
    let apart = Fixture::library(&format!("#[macro_use] mod rules;{CALLER}"));
    for fixture in [in_one_file, apart.with("src/rules.rs", RULES)] {
        let report = report_and_rounds(&fixture, ",foresight").0;
        assert_eq!(
            mutant(&report, 4, "kept.push(9_u8)", "()")["status"],
            "killed"
        );
        assert_eq!(report_and_rounds(&fixture, "").0, report);
    }
}

#[test]
fn a_chain_of_crates_is_settled_in_one_round_and_is_not_built_again() {
    let mut fixture = Fixture::empty().with(
        "Cargo.toml",
        "[workspace]\nresolver = '2'\nmembers = ['a', 'b', 'c']",
    );
    for (name, below) in [("a", ""), ("b", "a"), ("c", "b")] {
        let (dependency, value) = match below {
            "" => (String::new(), "n + 2".into()),
            _ => (
                format!("[dependencies]\n{below}.path = '../{below}'"),
                format!("{below}::make(n).0 + 2"),
            ),
        };
        let source =
            format!("pub struct Bare(pub u8);\npub fn make(n: u8) -> Bare {{ Bare({value}) }}");
        fixture = fixture
            .with(&format!("{name}/Cargo.toml"), package(name, &dependency))
            .with(&format!("{name}/src/lib.rs"), source);
    }
    let fixture = with_counter(fixture.with(
        "c/tests/sum.rs",
        "#[test] fn sum() { assert_eq!(c::make(1).0, 7) }",
    ));
    let (report, rounds) = report_and_rounds(&fixture, "");
    assert_eq!(rounds, 1);
    // A library's unit tests may have drawn its errors first.
    let compiled = String::from_utf8(fixture.read("../notes")).unwrap();
    for name in ["a", "b", "c"] {
        let times = compiled.lines().filter(|line| *line == name).count();
        assert!((1..=2).contains(&times), "{compiled}");
    }
    let mutants = list(&report["mutants"]).iter();
    assert_eq!(
        mutants
            .filter(|mutant| mutant["status"] == "unviable")
            .count(),
        3
    );
    assert_eq!(report_and_rounds(&fixture, ",settling"), (report, 4));
}

#[test]
fn an_error_in_a_file_that_is_already_compiled_waits_for_the_next_round() {
    // The unit tests need `helper`, which needs the library, so they are compiled after it.
    let source = "pub struct Bare(pub u8);\n#[cfg_attr(not(test), derive(Default))] pub struct Half(pub u8);\n\
                  pub fn half(n: u8) -> Half { Half(n / 2) }\n#[test] fn two() { assert_eq!(half(4).0, 2) }";
    let fixture = Fixture::library(source)
        .with(
            "Cargo.toml",
            package(
                "demo",
                "[workspace]\n[dev-dependencies]\nhelper.path = 'helper'",
            ),
        )
        .with(
            "helper/Cargo.toml",
            package("helper", "[dependencies]\ndemo.path = '..'"),
        )
        .with("helper/src/lib.rs", "");
    let (report, rounds) = report_and_rounds(&fixture, "");
    assert_eq!(rounds, 2);
    assert_eq!(
        mutant(&report, 3, "Half(n / 2)", "Default::default()")["status"],
        "unviable"
    );
    assert_eq!(report_and_rounds(&fixture, ",settling").0, report);
}

#[test]
fn the_precompiled_runtime_gives_the_same_matrix_as_one_that_is_compiled_on_the_spot() {
    let fixture = Fixture::library(crate::fixture::SAMPLED);
    let run = |name: &str, options: &str| {
        let mut command = fixture.command(&format!("{MATRIX} --format json {options}"));
        succeed(command.env("LAB_CACHE", fixture.path(&format!("../{name}"))))
    };
    assert_eq!(run("one", ""), run("other", "--no-shortcut precompiling"));
}
