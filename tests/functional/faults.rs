//! `lab faults`, and suites that are scored on real faults.

use std::process::Command;

use serde_json::{Value, json};

use crate::fixture::{Fixture, PACKAGE, list, succeed};

const OLD: &str = r#"
use std::fmt::Write;
mod util;
pub struct A;
pub struct B;
impl A { pub fn size(&self) -> u8 { 1 } }
impl B { pub fn size(&self) -> u8 { 0 } }
pub const LIMIT: u8 = 9;
fn helper(n: u8) -> u8 { n + 1 }
pub fn label(n: u8) -> String {
    let mut text = String::new();
    // One more line than the fixed code has.
    write!(text, "{}", helper(n)).unwrap();
    text
}
pub fn renamed_module() -> u8 { util::one() }
fn scale(n: u8) -> u8 { n * 3 }
pub fn doubled(n: u8) -> u8 { scale(n) }
fn guard(n: u8) -> u8 { n }
pub fn guarded(n: u8) -> u8 { guard(n) }
fn encode(n: u8) -> u8 { n + 1 }
pub fn round_trip(n: u8) -> u8 { encode(n) - 1 }
pub fn api() -> u8 { 1 }
pub fn tidied() -> u8 { 1 + 1 }
pub fn laid_out(n: u8) -> u8 { n }
pub fn aborts() { std::process::abort() }
pub fn hangs() { loop { std::hint::spin_loop() } }
#[test] fn b() { assert_eq!(B.size(), 0); }
"#;

const FIXED: &str = r#"
#![deny(warnings)]
mod tools;
pub struct A;
pub struct B;
impl B { pub fn size(&self) -> u8 { 2 } }
impl A { pub fn size(&self) -> u8 { 1 } }
pub const LIMIT: u8 = 10;
pub fn label(n: u8) -> String { n.to_string() }
pub fn renamed_module() -> u8 { tools::one() + 1 }
fn scale(n: u8, by: u8) -> u8 { n * by }
pub fn doubled(n: u8) -> u8 { scale(n, 2) }
fn guard(n: u8) -> u8 { n.min(5) }
pub fn guarded(n: u8) -> u8 { guard(n).min(5) }
fn encode(n: u8) -> u8 { n + 2 }
pub fn round_trip(n: u8) -> u8 { encode(n) - 2 }
pub fn api(n: u8) -> u8 { n }
pub fn tidied() -> u8 { 2 }
/// A comment.
#[inline]
pub fn laid_out(
    n: u8,
) -> u8 {
    n
}
pub fn aborts() {}
pub fn hangs() {}
#[test] fn a() { assert_eq!(A.size(), 1); }
#[test] fn b() { assert_eq!(B.size(), 2); }
#[test] fn limit() { assert_eq!(LIMIT, 10); }
#[test] fn labels() { assert_eq!(label(1), "1"); }
#[test] fn module() { assert_eq!(renamed_module(), 2); }
#[test] fn doubles() { assert_eq!(doubled(2), 4); }
#[test] fn guards() { assert_eq!(guarded(9), 5); }
#[test] fn returns() { assert_eq!(round_trip(3), 3); }
#[test] fn new_api() { assert_eq!(api(3) + tidied() + laid_out(1), 6); }
#[test] fn lives() { aborts() }
#[test] fn ends() { hangs() }
#[test] fn flaky_on_old_code() {
    use std::hash::{BuildHasher, RandomState};
    assert!(LIMIT == 10 || RandomState::new().hash_one(0) % 2 == 0);
}
#[test] fn broken() { assert_eq!(B.size(), 7); }
"#;

/// A fault that a boundary mutant is coupled to, and one that no mutant is.
const SMALL: &str = r#"
pub fn is_adult(age: u8) -> bool { age >= 18 }
pub fn greeting() -> &'static str { "hello" }
#[test] fn child() { assert!(!is_adult(3)); }
#[test] fn adult() { assert!(is_adult(40)); }
#[test] fn eighteen() { assert!(is_adult(18)); }
#[test] fn greets() { assert_eq!(greeting(), "hello"); }
#[test] fn short() { assert_eq!(greeting().len(), 5); }
"#;

fn small_old() -> String {
    SMALL.replace(">=", ">").replacen("hello", "hallo", 1)
}

/// A project with this library, and its old version in `../old`.
fn versions(fixed: &str, old: &str) -> Fixture {
    let fixture = Fixture::library(fixed).with("../old/Cargo.toml", PACKAGE);
    fixture.with("../old/src/lib.rs", old)
}

fn functions(items: &Value) -> Vec<&str> {
    let names = list(items).iter().map(|item| item["function"].as_str());
    names.map(Option::unwrap).collect()
}

/// The items of each fault, with the outcomes of its triggers.
fn faults(report: &Value) -> Vec<String> {
    let describe = |fault: &Value| {
        let (changes, outcomes) = (functions(&fault["changes"]).join(" "), &fault["outcomes"]);
        format!(
            "{changes}: {}",
            outcomes.to_string().replace(['"', '{', '}'], "")
        )
    };
    list(&report["faults"]).iter().map(describe).collect()
}

fn git(fixture: &Fixture, script: &str) -> String {
    let mut shell = Command::new("sh");
    let script =
        format!("git() {{ command git -c user.name=a -c user.email=a@b \"$@\"; }}; {script}");
    shell.args(["-ec", &script]).current_dir(fixture.path(""));
    succeed(shell.env("GIT_CONFIG_GLOBAL", "/dev/null"))
}

#[test]
fn each_fix_is_one_fault_and_every_other_change_is_named() {
    let fixture = versions(FIXED, &OLD.replace('\n', "\r\n"))
        .with("src/tools.rs", "pub fn one() -> u8 { 1 }")
        .with("../old/src/util.rs", "pub fn one() -> u8 { 1 }")
        .with("build.rs", "fn main() {}");
    let report = fixture.json("faults --from ../old --no-doctests");
    assert_eq!(
        faults(&report),
        [
            "B::size: demo::b:failed",
            "LIMIT: demo::limit:failed",
            "label helper: demo::labels:failed",
            "renamed_module: demo::module:failed",
            "doubled scale: demo::doubles:failed",
            "guard guarded: demo::guards:failed",
            "aborts: demo::lives:crashed",
            "hangs: demo::ends:timeout",
        ]
    );
    assert_eq!(functions(&report["unviable"]), ["api"]);
    assert_eq!(
        functions(&report["unnoticed"]),
        ["encode", "round_trip", "tidied"]
    );
    assert_eq!(functions(&report["unmeasured"]), ["build.rs"]);
    assert_eq!(report["omissions"][0]["name"], "demo::broken");
    assert_eq!(fixture.read("src/lib.rs"), FIXED.as_bytes());

    let fault = &report["faults"][2];
    fixture.write("fault.diff", fault["patch"].as_str().unwrap());
    git(&fixture, "git apply fault.diff");
    let mut cargo = Command::new("cargo");
    cargo.args(["test", "--lib", "--", "labels", "limit"]);
    let output = cargo.current_dir(fixture.path("")).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(printed.contains("labels ... FAILED") && printed.contains("limit ... ok"));
}

#[test]
fn revisions_are_compared_without_touching_the_checkout_and_a_doctest_is_a_trigger() {
    let library = |body| {
        format!(
            "pub fn f() -> u8 {{{body}}}\n/// ```\n/// assert_eq!(demo::f(), 2);\n/// ```\npub struct A;"
        )
    };
    let fixture = Fixture::empty()
        .with("crate/Cargo.toml", PACKAGE)
        .with("crate/src/lib.rs", library("\n\n1\n"));
    git(
        &fixture,
        "git init -b main; git add .; git commit -m old; git tag v1",
    );
    fixture.write("crate/src/lib.rs", library("2"));
    git(&fixture, "git commit -am fixed");
    fixture.write("crate/src/lib.rs", "uncommitted");
    let state = || {
        git(
            &fixture,
            "git status --short; git reflog; git worktree list",
        )
    };
    let before = state();
    let report = fixture.json("faults crate#main --from v1 --out ../out");
    assert_eq!(
        report["faults"][0]["triggers"],
        json!(["doc::src/lib.rs - A (line 2)"])
    );
    assert_eq!(state(), before);
    fixture.fails("faults crate --from v9", 2, "git knows no revision `v9`");
}

#[test]
fn suites_are_scored_on_real_faults_which_are_in_no_mutation_score() {
    let fixture = versions(SMALL, &small_old());
    let sample = "sample --sizes 1,2 --count 20 --no-doctests";
    fixture.text(sample);
    let without = fixture.suites("results/demo.parquet");
    fixture.text("faults --from ../old --no-doctests");
    let table = fixture.text(&format!("{sample} --format csv"));
    let with = fixture.suites("results/demo.parquet");
    for column in ["ms_raw", "ms_normalized", "mutants"] {
        assert_eq!(
            with.column(column).unwrap(),
            without.column(column).unwrap()
        );
    }
    let tests = with.column("tests").unwrap().list().unwrap();
    let shares = with.column("real_faults").unwrap().f64().unwrap();
    for (row, share) in shares.iter().enumerate() {
        let suite = tests.get_as_series(row).unwrap();
        let names = suite.str().unwrap().iter().flatten();
        let triggers = names.filter(|name| ["demo::eighteen", "demo::greets"].contains(name));
        assert_eq!(share, Some(triggers.count() as f64 / 2.0));
    }
    fixture.text("sample results/demo --sizes 1,2 --count 20 --function greet --out ../part");
    let part = fixture.suites("../part/demo.parquet");
    let shares = part.column("real_faults").unwrap().f64().unwrap();
    for (row, share) in shares.iter().enumerate() {
        let suite = tests.get_as_series(row).unwrap();
        let mut names = suite.str().unwrap().iter().flatten();
        assert_eq!(share, Some(names.any(|name| name == "demo::greets").into()));
    }
    fixture.write("../suites.csv", table);
    let correlate = |file| {
        let command = format!("correlate {file} --score real_faults --metric ms_raw");
        let cells = fixture.json(&command)["overall"]["cells"].take();
        let is_it = |cell: &&Value| cell["metric"] == "ms_raw" && cell["score"] == "real_faults";
        list(&cells).iter().find(is_it).unwrap()["tau"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(
        correlate("results/demo.parquet"),
        correlate("../suites.csv")
    );
}

#[test]
fn an_experiment_says_which_faults_are_coupled_and_its_archive_says_the_same() {
    let experiment = "sizes = [1, 2]\ndoctests = false\n[[pairs]]\nfixed = 'project'\nfrom = 'old'\n\
                      faults = { is_adult = 'a boundary', greeting = 'another string' }";
    let fixture = versions(SMALL, &small_old()).with("../pairs.toml", experiment);
    let benchmark = fixture.json("run ../pairs.toml")["real_faults"].take();
    let [age, greeting] = &list(&benchmark["subjects"][0]["faults"])[..] else {
        panic!("{benchmark}");
    };
    assert_eq!(age["in_fix"]["operators"], json!(["boundary", "constant"]));
    assert_eq!(greeting["anywhere"]["coupled"], false);
    assert_eq!(greeting["kind"], "another string");
    assert_eq!(benchmark["coupled"]["share"]["mean"], 0.5);
    fixture.text("pack ../pairs.toml --archive ../study.tar");
    let unpacked = fixture.json("unpack ../study.tar --to ../unpacked");
    assert_eq!(unpacked["real_faults"], benchmark);
}

#[test]
#[ignore = "it downloads two releases"]
fn a_yanked_release_is_compared_like_any_other() {
    let report = Fixture::empty().json("faults slab@0.4.11 --from 0.4.10 --no-doctests");
    assert_eq!(functions(&report["faults"]), ["Slab<T>::get_disjoint_mut"]);
}
