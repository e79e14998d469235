//! A run after an edit keeps what it can, and equals a cold run.

mod hidden_ties;
mod new_tests;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::Value;

use crate::fixture::{Fixture, SAMPLED, mutant};

const COMMAND: &str = "mutants --matrix --operators pit --format json";

/// Only mutants of `first` lead to `fallback`.
const DETOUR: &str = "
pub fn first(n: u8) -> u8 { if n > 5 { fallback(n) } else { n } }
pub fn fallback(n: u8) -> u8 { n }
pub fn other(n: u8) -> u8 { n * 2 }
#[test] fn at() { assert_eq!(first(5), 5) }
#[test] fn apart() { assert_eq!(other(3), 6) }
";

struct Rerun {
    before: Value,
    after: Value,
    /// How many pairs were kept, and how many there are. `None` if none was kept.
    kept: Option<(u32, u32)>,
}

fn run(fixture: &Fixture, options: &str) -> (Value, Option<(u32, u32)>) {
    let output = fixture.run(&format!("{COMMAND} {options}"));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    let kept = stderr
        .lines()
        .find(|line| line.contains("kept from the last run"))
        .map(|line| {
            let mut numbers = line.split(' ').flat_map(str::parse);
            (numbers.next().unwrap(), numbers.next().unwrap())
        });
    (serde_json::from_slice(&output.stdout).unwrap(), kept)
}

/// Runs before and after one replacement in a file, and checks the latter against a cold run.
#[track_caller]
fn check(fixture: &Fixture, file: &str, from: &str, to: &str) -> Rerun {
    let (before, _) = run(fixture, "");
    let text = String::from_utf8(fixture.read(file)).unwrap();
    assert!(text.contains(from));
    fixture.write(file, text.replacen(from, to, 1));
    let (after, kept) = run(fixture, "");
    assert_eq!(
        (after.clone(), None),
        run(fixture, "--no-shortcut reuse"),
        "{from} to {to}"
    );
    Rerun {
        before,
        after,
        kept,
    }
}

/// The edit is outside `probe`, and flips the verdict on its `>` to `>=`.
#[track_caller]
fn check_far_reach(fixture: Fixture, file: &str, from: &str, to: &str) {
    let rerun = check(&fixture, file, from, to);
    let statuses =
        [&rerun.before, &rerun.after].map(|report| mutant(report, 1, ">", ">=")["status"].clone());
    assert_eq!(statuses, ["survived", "killed"]);
}

/// A library whose mutant `>` to `>=` makes its test assert this.
fn probing(assertion: &str, rest: &str) -> Fixture {
    Fixture::library(&format!(
        "pub fn probe(n: u8) -> bool {{ n > 5 }}\n{rest}\n#[test] fn it() {{ assert!(!probe(5) || {assertion}) }}"
    ))
}

#[test]
fn pairs_whose_mutated_run_entered_the_edited_function_run_again() {
    let rerun = check(
        &Fixture::library(DETOUR),
        "src/lib.rs",
        "u8 { n }\npub fn other",
        "u8 {\n n / 2 }\npub fn other",
    );
    assert_eq!(mutant(&rerun.before, 2, ">", ">=")["status"], "survived");
    assert_eq!(mutant(&rerun.after, 2, ">", ">=")["status"], "killed");
    // All but `>` to `>=` and to `<=`.
    let (kept, all) = rerun.kept.unwrap();
    assert_eq!(all - kept, 2);
}

#[test]
fn only_a_test_that_is_edited_or_new_runs_again() {
    let fixture = Fixture::library(DETOUR);
    let rerun = check(
        &fixture,
        "src/lib.rs",
        "assert_eq!(other(3), 6)",
        "other(3);",
    );
    assert_eq!(mutant(&rerun.after, 4, "2", "3")["status"], "survived");
    assert_eq!(rerun.kept, Some((4, 7)));
    let added = "#[test]\nfn strict() { assert_eq!(other(1), 2) }\n\n#[test] fn at";
    assert_eq!(
        check(&fixture, "src/lib.rs", "#[test] fn at", added).kept,
        Some((7, 10))
    );
}

#[test]
fn a_test_that_another_calls_counts_as_a_part_of_both() {
    let fixture = probing(
        "{ helper(); true }",
        "#[test] fn helper() { assert!(!cfg!(test) || 1 < 2 || !std::thread::current().name().unwrap().eq(\"it\")) }",
    );
    check_far_reach(fixture, "src/lib.rs", "1 < 2", "2 < 1");
}

#[test]
fn an_impl_in_a_body_reaches_runs_that_never_enter_it() {
    let rest = "pub trait Flag { const ON: bool; } pub fn holder() { impl Flag for u8 { const ON: bool = true; } }";
    check_far_reach(probing("u8::ON", rest), "src/lib.rs", "= true", "= false");
}

#[test]
fn so_does_one_from_a_macro() {
    let rest = "pub trait Flag { const ON: bool; }
        macro_rules! flag { ($on:expr) => { impl Flag for u8 { const ON: bool = $on; } } }
        pub fn holder() { flag!(true); }";
    check_far_reach(probing("u8::ON", rest), "src/lib.rs", "(true)", "(false)");
}

#[test]
fn so_do_the_types_behind_impl_trait_and_async() {
    let size = "#[cfg(test)] fn size<T>(_: fn() -> T) -> usize { std::mem::size_of::<T>() }";
    let rest = format!("{size} pub fn hidden() -> impl Sized {{ [0_u8; 1] }}");
    check_far_reach(
        probing("size(hidden) < 50", &rest),
        "src/lib.rs",
        "; 1]",
        "; 99]",
    );
    let rest = format!(
        "{size} pub async fn hidden() {{ let a = [0_u8; 1]; async {{}}.await; std::hint::black_box(&a); }}"
    );
    check_far_reach(
        probing("size(hidden) < 50", &rest),
        "src/lib.rs",
        "; 1]",
        "; 99]",
    );
}

#[test]
fn so_does_a_const_fn() {
    let rest = "const fn on() -> bool { 'a' == 'a' } const ON: bool = on();";
    check_far_reach(probing("ON", rest), "src/lib.rs", "'a' ==", "'b' ==");
}

#[test]
fn so_does_a_line_that_a_test_can_see() {
    check_far_reach(
        probing("line!() == 3", "pub fn above() { }"),
        "src/lib.rs",
        "{ }",
        "{\n}",
    );
}

#[test]
fn so_does_text_that_a_test_or_the_build_reads() {
    let rest = "pub fn holder() -> char { 'a' }";
    let has_mark = |text: &str| format!("{text}.contains(&format!(\"'{{}}'\", char::from(97)))");
    let read = has_mark("std::fs::read_to_string(file!()).unwrap()");
    check_far_reach(probing(&read, rest), "src/lib.rs", "'a'", "'b'");
    let script = format!(
        "fn main() {{ println!(\"cargo:rustc-env=MARK={{}}\", {}) }}",
        has_mark("std::fs::read_to_string(\"src/lib.rs\").unwrap()")
    );
    let fixture = probing("env!(\"MARK\") == \"true\"", rest).with("build.rs", script);
    check_far_reach(fixture, "src/lib.rs", "'a'", "'b'");
}

#[test]
fn so_does_a_data_file_or_a_variable() {
    let fixture = probing("std::fs::read(\"data\").unwrap() == b\"a\"", "").with("data", "a");
    check_far_reach(fixture, "data", "a", "b");
    let fixture = probing("std::env::var_os(\"STRICT\").is_none()", "");
    run(&fixture, "");
    let output = fixture
        .command(COMMAND)
        .env("STRICT", "1")
        .output()
        .unwrap();
    let report = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(mutant(&report, 1, ">", ">=")["status"], "killed");
}

#[test]
fn a_slow_mutant_survives_whether_or_not_an_edit_brings_it_within_the_budget() {
    // The mutant takes two million steps, and is stopped before the edited function.
    let fixture = Fixture::library(
        "pub fn probe(n: u8) -> bool { if n > 5 { for _ in LONG {} } n == 9 }
         pub fn later() { for _ in SHORT {} }
         const LONG: std::ops::Range<u32> = 0..2_000_000;
         const SHORT: std::ops::Range<u32> = 0..1;
         #[test] fn it() { assert!(!probe(5)); later() }",
    );
    let rerun = check(&fixture, "src/lib.rs", "in SHORT", "in LONG");
    assert_eq!(mutant(&rerun.before, 1, ">", ">=")["status"], "survived");
    assert_eq!(mutant(&rerun.after, 1, ">", ">=")["status"], "survived");
}

#[test]
fn an_edit_of_a_test_that_another_needs_runs_that_one_again() {
    let fixture = Fixture::library(
        "pub fn double(n: u8) -> u8 { n * 2 }
         static INPUT: std::sync::OnceLock<u8> = std::sync::OnceLock::new();
         #[test] fn a_sets() { INPUT.set(5).unwrap() }
         #[test] fn b_uses() { let n = *INPUT.get().unwrap(); assert_eq!(double(n), n + n) }",
    );
    let rerun = check(&fixture, "src/lib.rs", "set(5)", "set(0)");
    assert_eq!(mutant(&rerun.before, 1, "2", "3")["status"], "killed");
    assert_eq!(mutant(&rerun.after, 1, "2", "3")["status"], "survived");
}

#[test]
fn a_damaged_history_is_ignored() {
    let fixture = Fixture::library(DETOUR);
    let (first, _) = run(&fixture, "");
    assert_eq!(run(&fixture, ""), (first.clone(), Some((7, 7))));
    let entries = |folder| std::fs::read_dir(folder).into_iter().flatten().flatten();
    for file in entries(fixture.path("../cache")).flat_map(|folder| entries(folder.path())) {
        if file.file_name().to_string_lossy().starts_with("history-") {
            let mut bytes = std::fs::read(file.path()).unwrap();
            *bytes.last_mut().unwrap() ^= 1;
            std::fs::write(file.path(), bytes).unwrap();
        }
    }
    assert_eq!(run(&fixture, ""), (first, None));
}

#[test]
fn any_series_of_edits_and_commands_ends_as_a_cold_run_does() {
    let edits = [
        ("n < 0", "n <= -1"),
        ("steps * 2", "steps\n + steps"),
        ("n + 1", "1 + n"),
        ("i % 3 == 2", "(i + 1) % 3 == 0"),
        ("classify(2);", "assert_eq!(classify(3), 4);"),
        ("9\n", "n.min(9)\n"),
    ];
    let (fixture, mut random) = (Fixture::library(SAMPLED), ChaCha8Rng::seed_from_u64(1));
    let mut text = SAMPLED.to_owned();
    for _ in 0..8 {
        let (one, other) = edits[random.random_range(0..edits.len())];
        text = if text.contains(other) {
            text.replacen(other, one, 1)
        } else {
            text.replacen(one, other, 1)
        };
        fixture.write("src/lib.rs", &text);
        fixture.text(&format!(
            "mutants --operators pit {}",
            ["", "--matrix", "--list"][random.random_range(0..3)]
        ));
    }
    let first_kills = fixture.json("mutants --operators pit");
    let (matrix, kept) = run(&fixture, "");
    assert!(kept.is_some());
    let cold = Fixture::library(&text);
    assert_eq!(first_kills, cold.json("mutants --operators pit"));
    assert_eq!(matrix, run(&cold, "--no-shortcut reuse").0);
}

#[test]
fn code_that_runs_before_main_is_mutated_and_its_edits_are_seen() {
    let rest =
        "static ON: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
        extern \"C\" fn start() { ON.store('a' == 'a', std::sync::atomic::Ordering::SeqCst) }
        #[used] #[link_section = \".init_array\"] static START: extern \"C\" fn() = start;";
    let is_on = "ON.load(std::sync::atomic::Ordering::SeqCst)";
    check_far_reach(probing(is_on, rest), "src/lib.rs", "'a' ==", "'b' ==");
    let (report, _) = run(
        &probing(
            is_on,
            &format!("{rest} #[test] fn on() {{ assert!({is_on}) }}"),
        ),
        "",
    );
    assert_eq!(mutant(&report, 3, "==", "!=")["status"], "killed");
}

#[test]
fn a_rerun_compiles_only_the_crates_that_an_edit_reaches() {
    let fixture = Fixture::library(
        "pub const LIMIT: u8 = 3; pub fn over(n: u8) -> bool { n > LIMIT }
         #[cfg(test)] mod checks;",
    )
    .with(
        "src/checks.rs",
        "#[test] fn low() { assert!(!crate::over(0)) }",
    )
    .with(
        "tests/outer.rs",
        "#[test] fn high() { assert!(demo::over(9)) }",
    )
    .with_script(
        "../logging",
        "echo \"$@\" >> \"$(dirname \"$0\")/calls\"; exec \"$@\"",
    );
    let wrapper = fixture.path("../logging");
    let fixture = fixture.with_variable("RUSTC_WRAPPER", wrapper);
    let (before, _) = run(&fixture, "");
    fixture.write("../calls", "");
    fixture.write(
        "tests/outer.rs",
        "#[test] fn high() { assert!(demo::over(4)) }",
    );
    run(&fixture, "--no-rebuild");
    let calls = String::from_utf8(fixture.read("../calls")).unwrap();
    assert!(
        calls.contains("tests/outer.rs") && !calls.contains("src/lib.rs"),
        "{calls}"
    );

    // Another kind of build sees an edit in between, which is then undone.
    let checks = fixture.read("src/checks.rs");
    fixture.write(
        "src/checks.rs",
        "#[test] fn other() { assert!(crate::over(5)) }",
    );
    fixture.json("coverage");
    fixture.write("src/checks.rs", checks);
    assert_eq!(run(&fixture, "").0["tests"], before["tests"]);
    assert!(
        !fixture
            .text("coverage --format json")
            .contains("checks::other")
    );
}
