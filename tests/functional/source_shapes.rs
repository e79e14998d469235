//! Rust source that is hard to instrument.

use serde_json::json;

use crate::fixture::{Fixture, list, measured_files, mutant, mutated_lines, omitted, package};

#[test]
fn code_that_is_not_compiled_has_no_line_and_no_mutant() {
    let fixture = Fixture::library(
        r#"#[cfg(windows)]
pub fn other() -> u8 { 1 }
pub fn here(n: u8) -> u8 {
    #[cfg(feature = "off")]
    let n = n + 1;
    #[cfg(unix)]
    let m = n + 2; //= 1
    match m { //= 1
        #[cfg(windows)]
        3 => return 4,
        _ => (), //= 1
    }
    #[cfg(windows)]
    { n - 5 }
    #[cfg(not(windows))]
    { n * 6 } //= 1
}
#[test] fn test() { assert_eq!(here(1), 6); }
"#,
    );
    fixture.check_states("src/lib.rs", "");
    assert_eq!(
        mutated_lines(&fixture.json("mutants"), "src/lib.rs"),
        [4, 7, 16]
    );
}

#[test]
fn test_code_is_neither_mutated_nor_counted() {
    let helper = "pub fn helper() -> u8 { 1 + 1 }";
    let fixture = Fixture::library(
        "pub fn product() -> u8 {
             #[cfg(test)] let _ = 7 + 7;
             1 }
         mod inner;
         #[cfg(test)] mod outer;
         #[cfg(all(test, unix))] fn both() -> u8 { 2 }
         #[core::prelude::v1::test] fn by_path() { assert_eq!(product() + 1, both()); }",
    )
    .with("src/inner.rs", format!("#![cfg(test)]\n{helper}"))
    .with("src/outer.rs", format!("mod deeper;\n{helper}"))
    .with("src/outer/deeper.rs", helper)
    .with("tests/integration.rs", helper);
    assert_eq!(
        fixture.json("coverage")["lines"],
        json!([{ "file": "src/lib.rs", "line": 3, "states": 1, "measured": true }])
    );
    let report = fixture.json("mutants --operators pit");
    assert_eq!(
        list(&report["mutants"]),
        &[mutant(&report, 3, "1", "0").clone()]
    );
}

#[test]
fn files_are_found_as_rustc_finds_them() {
    let function = "pub fn f(n: u8) -> u8 {\n    n + 1 //= 2\n}\n";
    let root = r#"
#[path = "elsewhere/named.rs"] mod named;
mod inline { pub mod file; #[path = "odd.rs"] pub mod odd; }
#[path = "twice.rs"] mod first;
#[path = "twice.rs"] mod second;
#[cfg_attr(unix, path = "chosen.rs")] mod platform;
mod included { include!("part.in"); }
#[test] fn test() {
    for n in 0..2 {
        named::sibling::f(n); inline::file::f(n); inline::odd::f(n); platform::f(n); included::f(n);
    }
    first::f(0); second::f(1);
}"#;
    let files = [
        "chosen.rs",
        "elsewhere/sibling.rs",
        "inline/file.rs",
        "inline/odd.rs",
        "part.in",
        "twice.rs",
    ];
    let files = files.map(|file| format!("code/{file}"));
    let fixture = Fixture::empty()
        .with(
            "Cargo.toml",
            package("demo", "[lib]\npath = \"code/root.rs\""),
        )
        .with("code/root.rs", root)
        .with("code/elsewhere/named.rs", "pub mod sibling;")
        .with("code/unused.rs", function);
    for file in &files {
        fixture.write(file, function);
    }
    let report = fixture.check_states("code/twice.rs", "");
    assert_eq!(measured_files(&report), files);
    assert_eq!(report["psc"], 0.2);
}

#[test]
fn functions_in_macros_and_the_arguments_of_known_macros_are_measured() {
    let cfg_if = "#[macro_export] macro_rules! cfg_if {
        (if #[cfg($m:meta)] { $($a:tt)* } else { $($b:tt)* }) => {
            #[cfg($m)] $crate::cfg_if! { @ $($a)* } #[cfg(not($m))] $crate::cfg_if! { @ $($b)* }
        };
        (@ $($all:tt)*) => { $($all)* };
    }";
    let source = r#"pub trait Twice { fn twice(self) -> Self; }
macro_rules! twice { ($($type:ty),*) => { $(impl Twice for $type {
    fn twice(self) -> $type { self * 2 } //= 2
})* } }
twice!(u8, i64);
cfg_if::cfg_if! { if #[cfg(windows)] {
    pub fn os() -> u8 { 3 }
} else {
    pub fn os() -> u8 { 4 } //= 1
} }
pub fn known(n: u8) -> String {
    cfg_if::cfg_if! { if #[cfg(unix)] {
        let list = vec![n + 5]; //= 1
    } else {
        let list = vec![n + 6];
    } }
    format!("{} {}", list[0] - n, matches!(n, it if it > 7)) //= 1
}
pub fn frozen() -> &'static str {
    stringify!(8 + 9) //= 1
}
#[test] fn test() {
    assert_eq!((1_u8.twice(), 5_i64.twice(), os()), (2, 10, 4));
    assert_eq!([&known(7), frozen()], ["5 false", "8 + 9"]);
}
"#;
    let fixture = Fixture::library(source)
        .with(
            "Cargo.toml",
            package("demo", "[dependencies]\ncfg_if.path = \"../cfg_if\""),
        )
        .with("../cfg_if/Cargo.toml", package("cfg_if", ""))
        .with("../cfg_if/src/lib.rs", cfg_if);
    let report = fixture.check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "code"), []);
    let report = fixture.json("mutants --operators pit");
    for (line, original, replacement) in [
        (3, "*", "/"),
        (9, "4", "5"),
        (13, "+", "-"),
        (17, "-", "+"),
        (17, ">", ">="),
    ] {
        assert_eq!(
            mutant(&report, line, original, replacement)["status"],
            "killed"
        );
    }
    assert_eq!(mutated_lines(&report, "src/lib.rs"), [3, 9, 13, 17, 20]);
}

#[test]
fn a_const_fn_is_measured_at_run_time_and_a_constant_has_no_line() {
    let fixture = Fixture::library(
        "pub const fn next(n: u8) -> u8 {
             n + 1 //= 1
         }
         pub const TWO: u8 = next(1);
         pub static SIX: u8 = 2 * 3;
         #[test] fn at_run_time() { assert_eq!(next(std::hint::black_box(4)), 5); }
         #[test] fn at_compile_time() { assert_eq!(TWO, 2); }",
    );
    let report = fixture.check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "code"), []);
    let report = fixture.json("mutants --matrix --operators pit");
    assert_eq!(
        mutant(&report, 2, "+", "-")["killed_by"],
        json!(["demo::at_compile_time", "demo::at_run_time"])
    );
    fixture.verify_all("--operators pit");
}

#[test]
fn a_const_fn_that_only_the_compiler_calls_has_no_false_survivor() {
    let report = Fixture::library(
        "const fn inner() -> u8 { 2 }
         const fn table() -> [u8; 1] { [inner()] }
         pub const fn both() -> u8 { 3 }
         pub const fn unused() -> u8 { 4 }
         pub static ALL: ([u8; 1], u8) = (table(), both());
         #[test] fn test() { assert_eq!(ALL, ([2], both())); }",
    )
    .json("mutants --operators pit");
    assert_eq!(mutant(&report, 1, "2", "3")["status"], "killed");
    assert_eq!(mutant(&report, 4, "4", "5")["status"], "uncovered");
    assert_eq!(mutant(&report, 3, "3", "4")["status"], "survived");
}

#[test]
fn strict_crates_of_every_edition_build() {
    let source = "#![no_std]\n#![forbid(unsafe_code)]\n#![deny(warnings)]\n#![no_implicit_prelude]
pub mod std { pub struct Some; }
pub fn sum(__lab: u8, site: u8) -> u8 {
    let mut state = 0; //= 1
    while state < __lab { state += site; } //= 3
    state //= 1
}
#[test] fn test() { if sum(2, 1) != 2 { ::core::panic!() } }
";
    let old = "use core::ops::Fn;\npub trait Old { fn f<T>(&self, u8, Map<T, u8>); }\npub struct Map<K, V>(K, V);\npub fn call(async: &Fn(u8) -> u8) -> u8 {\n    async(1) //= 0\n}";
    let fixture = Fixture::empty();
    for edition in ["2015", "2018", "2021", "2024"] {
        let manifest = package(
            "demo",
            "[lints.rust]\nunused = \"forbid\"\ndeprecated = \"forbid\"",
        );
        fixture.write("Cargo.toml", manifest.replace("2021", edition));
        fixture.write(
            "src/lib.rs",
            source.to_owned() + if edition == "2015" { old } else { "" },
        );
        fixture.check_states("src/lib.rs", "");
        assert_eq!(
            mutant(&fixture.json("mutants"), 8, "<", "<=")["status"],
            "killed"
        );
    }
}

#[test]
fn types_moves_and_drops_stay_as_they_were() {
    let source = r#"use std::{cell::RefCell, future::Future, task};
pub struct Noisy<'a>(&'a RefCell<String>, char);
impl Noisy<'_> { pub fn size(&self) -> u8 { 2 } }
#[cfg(test)] impl Drop for Noisy<'_> { fn drop(&mut self) { self.0.borrow_mut().push(self.1) } }
pub fn temporaries(log: &RefCell<String>) -> (u8, usize) {
    (Noisy(log, 'a').size().min(Noisy(log, 'b').size()), log.borrow().len())
}
pub fn literals() -> (u64, &'static i8, i128) { (3_000_000_000 as u64, &-128, 1 << 99) }
pub fn moved(a: String, b: String) -> String { a + &b }
pub fn diverges(n: Option<u8>) -> u8 { let Some(n) = n else { std::process::abort(); }; n }
pub fn hidden(n: u8) -> impl Fn(u8) -> u8 { move |it| it ^ n }
pub fn chain(n: Option<u8>) -> u8 { 'out: { if let Some(n) = n && n > 2 { break 'out n; } 7 } }
pub async fn later(n: u8) -> u8 { async move { n - 1 }.await }
#[test] fn test() {
    let log = RefCell::default();
    assert_eq!((temporaries(&log), log.take()), ((2, 0), "ba".into()));
    assert_eq!(literals(), (3_000_000_000, &-128, 1 << 99));
    assert_eq!(moved("a".into(), "b".into()), "ab");
    assert_eq!([diverges(Some(4)), hidden(1)(3), chain(Some(2)), chain(Some(3))], [4, 2, 7, 3]);
    let context = &mut task::Context::from_waker(task::Waker::noop());
    assert_eq!(std::pin::pin!(later(3)).poll(context), task::Poll::Ready(2));
}"#;
    let fixture =
        Fixture::library(source).with("Cargo.toml", package("demo", "").replace("2021", "2024"));
    assert_eq!(fixture.verify_all("")["mutants"]["unmeasured"], 0);
}

#[test]
fn columns_count_characters_whatever_stands_before() {
    let source = "\u{feff}#!/usr/bin/env run\r\n\tpub fn f() -> (&'static str, u8) { (\"é☃\r\n😀\", 4) }\r\n\
        #[test] fn test() { assert_eq!(f(), (\"é☃\\n😀\", 4)); }\r\n";
    let fixture = Fixture::library(source);
    let report = fixture.json("mutants --operators pit");
    assert_eq!(mutant(&report, 3, "4", "5")["column"], 5);
    fixture.verify_all("--operators pit");
}

#[test]
fn a_file_that_cannot_be_parsed_is_named_and_counts_as_not_covered() {
    let report =
        Fixture::library("mod odd;\npub fn f() -> u8 { odd::g() }\n#[test] fn test() { f(); }")
            .with(
                "src/odd.rs",
                "pub fn g() -> u8 { 1 }\n#[cfg(any())] fn h() { 1 as Fn(u8); }\n",
            )
            .json("coverage");
    assert_eq!(measured_files(&report), ["src/lib.rs", "src/odd.rs"]);
    assert_eq!(report["lc"], 0.5);
    let omission = &report["omissions"][0];
    assert_eq!(
        (&omission["file"], &omission["amount"]),
        (&json!("src/odd.rs"), &json!(2))
    );
}

#[test]
fn skipped_mutants_are_counted_and_not_run() {
    let fixture = Fixture::library(
        "#[cfg_attr(any(), mutants::skip)] pub fn a() -> u8 { 1 }
         pub fn b(n: u8) {
             let _ = n + 2; // lab: skip
             // lab: skip(constant)
             let _ = n + 3;
             let _ = (\"// lab: skip\", 4);
         }",
    );
    let report = fixture.json("mutants --list --operators pit");
    let originals: Vec<_> = list(&report["mutants"])
        .iter()
        .map(|mutant| &mutant["original"])
        .collect();
    assert_eq!(originals, ["+", "4"]);
    assert_eq!(omitted(&report, "mutant").len(), 4);
    fixture.write(
        "src/lib.rs",
        "pub fn f() -> u8 { 1 } // lab: skip(constants)",
    );
    fixture.fails("mutants --list", 2, "src/lib.rs: line 1 skips `constants`");
}

#[test]
fn an_error_that_points_at_nothing_of_ours_is_traced_to_its_cause() {
    // Reading this type would take endlessly many instances of its impl.
    let report = Fixture::library(
        "pub struct Nest<T>(T, Option<Box<&'static Nest<(T, u8)>>>) where T: 'static;
         pub fn first(it: &Nest<u8>, n: u8) -> u8 {
             it.0 + n //= 2
         }
         #[test] fn test() { for n in 0..2 { first(&Nest(1, None), n); } }",
    )
    .check_states("src/lib.rs", "");
    assert_eq!(
        omitted(&report, "variable"),
        [("it", "its value is opaque")]
    );
}

#[test]
fn repetitions_and_operators_from_a_macros_caller_are_measured() {
    let source = r#"macro_rules! make { ($op:tt: $($v:ident),*) => {
    pub fn all($($v: bool),*) -> bool {
        $($v)&&* //= 1
    }
    pub fn sum($($v: i32),*) -> i32 {
        $(let $v = $v * 2;)* //= 2
        0 $(+ $v)* //= 1
    }
    pub fn mixed(x: i32) -> i32 { x + 1 $op 3 } //= 1
} }
make!(*: a, b);
macro_rules! getter { ($e:expr) => { pub fn get() -> u8 { $e } } } //= 0
getter!({
    1 + 2 //= 0
});
#[test] fn test() { assert_eq!((all(true, true), sum(1, 2), mixed(2)), (true, 6, 5)); }
"#;
    let fixture = Fixture::library(source);
    let report = fixture.check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "code"), []);
    assert_eq!(fixture.verify_all("")["mutants"]["unviable"], 0);
}

#[test]
fn a_read_that_breaks_a_caller_is_withdrawn_and_the_caller_keeps_its_own() {
    // Once borrowed, the `Rc` would stay in the future, which would then not be `Send`.
    let report = Fixture::library(
        "pub async fn local() {
             let counted = std::rc::Rc::new(1); //= 0
             drop(counted); //= 0
             async {}.await //= 0
         }
         pub fn caller(n: u8) -> impl Send {
             (local(), n) //= 2
         }
         #[test] fn test() { caller(0); caller(1); }",
    )
    .check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "code"), []);
}
