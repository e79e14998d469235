//! Proc macros: their mutants, lines and states belong to the tests whose compilation expands them.

use serde_json::Value;

use crate::fixture::{Fixture, list, mutant, omitted, package};

const PROC_MACRO: &str = "[lib]\nproc-macro = true\n";

/// One macro of each kind, a helper library, and a unit test.
const MACROS: &str = r#"use proc_macro::TokenStream;
#[proc_macro]
pub fn double(input: TokenStream) -> TokenStream {
    let number: u32 = input.to_string().parse().unwrap();
    let wasted = number / 3;
    (helper::twice(number)).to_string().parse().unwrap()
}
#[proc_macro_derive(Named)]
pub fn named(input: TokenStream) -> TokenStream {
    let name = input.into_iter().nth(2).unwrap();
    format!("impl {name} {{ pub const LENGTH: usize = {}; }}", length(&name.to_string())).parse().unwrap()
}
#[proc_macro_attribute]
pub fn short(_: TokenStream, item: TokenStream) -> TokenStream {
    if item.to_string().len() > 40 {
        return "compile_error!(\"long\");".parse().unwrap();
    }
    item
}
fn length(name: &str) -> usize {
    name.len() + 1
}
#[test]
fn empty() { assert!(length("") < 2); }
"#;

const FACADE: &str = r#"//! ```
//! assert_eq!(demo::double!(4), 8);
//! ```
//! ```compile_fail
//! #[demo::short] fn a_function_whose_name_is_far_too_long_for_that() {}
//! ```
pub use macros::*;
#[derive(Named)]
pub struct Point;
"#;

fn facade() -> Fixture {
    let helper = "[dependencies]\nhelper.path = \"../helper\"\n";
    Fixture::empty()
        .with(
            "Cargo.toml",
            package(
                "demo",
                "[dependencies]\nmacros.path = \"macros\"\n[workspace]",
            ),
        )
        .with("src/lib.rs", FACADE)
        .with(
            "macros/Cargo.toml",
            package("macros", &format!("{PROC_MACRO}{helper}")),
        )
        .with("macros/src/lib.rs", MACROS)
        .with("helper/Cargo.toml", package("helper", ""))
        .with(
            "helper/src/lib.rs",
            "pub fn twice(number: u32) -> u32 {\n    number * 2\n}\n",
        )
        .with(
            "tests/uses.rs",
            "#[test] fn two() { assert_eq!(demo::double!(2), 4); }
             #[test] fn point() { assert_eq!(demo::Point::LENGTH, 6); }",
        )
        .with("examples/brief.rs", "#[demo::short] fn main() {}")
}

/// A package with only this macro, and one file of tests.
fn alone(source: &str, tests: &str) -> Fixture {
    Fixture::library(&format!("use proc_macro::TokenStream;\n{source}"))
        .with("Cargo.toml", package("demo", PROC_MACRO))
        .with("tests/uses.rs", tests)
}

fn killers(mutant: &Value) -> Vec<&str> {
    list(&mutant["killed_by"])
        .iter()
        .filter_map(Value::as_str)
        .collect()
}

#[test]
fn a_facade_is_measured_with_its_macros_and_agrees_with_plain_edits() {
    let fixture = facade();
    let options = "--operators cargo-mutants";
    let report = fixture.json(&format!("mutants --matrix {options}"));
    let doctest = "doc::src/lib.rs - (line 1)";
    assert_eq!(
        killers(mutant(&report, 2, "*", "+")),
        [doctest],
        "2 + 2 is 2 * 2"
    );
    assert_eq!(
        killers(mutant(&report, 21, "+", "*")),
        ["demo/tests/uses::point"]
    );
    assert_eq!(mutant(&report, 5, "/", "%")["status"], "survived");
    let refused = ["demo/examples/brief", "doc::src/lib.rs - (line 4)"];
    assert_eq!(killers(mutant(&report, 15, ">", "<")), refused);
    assert_eq!(omitted(&report, "mutant"), []);
    fixture.verify_all(options);
}

#[test]
fn an_expansion_counts_for_the_test_around_it_or_else_for_all_that_are_built_with_it() {
    let fixture = facade();
    let covered = |test: &str| {
        let report = fixture.json(&format!("coverage --test {test} --file macros/src/lib.rs"));
        let lines = list(&report["lines"])
            .iter()
            .filter(|line| line["states"] != 0);
        Vec::from_iter(lines.filter_map(|line| line["line"].as_u64()))
    };
    assert_eq!(covered("two"), [4, 5, 6, 10, 11, 21]);
    let report = fixture.json("coverage");
    assert_eq!(report["lc"], 1.0, "{report}");
    let is_in_helper = |line: &&Value| line["file"] == "helper/src/lib.rs";
    assert_eq!(
        list(&report["lines"]).iter().find(is_in_helper).unwrap()["states"],
        2
    );
}

#[test]
fn a_macro_without_integration_tests_is_tested_by_its_facade() {
    let output = facade().run("mutants --package macros --no-rebuild");
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(notes.contains("the tests of demo run too"), "{notes}");
    assert!(notes.contains("leave out --no-rebuild"), "{notes}");
}

#[test]
fn deleting_the_only_arm_that_gives_a_match_its_type_is_unviable() {
    let source = "pub fn length(text: Option<&str>) -> usize {
        let text = match text { Some(text) => text, _ => return 0 };
        text.len() }";
    let report = Fixture::library(source).json("mutants --list --operators cargo-mutants");
    assert_eq!(
        mutant(&report, 2, "Some(text) => text,", "")["status"],
        "unviable"
    );
}

#[test]
fn a_mutant_that_only_changes_what_the_macro_remembers_is_killed() {
    let source = "static NEXT: std::sync::Mutex<i32> = std::sync::Mutex::new(5);
        #[proc_macro] pub fn next(_: TokenStream) -> TokenStream {
            let mut next = NEXT.lock().unwrap();
            let now = next.to_string();
            *next += 1;
            now.parse().unwrap() }";
    let tests = "#[test] fn counts() { assert_eq!([demo::next!(), demo::next!()], [5, 6]); }";
    let report = alone(source, tests).json("mutants --operators cargo-mutants");
    assert_eq!(mutant(&report, 6, "+=", "-=")["status"], "killed");
}

#[test]
fn screening_sees_spans_lints_panics_and_endless_loops_and_changes_no_result() {
    let source = r##"#[proc_macro] pub fn local(_: TokenStream) -> TokenStream {
            let (mut left, mut span) = (1_u64, proc_macro::Span::call_site());
            while left > 0 { left -= 1; }
            if left == 1 { span = proc_macro::Span::mixed_site(); }
            proc_macro::TokenTree::from(proc_macro::Ident::new("x", span)).into() }
        #[proc_macro] pub fn odd(_: TokenStream) -> TokenStream {
            let allow = if 1 != 2 { "#[allow(deprecated)]" } else { "" };
            format!("{allow} fn odd() {{ old() }}").parse().unwrap() }"##;
    let tests = "#![deny(deprecated)]
        #[deprecated] fn old() {}
        demo::odd!();
        #[test] fn finds() { let x = 1; assert_eq!(demo::local!(), 1); }";
    let fixture = alone(source, tests);
    let command = "mutants --matrix --operators cargo-mutants";
    let report = fixture.json(command);
    assert_eq!(mutant(&report, 4, "-=", "/=")["status"], "timeout");
    assert_eq!(
        mutant(&report, 5, "==", "!=")["status"],
        "killed",
        "only a span differs"
    );
    assert_eq!(
        mutant(&report, 8, "!=", "==")["status"],
        "killed",
        "only a lint fails"
    );
    let slow = fixture.json(&format!("{command} --no-shortcut screening"));
    assert_eq!(report["mutants"], slow["mutants"]);
}

#[test]
fn a_test_that_has_cargo_expand_the_macro_covers_and_kills() {
    let source = r#"#[proc_macro] pub fn small(input: TokenStream) -> TokenStream {
            if input.to_string().len() > 3 { panic!("too long") }
            TokenStream::new() }"#;
    // As trybuild does, it writes a package of its own, and reads what the compiler says.
    let tests = r#"#[test] fn refuses() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/target/ui");
        std::fs::create_dir_all(folder).unwrap();
        let manifest = "package.name = 'ui'\npackage.edition = '2021'\nlib.path = 'ui.rs'\ndependencies.demo.path = '../..'\n[workspace]";
        std::fs::write(format!("{folder}/Cargo.toml"), manifest).unwrap();
        std::fs::write(format!("{folder}/ui.rs"), "demo::small!(long);").unwrap();
        let mut cargo = std::process::Command::new(env!("CARGO"));
        let output = cargo.args(["check", "--offline"]).current_dir(folder).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("too long"));
    }"#;
    let fixture = alone(source, tests);
    let output = fixture.run("mutants --operators cargo-mutants --format json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(mutant(&report, 3, ">", "<")["status"], "killed");
    assert_eq!(mutant(&report, 3, ">", ">=")["status"], "survived");
    assert!(!String::from_utf8_lossy(&output.stderr).contains("plain edits"));
    assert_eq!(fixture.json("coverage")["lc"], 0.5);
}

/// Macros that write tests, and one that has the compiler read a literal.
const WRITING_TESTS: &str = r##"#[proc_macro] pub fn cases(_: TokenStream) -> TokenStream {
    let mut text = String::new();
    for n in (0..3).filter(|n| *n < 2) { text.push_str(&format!("#[test] fn case_{n}() {{ assert!({n} != 2); }}")); }
    text.parse().unwrap() }
#[proc_macro] pub fn skipped(_: TokenStream) -> TokenStream {
    let mark = if 3 != 4 { "#[ignore]" } else { "" };
    format!("#[test] {mark} fn never() {{ panic!() }}").parse().unwrap() }
#[proc_macro] pub fn lexed(_: TokenStream) -> TokenStream {
    let _ = if 1 == 2 { "0x" } else { "0" }.parse::<TokenStream>();
    TokenStream::new() }"##;

#[test]
fn a_test_that_a_mutant_adds_kills_it_and_so_does_an_error_beside_equal_tokens() {
    let fixture = alone(WRITING_TESTS, "demo::cases!(); demo::lexed!();")
        .with("tests/other.rs", "demo::skipped!();");
    let options = "--operators cargo-mutants --exclude-re Default";
    let report = fixture.json(&format!("mutants {options}"));
    assert_eq!(
        killers(mutant(&report, 4, "<", "<=")),
        ["tests/uses::case_0"]
    );
    assert_eq!(
        mutant(&report, 4, "<", ">")["status"],
        "survived",
        "no test is left"
    );
    assert_eq!(killers(mutant(&report, 7, "!=", "==")), ["tests/other"]);
    assert_eq!(mutant(&report, 10, "==", "!=")["status"], "killed");
    fixture.verify_all(options);
    let skipping = fixture.json(&format!("mutants {options} --skip case_2"));
    assert_eq!(mutant(&skipping, 4, "<", "<=")["status"], "survived");
}

#[test]
fn on_a_plain_edit_a_doctest_fails_by_a_denied_lint_and_not_by_being_gone() {
    let macros = r##"use proc_macro::TokenStream;
        #[proc_macro] pub fn odd(_: TokenStream) -> TokenStream {
            let allow = if 1 != 2 { "#[allow(deprecated)]" } else { "" };
            format!("{allow} fn odd() {{ old() }}").parse().unwrap() }
        #[proc_macro] pub fn documented(_: TokenStream) -> TokenStream {
            let text = if 3 != 4 { "```\nassert!(true);\n```" } else { "" };
            format!("#[doc = {text:?}] pub struct Thing;").parse().unwrap() }"##;
    let library = "//! ```
//! #![deny(deprecated)]
//! #[deprecated] fn old() {}
//! demo::odd!();
//! fn main() {}
//! ```
pub use macros::*;
documented!();";
    let dependency = "[dependencies]\nmacros.path = \"macros\"\n[workspace]";
    let fixture = Fixture::library(library)
        .with("Cargo.toml", package("demo", dependency))
        .with("macros/Cargo.toml", package("macros", PROC_MACRO))
        .with("macros/src/lib.rs", macros);
    let options = "--operators cargo-mutants --exclude-re Default";
    let output = fixture.run(&format!("mutants {options} --format json"));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(mutant(&report, 3, "!=", "==")["status"], "killed");
    assert_eq!(mutant(&report, 6, "!=", "==")["status"], "survived");
    let stderr = String::from_utf8_lossy(&output.stderr);
    let (_, while_rebuilding) = stderr.split_once("rebuilding plain edits").unwrap();
    assert!(
        while_rebuilding.contains("survived "),
        "a rebuild is told as it ends: {stderr}"
    );
    fixture.verify_all(options);
}
