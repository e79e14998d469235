//! An edit of test code reaches older tests in ways that no name shows, and a rerun follows it.

use serde_json::Value;

use crate::fixture::{Fixture, mutant, package};

const MATRIX: &str = "mutants --matrix --operators pit";

/// Functions whose mutant `>` to `>=` only a strict test kills, one to a line.
fn probes(count: usize) -> String {
    let probe = |line| format!("pub fn probe{line}(n: u8) -> bool {{ n > 5 }}\n");
    (1..=count).map(probe).collect()
}

/// A library that depends on one crate from a registry, which is vendored beside it.
fn with_download(library: &str, name: &str, download: &str) -> Fixture {
    let source = "source.crates-io.replace-with = \"own\"\nsource.own.directory = \"../vendor\"";
    let dependency = format!("[dependencies]\n{name} = \"0.1\"");
    Fixture::library(library)
        .with("Cargo.toml", package("demo", &dependency))
        .with(".cargo/config.toml", source)
        .with("../vendor/one/.cargo-checksum.json", "{\"files\":{}}")
        .with("../vendor/one/Cargo.toml", package(name, ""))
        .with("../vendor/one/src/lib.rs", download)
}

#[track_caller]
fn edit(fixture: &Fixture, file: &str, edits: &[(&str, &str)]) {
    let mut text = String::from_utf8(fixture.read(file)).unwrap();
    for (from, to) in edits {
        assert!(text.contains(from), "{from}");
        text = text.replacen(from, to, 1);
    }
    fixture.write(file, text);
}

fn statuses(report: &Value, count: u64) -> Vec<&str> {
    let status = |line| mutant(report, line, ">", ">=")["status"].as_str().unwrap();
    (1..=count).map(status).collect()
}

#[test]
fn an_import_or_an_inferred_impl_that_changes_an_older_test_runs_that_test_again() {
    let download =
        "pub trait Strict: Sized { fn is_lax(self) -> bool { false } } impl Strict for u8 {}
        pub mod hiding { pub fn drop(_: u8) { panic!() } }";
    let rest = "
        pub struct Client<T>(pub T);
        pub trait Lax { fn is_lax(&self) -> bool { true } } impl Lax for u8 {}
        pub trait Drained { fn take(&self, _: u64) -> u8 { 0 } } impl Drained for std::io::Empty {}
        pub use far::*;
        mod far { #[cfg(test)] pub fn distant() -> bool { !false } }
        #[cfg(test)] mod methods { use crate::Lax; /* trait */
            #[test] fn it() { assert!(!crate::probe1(5) || 0_u8.is_lax()) } }
        #[cfg(test)] mod prelude { /* glob */
            #[test] fn it() { if crate::probe2(5) { drop(0) } } }
        #[cfg(test)] mod standard { use crate::Drained; /* standard */
            #[test] fn it() { assert!(!crate::probe3(5) || size_of_val(&std::io::empty().take(0)) == 1) } }
        #[cfg(test)] mod inferred { struct Fake; impl crate::Client<Fake> { fn lax() -> bool { 1 < 2 } }
            #[test] fn it() { assert!(!crate::probe4(5) || crate::Client::lax()) } }
        #[test] fn through_a_glob() { assert!(!probe5(5) || distant()) }";
    let fixture = with_download(&(probes(5) + rest), "helper", download);
    assert_eq!(statuses(&fixture.json(MATRIX), 5), ["survived"; 5]);
    let edits = [
        ("/* trait */", "use helper::Strict;"),
        ("/* glob */", "use helper::hiding::*;"),
        ("/* standard */", "use std::io::Read;"),
        ("1 < 2", "2 < 1"),
        ("!false", "false"),
    ];
    edit(&fixture, "src/lib.rs", &edits);
    assert_eq!(statuses(&fixture.json(MATRIX), 5), ["killed"; 5]);
}

#[test]
fn so_does_an_impl_that_a_foreign_macro_makes_in_a_new_test() {
    let download = "#[macro_export] macro_rules! tighten {
        ($t:ty) => { impl $t { fn is_lax(&self) -> bool { false } } } }";
    let rest =
        "pub struct Gate; pub trait Lax { fn is_lax(&self) -> bool { true } } impl Lax for Gate {}
        #[test] fn old() { assert!(!probe1(5) || Gate.is_lax()) } // new";
    let fixture = with_download(&(probes(1) + rest), "helper", download);
    assert_eq!(statuses(&fixture.json(MATRIX), 1), ["survived"]);
    let added = "\n#[test] fn added() {\nhelper::tighten!(Gate); }";
    edit(&fixture, "src/lib.rs", &[("// new", added)]);
    assert_eq!(statuses(&fixture.json(MATRIX), 1), ["killed"]);
}

/// Adds a test that turns on a setting of a download, and checks that a later test then kills.
#[track_caller]
fn check_setting(name: &str) {
    let download = "use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
        static ON: AtomicBool = AtomicBool::new(false);
        pub fn set_override() { ON.store(true, SeqCst) }
        pub fn is_on() -> bool { ON.load(SeqCst) }";
    let rest = format!(
        "#[test] fn checks() {{ assert!(!probe1(5) || !{name}::is_on()) }}
        #[test] fn other() {{}} // new"
    );
    let fixture = with_download(&(probes(1) + &rest), name, download);
    assert_eq!(statuses(&fixture.json(MATRIX), 1), ["survived"]);
    let arming = format!("#[test] fn arms() {{ {name}::set_override() }}");
    edit(&fixture, "src/lib.rs", &[("// new", &arming)]);
    assert_eq!(statuses(&fixture.json(MATRIX), 1), ["killed"]);
}

#[test]
fn a_new_test_that_sets_the_static_of_a_download_runs_the_whole_binary_again() {
    check_setting("unknown");
    check_setting("colored");
}

#[test]
fn a_mutant_of_a_length_compiles_again_once_no_test_spells_that_length() {
    let fixture = Fixture::library(
        "const fn length() -> usize { 2 + 2 }
        pub const LENGTH: usize = length();
        pub fn count(all: [u8; LENGTH]) -> usize { all.len() }
        #[test] fn it() { assert!(count([0; 4]) < 99) }",
    );
    let command = "mutants --operators pit --function length";
    let status = || mutant(&fixture.json(command), 1, "+", "-")["status"].clone();
    assert_eq!(status(), "unviable");
    edit(&fixture, "src/lib.rs", &[("[0; 4]", "Default::default()")]);
    assert_eq!(status(), "survived");
}
