//! Data and `node_modules` beside the code are linked and not copied, and that changes no verdict.

use std::fs::{self, File};
use std::path::Path;

use serde_json::Value;

use crate::fixture::{Fixture, mutant, omitted, package};
use crate::machine::Machine;

const MUTANTS: &str = "mutants --operators pit";
const ONE: &str = "pub fn one() -> u8 { 1 }\n";
const BIG_BYTES: u64 = 9 << 20;
const WAS_COPIED: &str = "is big, and was copied";

/// A library beside a bulky folder `data`, with one test that runs this code.
fn beside_data(code: &str) -> Fixture {
    let test = format!("use std::fs; #[test] fn test() {{ {code} }}");
    let fixture = Fixture::library(ONE)
        .with("tests/test.rs", test)
        .with("data/expected", "any")
        .with("data/inner/kept", "mine");
    write_big(&fixture, "data/big.bin");
    fixture
}

fn write_big(fixture: &Fixture, path: &str) {
    let file = File::create(fixture.path(path)).unwrap();
    file.set_len(BIG_BYTES).unwrap();
}

/// Code that checks [`ONE`] only if the expression gives the text `one`.
fn strict_if_one(text: &str) -> String {
    format!("let one = demo::one(); if {text} == \"one\" {{ assert_eq!(one, 1) }}")
}

/// What became of the mutant of [`ONE`], and the notes. Each test must be in the pool.
#[track_caller]
fn run(machine: Machine, fixture: &Fixture) -> (Value, String) {
    let (report, notes) = machine.report(&mut fixture.command(MUTANTS));
    assert_eq!(omitted(&report, "test"), []);
    (mutant(&report, 1, "1", "0")["status"].clone(), notes)
}

/// Checks that the mutant survives, and is killed once the file says `one`, at its old size and time.
#[track_caller]
fn check_edit_is_seen(fixture: &Fixture, file: &str) {
    assert_eq!(run(Machine::Overlays, fixture).0, "survived");
    let modified = fixture.path(file).metadata().unwrap().modified().unwrap();
    fixture.write(file, "one");
    let edited = File::open(fixture.path(file)).unwrap();
    edited.set_modified(modified).unwrap();
    assert_eq!(run(Machine::Overlays, fixture).0, "killed");
}

/// Whether a file of this name lies in the folder, at any depth and behind no link.
fn holds_file(folder: &Path, name: &str) -> bool {
    fs::read_dir(folder).unwrap().flatten().any(|entry| {
        let kind = entry.file_type().unwrap();
        kind.is_file() && entry.file_name() == name
            || kind.is_dir() && holds_file(&entry.path(), name)
    })
}

fn is_in_cache(fixture: &Fixture, name: &str) -> bool {
    holds_file(&fixture.path("../cache"), name)
}

#[test]
fn data_is_read_where_it_lies_and_only_what_is_read_counts() {
    let fixture = beside_data(&format!(
        r#"assert_eq!(fs::metadata("weights.bin").unwrap().len(), {BIG_BYTES});
        assert_eq!(fs::read_dir("data").unwrap().count(), 3);
        assert_eq!(fs::read("node_modules/left/index.js").unwrap(), b"pad");
        {}"#,
        strict_if_one(r#"fs::read_to_string("data/expected").unwrap()"#)
    ))
    .with("node_modules/left/index.js", "pad")
    .with("build.rs", "fn main() {}");
    write_big(&fixture, "weights.bin");
    check_edit_is_seen(&fixture, "data/expected");

    fixture.write("data/inner/kept", "edited");
    fixture.write("node_modules/right/index.js", "new");
    let (_, notes) = run(Machine::Overlays, &fixture);
    assert!(notes.contains("1 of 1 pairs are kept"), "{notes}");
    for name in ["big.bin", "weights.bin", "index.js"] {
        assert!(!is_in_cache(&fixture, name), "{name}");
    }
}

#[test]
fn a_test_that_looks_or_writes_beside_big_files_has_them_stay_links() {
    for code in [
        r#"let mut entries = fs::read_dir(".").unwrap().flatten();
        assert!(entries.any(|entry| entry.file_name() == "data" && entry.file_type().unwrap().is_dir()))"#,
        r#"assert!(fs::canonicalize("data").unwrap().starts_with(env!("CARGO_MANIFEST_DIR")))"#,
        r#"std::env::set_current_dir("data").unwrap();
        assert!(std::env::current_dir().unwrap().starts_with(env!("CARGO_MANIFEST_DIR")))"#,
        r#"fs::write("made", "").unwrap(); fs::remove_file("data/../made").unwrap()"#,
        r#"fs::write("data/expected", "overwritten").unwrap()"#,
    ] {
        let fixture = beside_data(&format!("{code}; assert_eq!(demo::one(), 1)"));
        assert_eq!(run(Machine::Landlock, &fixture).0, "killed", "{code}");
        assert_eq!(fixture.read("data/expected"), b"any");
        assert!(!is_in_cache(&fixture, "big.bin"), "{code}");
    }
}

#[test]
fn a_test_that_removes_data_gets_a_copy_which_follows_later_edits() {
    let fixture = beside_data(&format!(
        r#"{} fs::remove_dir_all("data/inner").unwrap();"#,
        strict_if_one(r#"fs::read_to_string("data/inner/latest").unwrap()"#)
    ))
    .with("data/inner/first", "any")
    .with("data/inner/second", "any");
    let point_latest_at = |name| {
        let _ = fs::remove_file(fixture.path("data/inner/latest"));
        std::os::unix::fs::symlink(name, fixture.path("data/inner/latest")).unwrap();
    };
    point_latest_at("first");
    let (_, notes) = run(Machine::Overlays, &fixture);
    assert!(notes.contains(WAS_COPIED), "{notes}");
    check_edit_is_seen(&fixture, "data/inner/first");
    point_latest_at("second");
    assert_eq!(run(Machine::Overlays, &fixture).0, "survived");
    assert_eq!(fixture.read("data/inner/kept"), b"mine");
}

#[test]
fn a_mutant_that_alone_writes_to_data_is_judged_and_changes_nothing() {
    let fixture = beside_data(
        r#"if demo::one() == 0 { fs::write("data/inner/kept", "lost").unwrap() }
        assert_eq!(fs::read("data/inner/kept").unwrap(), b"mine")"#,
    );
    assert_eq!(run(Machine::Landlock, &fixture).0, "killed");
    assert_eq!(fixture.read("data/inner/kept"), b"mine");
}

#[test]
fn a_build_script_that_ignores_errors_writes_only_to_the_copy() {
    let script = r#"fn main() {
        let _ = std::process::Command::new("sh")
            .args(["-c", "cd web && echo built > bundle.js && rm -r node_modules/old"])
            .status();
        println!("cargo:rerun-if-changed=build.rs");
    }"#;
    for machine in [Machine::Overlays, Machine::Old] {
        let fixture = Fixture::library(&format!(
            r#"{ONE} #[test] fn test() {{ assert_eq!(include_str!("../web/bundle.js").len(), 5 + one() as usize) }}"#
        ))
        .with("build.rs", script)
        .with("web/node_modules/old/index.js", "mine");
        let (status, notes) = run(machine, &fixture);
        assert_eq!(status, "killed");
        assert!(notes.contains(WAS_COPIED), "{notes}");
        assert_eq!(fixture.read("web/node_modules/old/index.js"), b"mine");
        assert!(!fixture.path("web/bundle.js").exists());
    }
}

#[test]
fn data_that_a_build_script_reads_in_silence_is_an_input() {
    let script = r#"fn main() {
        let text = std::fs::read_to_string("data/expected").unwrap();
        println!("cargo:rustc-env=EXPECTED={text}\ncargo:rerun-if-changed=build.rs");
    }"#;
    let fixture = beside_data(&strict_if_one("env!(\"EXPECTED\")")).with("build.rs", script);
    check_edit_is_seen(&fixture, "data/expected");
    assert!(!is_in_cache(&fixture, "big.bin"));
}

#[test]
fn a_new_file_in_a_folder_that_a_build_script_lists_is_seen() {
    for watch in ["", "cargo:rerun-if-changed=data"] {
        let script = format!(
            r#"fn main() {{
                let count = std::fs::read_dir("data/inner").unwrap().count();
                println!("cargo:rustc-env=COUNT={{}}\n{watch}", ["", "any", "one"][count]);
            }}"#
        );
        let fixture = beside_data(&strict_if_one("env!(\"COUNT\")")).with("build.rs", script);
        assert_eq!(run(Machine::Overlays, &fixture).0, "survived");
        fixture.write("data/inner/new", "");
        assert_eq!(run(Machine::Overlays, &fixture).0, "killed");
    }
}

#[test]
fn data_that_a_doctest_includes_is_an_input() {
    let code =
        strict_if_one(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/data/expected"))"#);
    let source = format!("{ONE}/// ```\n/// {code}\n/// ```\npub struct Documented;");
    check_edit_is_seen(&beside_data("").with("src/lib.rs", source), "data/expected");
}

#[test]
fn data_of_a_path_dependency_is_an_input() {
    let dependency = "[dependencies]\nother.path = \"../other\"";
    let code = strict_if_one(r#"fs::read_to_string("../other/data/expected").unwrap()"#);
    let fixture = beside_data(&code)
        .with("Cargo.toml", package("demo", dependency))
        .with("../other/Cargo.toml", package("other", ""))
        .with("../other/src/lib.rs", "")
        .with("../other/data/expected", "any");
    write_big(&fixture, "../other/data/big.bin");
    check_edit_is_seen(&fixture, "../other/data/expected");
}

#[test]
fn a_source_in_a_bulky_folder_is_mutated_in_a_copy() {
    let root = "#[path = \"../node_modules/native/one.rs\"] mod one;
        #[test] fn test() { assert_eq!(one::one(), 1) }";
    let fixture = Fixture::library(root).with("node_modules/native/one.rs", ONE);
    let (status, notes) = run(Machine::Overlays, &fixture);
    assert_eq!(status, "killed");
    assert!(notes.contains(WAS_COPIED), "{notes}");
    assert_eq!(fixture.read("node_modules/native/one.rs"), ONE.as_bytes());
}
