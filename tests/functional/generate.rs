//! `lab generate`: what it reaches, and the tests that it writes.

use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, counts, list, number, omitted, processes_with, succeed};

const BENCHMARK: &str = include_str!("../../scripts/search_benchmark/lib.rs");
const EMIT: &str = "--emit tests/generated.rs";

const WEAKLY_TESTED: &str = r#"
pub fn fee(age: u32, price: u32) -> u32 {
    if age >= 6_500 { price / 2 } else { price }
}
pub fn same(n: u8) -> u8 {
    if n > 9 { n } else { n }
}
fn unused(n: u8) -> u8 { n + 1 }
#[test] fn young() { assert_eq!(fee(1, 10), 10); }
"#;

fn missed(report: &Value) -> Vec<&str> {
    let missed = list(&report["targets"])
        .iter()
        .filter(|target| target["reached"] == false);
    missed
        .map(|target| target["description"].as_str().unwrap())
        .collect()
}

fn pairs<'a>(report: &'a Value, of: &str, keys: [&str; 2]) -> Vec<[&'a str; 2]> {
    let pair = |entry: &'a Value| keys.map(|key| entry[key].as_str().unwrap());
    list(&report[of]).iter().map(pair).collect()
}

/// Plain cargo must pass them without a warning, and rustfmt must leave them alone.
fn emitted(fixture: &Fixture) -> String {
    let cargo = |arguments: &str| {
        let mut command = Command::new("cargo");
        command
            .args(arguments.split(' '))
            .current_dir(fixture.path(""));
        succeed(command.env("CARGO_TARGET_DIR", fixture.path("target")))
    };
    cargo("rustc --test generated -- -D warnings");
    assert!(cargo("test --test generated").contains("test result: ok."));
    let file = fixture.path("tests/generated.rs");
    succeed(
        Command::new("rustfmt")
            .args(["--check", "--edition=2021"])
            .arg(file),
    );
    String::from_utf8(fixture.read("tests/generated.rs")).unwrap()
}

#[test]
fn the_tests_reach_the_outcomes_that_are_claimed_and_each_is_needed() {
    let fixture = Fixture::library(BENCHMARK);
    let report = fixture.json(&format!("generate {EMIT}"));
    let misses = missed(&report).len() as u64;
    assert!(misses <= 2, "{:?}", missed(&report));
    assert!(emitted(&fixture).contains("record today's behaviour"));
    let targets = list(&report["targets"]).iter();
    let outcomes = targets
        .filter(|target| target["description"] != "it is called")
        .count() as u64;
    assert_eq!(
        counts(&fixture.json("coverage"), "decision"),
        (outcomes - misses, outcomes)
    );
    let named = list(&report["targets"])
        .iter()
        .filter_map(|target| target["test"].as_str());
    let named = std::collections::HashSet::<_>::from_iter(named);
    assert_eq!(named.len() as u64, number(&report["tests"]));
    assert_eq!(fixture.read("src/lib.rs"), BENCHMARK.as_bytes());
}

#[test]
fn a_seed_repeats_and_the_budget_holds_for_every_method() {
    let fixture = Fixture::library("pub fn f(a: i64) -> u8 { if a > 5 && a < 5 { 1 } else { 2 } }");
    for method in ["avm", "avm-ls", "hill-climb", "random"] {
        let run = || {
            let mut report = fixture.json(&format!("generate --method {method} --budget 500"));
            report["search_seconds"].take();
            report
        };
        let report = run();
        assert_eq!(missed(&report), ["`if a > 5 && a < 5` is true"]);
        // The rest are the first draws, and the shrinking and checking of one test.
        assert!(
            (500..600).contains(&number(&report["evaluations"])),
            "{report}"
        );
        assert_eq!(report, run());
    }
    assert!(fixture.text("generate").contains("is true: not reached"));
}

#[test]
fn an_operand_that_is_skipped_is_not_evaluated_and_none_is_evaluated_twice() {
    let fixture = Fixture::library(
        "pub fn guarded(v: &[u32]) -> bool { if !v.is_empty() && v[0] == 70_001 { true } else { false } }
         pub fn once(n: u32) -> u32 {
             let mut calls = 0;
             let mut next = || { calls += 1; n };
             if !(next() != 5_000 || next() < 9) { return calls; }
             calls
         }",
    );
    let report = fixture.json(&format!("generate {EMIT}"));
    assert_eq!(
        (missed(&report).len(), list(&report["incidents"]).len()),
        (0, 0)
    );
    let tests = emitted(&fixture);
    for line in [
        "assert!(guarded(&[70001]));",
        "assert_eq!(once(5000), 2);",
        "assert_eq!(once(0), 1);",
    ] {
        assert!(tests.contains(line), "{line} in {tests}");
    }
}

#[test]
fn many_types_are_built_and_the_rest_are_listed_with_the_reason() {
    let source = r#"
        pub use inner::Hidden as Shown;
        mod inner {
            #[derive(Debug)] pub struct Hidden(pub u8, pub [i8; 2]);
            impl Hidden { pub fn sum(self) -> i32 { self.0 as i32 + self.1[1] as i32 } }
        }
        #[derive(Debug)] pub enum Tree { Leaf, Node(Box<Tree>, char) }
        #[derive(Debug)] pub struct View<'a> { words: &'a Vec<String> }
        impl<'a> View<'a> {
            pub fn new(words: &'a Vec<String>) -> Option<Self> { Some(Self { words }) }
            pub fn all(&self) -> impl Iterator<Item = &String> { self.words.iter() }
        }
        pub struct Sealed(());
        pub trait Twice { fn twice(&self) -> u128; fn more(&self) -> u128 { self.twice() + 1 } }
        macro_rules! twice { ($($t:ty),*) => {$(impl Twice for $t { fn twice(&self) -> u128 { *self as u128 * 2 } })*} }
        twice!(u8, u16);
        impl std::fmt::Display for Tree {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, "\"tree\"\n") }
        }
        pub fn depth(tree: &Tree) -> u8 { match tree { Tree::Node(_, 'q') => 1, _ => 0 } }
        pub fn larger<T: PartialOrd>(a: T, b: T) -> T { if a < b { b } else { a } }
        pub fn root<T: Into<f64> + From<f32>>(x: T) -> f64 { -x.into().sqrt() }
        pub fn count(items: impl IntoIterator<Item = u64>, name: impl AsRef<str>) -> usize {
            items.into_iter().count() + name.as_ref().len()
        }
        pub fn sort(all: &mut [i16], by: (usize, Option<&str>)) { if by.1.is_some() { all.sort() } }
        pub const fn constant(n: isize) -> bool { matches!(n, 400..=401) || n == -3 }
        pub const SET: bool = constant(400);
        pub fn helped(n: u8) -> u8 { helper(n) }
        fn helper(n: u8) -> u8 { if n == 201 { 1 } else { 0 } }
        fn forgotten() {}
        pub unsafe fn dangerous(n: u8) -> u8 { n }
        pub async fn later() {}
        pub fn apply(f: impl Fn(u8) -> u8) -> u8 { f(1) }
        pub fn open(_: &Sealed) {}
    "#;
    for edition in ["2018", "2024"] {
        let fixture = Fixture::library(source).with("Cargo.toml", PACKAGE.replace("2021", edition));
        let report = fixture.json(&format!("generate {EMIT}"));
        assert_eq!(missed(&report), [""; 0]);
        assert_eq!(omitted(&report, "test"), []);
        let expected = [
            [
                "forgotten",
                "it is private or hidden, and no call was found that enters it",
            ],
            ["dangerous", "it is unsafe"],
            ["later", "it is async"],
            ["apply", "it takes a closure"],
            ["open", "no `&Sealed` can be built"],
        ];
        assert_eq!(
            pairs(&report, "uncallable", ["function", "reason"]),
            expected
        );
        if edition == "2018" {
            assert!(emitted(&fixture).contains("assert_eq!(helped(201), 1);"));
        }
    }
}

#[test]
fn calls_that_misbehave_are_contained_and_reported() {
    let fixture = Fixture::library(
        r#"pub fn wild(n: u8) -> u8 {
            match n {
                1 => loop {},
                2 => std::process::abort(),
                3 => wild(3) + 1,
                4 => panic!("four is \"bad\""),
                5 => [1][n as usize],
                6 => { std::thread::sleep(std::time::Duration::from_secs(600)); 0 }
                222 => 1,
                _ => 0,
            }
        }
        pub fn order(n: u8) -> Vec<u8> {
            (0..9).map(|it| it ^ n).collect::<std::collections::HashSet<u8>>().into_iter().collect()
        }"#,
    );
    let report = fixture.json(&format!("generate --budget 300 {EMIT}"));
    let found = pairs(&report, "incidents", ["input", "kind"]);
    let expected = [
        ["wild(4)", "panic"],
        ["wild(5)", "panic"],
        ["wild(2)", "abort"],
        ["wild(1)", "steps"],
        ["wild(6)", "timeout"],
    ];
    assert_eq!(found, expected);
    let tests = emitted(&fixture);
    assert!(
        tests.contains("wild(222)") && tests.contains("let _ = order(0);"),
        "{tests}"
    );
    assert_eq!(tests.matches("should_panic").count(), 1);
    let cache = fixture.path("").parent().unwrap().join("cache");
    assert_eq!(processes_with(cache.to_str().unwrap()), [""; 0]);
}

#[test]
fn an_excluded_function_is_never_entered_and_no_file_is_written() {
    let fixture = Fixture::empty().with("Cargo.toml", PACKAGE);
    let trace = fixture.path("trace");
    let source = format!(
        "pub fn launch() {{ std::process::abort() }}
         pub fn decide(n: u8) -> u8 {{ if n > 3 {{ launch() }} n }}
         pub struct Lock(pub u8);
         impl Drop for Lock {{ fn drop(&mut self) {{ save() }} }}
         pub fn size(lock: &Lock) -> u8 {{ lock.0 }}
         pub fn save() {{ std::fs::write({trace:?}, \"\").unwrap() }}"
    );
    fixture.write("src/lib.rs", source);
    let report = fixture.json(&format!(
        "generate --budget 100 --exclude-function launch {EMIT}"
    ));
    if cfg!(target_arch = "x86_64") {
        let expected = [
            ["size(&Lock(0))", "system-call"],
            ["save()", "system-call"],
            ["decide(4)", "excluded"],
        ];
        assert_eq!(pairs(&report, "incidents", ["input", "kind"]), expected);
        assert!(!trace.exists());
    }
    let report = fixture.json("generate --budget 100 --function decide");
    assert_eq!(
        pairs(&report, "incidents", ["input", "kind"]),
        [["decide(4)", "abort"]]
    );
}

#[test]
fn the_kills_that_are_claimed_are_those_of_a_new_run() {
    let fixture = Fixture::library(WEAKLY_TESTED);
    let survivors = || {
        let report = fixture.json("mutants");
        let all = list(&report["mutants"]).iter();
        let alive =
            all.filter(|mutant| mutant["status"] == "survived" || mutant["status"] == "uncovered");
        Vec::from_iter(
            alive
                .filter(|mutant| mutant["function"] != "unused")
                .map(|mutant| mutant["id"].clone()),
        )
    };
    let before = survivors();
    let report = fixture.json(&format!("generate --goal mutants --budget 1000 {EMIT}"));
    let targets = list(&report["targets"]);
    assert!(number(&report["survivors"]) > targets.len() as u64 && targets.len() == before.len());
    let left = targets.iter().filter(|target| target["reached"] == false);
    assert!(
        left.clone()
            .all(|target| target["function"] == "same" && target["line"] == 6)
    );
    assert_eq!(
        Vec::from_iter(left.map(|target| target["mutant"].clone())),
        survivors()
    );
    let tests = emitted(&fixture);
    assert!(tests.contains("fee(6500, "), "{tests}");
    fixture.write(
        "Cargo.toml",
        format!("{PACKAGE}[[test]]\nname = \"generated\"\n"),
    );
    // The file that is replaced does not count among the existing tests.
    fixture.text(&format!(
        "generate --goal mutants --budget 1000 {EMIT} --force"
    ));
    assert_eq!(fixture.read("tests/generated.rs"), tests.as_bytes());
}

#[test]
fn a_mutant_that_is_only_slower_is_not_claimed() {
    let fixture = Fixture::library(
        "pub fn idle(n: u8) -> u8 { if n > n { count() } n }
         #[cfg_attr(any(), mutants::skip)] fn count() { let mut n = 0; while n < 2_000_000 { n += 1 } }
         #[test] fn test() { assert_eq!(idle(3), 3) }",
    );
    let report = fixture.json("generate --goal mutants --budget 50 --operators cargo-mutants");
    assert!(!list(&report["targets"]).is_empty());
    assert_eq!(report["reached"], 0);
}

#[test]
fn psc_rises_by_as_much_as_is_claimed() {
    let fixture = Fixture::library(WEAKLY_TESTED);
    let before = fixture.json("coverage")["psc"].clone();
    let report = fixture.json(&format!("generate --goal states {EMIT}"));
    emitted(&fixture);
    let after = fixture.json("coverage")["psc"].clone();
    assert_eq!(
        [&report["psc"]["before"], &report["psc"]["after"]],
        [&before, &after]
    );
    // Two of three lines are full, and it takes nine more tests for one and ten for the other.
    assert_eq!(
        (after.as_f64(), number(&report["tests"])),
        (Some(2.0 / 3.0), 19)
    );
}

#[test]
fn nothing_is_claimed_that_rests_on_a_process_the_clock_or_an_earlier_call() {
    let fixture = Fixture::library(
        "thread_local!(static LAST: std::cell::Cell<Option<u8>> = None.into());
         pub fn memo(n: u8) -> u8 { if LAST.replace(Some(n)) == Some(n) { return n; } n }
         pub fn process(n: u8) -> u32 { std::process::id() + u32::from(n) }
         pub fn day(n: u8) -> u64 {
             std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 86_400 + u64::from(n)
         }",
    );
    let report = fixture.json(&format!("generate --budget 300 {EMIT}"));
    assert_eq!(
        missed(&report),
        ["`if LAST.replace(Some(n)) == Some(n)` is true"]
    );
    assert_eq!(emitted(&fixture).matches("assert_eq!").count(), 1);
    let options = "--goal mutants --budget 300 --function process --function day";
    let report = fixture.json(&format!("generate {options} {EMIT} --force"));
    assert_eq!(
        (
            number(&report["reached"]),
            list(&report["targets"]).is_empty()
        ),
        (0, false)
    );
}

#[test]
fn only_a_panic_that_the_code_asks_for_is_deliberate() {
    let fixture = Fixture::library(
        "pub fn a(n: u8) -> u8 { 100 / n } // Or else panic!
         pub fn b(n: u8) { assert!(n + 200 > 0) }
         pub fn c(n: u8) { debug_assert!(n > 0) }
         pub fn d(n: Option<u8>) -> u8 { n.expect(\"a number\") }",
    );
    let report = fixture.json("generate");
    let deliberate = list(&report["incidents"])
        .iter()
        .map(|incident| incident["deliberate"] == true);
    assert_eq!(Vec::from_iter(deliberate), [false, false, false, true]);
}

#[test]
fn builders_hidden_types_operators_and_features_work() {
    let source = r#"
        #[derive(Default)] pub struct Crate { size: u8, name: String }
        impl Crate {
            pub fn size(self, size: u8) -> Self { Self { size, ..self } }
            pub fn name(self, name: &str) -> Self { Self { name: name.into(), ..self } }
            pub fn fits(&self) -> bool { if self.size == 77 && self.name == "box" { true } else { false } }
        }
        pub fn shown(n: u8) -> impl std::fmt::Display { n }
        #[deprecated] pub fn old() -> u8 { 1 }
        #[cfg(feature = "extra")] pub fn extra() -> u8 { 2 }
        struct Inner(u8);
        impl std::ops::Neg for Inner { type Output = u8; fn neg(self) -> u8 { self.0 } }
        pub fn outer(n: u8) -> u8 { -Inner(n) }
    "#;
    let fixture =
        Fixture::library(source).with("Cargo.toml", format!("{PACKAGE}[features]\nextra = []\n"));
    assert_eq!(
        number(&fixture.json("generate --function neg")["reached"]),
        1
    );
    let report = fixture.json(&format!("generate {EMIT}"));
    assert_eq!(
        (missed(&report), omitted(&report, "test")),
        (vec![], vec![])
    );
    assert!(emitted(&fixture).contains("assert_eq!(shown(0).to_string(), \"0\");"));
    fixture.text(&format!("generate --features extra {EMIT} --force"));
    assert!(emitted(&fixture).contains("assert_eq!(extra(), 2);"));
}

#[test]
fn no_goal_needs_an_existing_test() {
    let fixture = Fixture::library("pub fn add(a: u8) -> u16 { a as u16 + 7 }").with(
        "Cargo.toml",
        PACKAGE.replace("edition = \"2021\"", "[profile.dev]\npanic = \"abort\""),
    );
    for goal in ["decisions", "states", "mutants"] {
        let report = fixture.json(&format!("generate --goal {goal} {EMIT} --force"));
        assert!(
            missed(&report).is_empty() && number(&report["tests"]) > 0,
            "{report:#}"
        );
    }
    assert!(emitted(&fixture).contains("extern crate demo;"));
}

#[test]
fn bad_input_names_the_cause_and_loses_nothing() {
    let fixture = Fixture::library(WEAKLY_TESTED).with("tests/mine.rs", "// mine");
    fixture.fails("generate --function sane", 2, "the nearest are same, ");
    fixture.fails(
        "generate --method hillclimb",
        2,
        "the nearest are hill-climb, ",
    );
    fixture.fails("generate --emit tests/mine.rs", 2, "pass --force");
    fixture.fails("generate --emit tests --force", 2, "is a folder");
    fixture.fails(
        "generate --emit tests/mine.rs/new.rs",
        2,
        "lies under a file",
    );
    fixture.fails("generate lang3-math", 2, "only for Rust");
    assert_eq!(fixture.read("tests/mine.rs"), b"// mine");
    fixture.text("generate --function fee --emit a/b/c.rs");
    assert!(
        !String::from_utf8(fixture.read("a/b/c.rs"))
            .unwrap()
            .contains("same")
    );
    let program = Fixture::empty()
        .with("Cargo.toml", PACKAGE)
        .with("src/main.rs", "fn main() {}");
    program.fails("generate", 3, "move its logic to src/lib.rs");
    Fixture::library("pub fn f() -> u8 { \"\" }").fails("generate", 3, "mismatched types");
}
