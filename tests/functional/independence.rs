//! A survivor meets the tests of a binary in one process only where they can affect each other.

use serde_json::Value;

use crate::fixture::{Fixture, mutant};

const LIBRARY: &str = r#"use std::{fs, io::Write, path::{Path, PathBuf}};
pub fn store(path: &Path, number: usize) { fs::write(path, number.to_string()).unwrap() }
pub fn ensure(folder: &Path) { if !folder.exists() { fs::create_dir(folder).unwrap() } }
pub fn name(own: &str) -> &str { own }
pub fn echo(number: usize) -> usize { number }
pub fn release(lock: &Path) { fs::remove_file(lock).unwrap(); }
pub fn unchecked() -> u8 { 1 }
pub fn cached(path: &Path) -> u8 { match fs::read(path) { Ok(bytes) => bytes[0] + 1, Err(_) => { fs::write(path, [6]).unwrap(); 7 } } }
"#;

const PROGRAM: &str = r#"fn main() { demo::store("out".as_ref(), 7); demo::unchecked(); }"#;

/// Each file has two tests, which call its function `check` with their own name.
const CHECKS: [(&str, &str); 6] = [
    (
        "numbered",
        r#"static NEXT: AtomicUsize = AtomicUsize::new(0);
        fn check(own: &str) {
            let id = NEXT.fetch_add(1, Relaxed);
            let folder = temp_dir().join("all").join(own).join(id.to_string());
            create_dir_all(&folder).unwrap();
            Command::new(env!("CARGO_BIN_EXE_demo")).current_dir(&folder).status().unwrap();
            assert!(folder.join("out").exists());
        }"#,
    ),
    (
        "folder",
        r#"fn check(own: &str) { let all = temp_dir().join("cache"); demo::ensure(&all); write(all.join(own), "").unwrap() }"#,
    ),
    (
        "straying",
        r#"fn check(own: &str) { File::create_new(temp_dir().join(format!("{}.txt", demo::name(own)))).unwrap(); }"#,
    ),
    (
        "counted",
        r#"static COUNT: AtomicUsize = AtomicUsize::new(0);
        fn check(_: &str) { let id = COUNT.fetch_add(1, Relaxed); assert_eq!(demo::echo(id), id) }"#,
    ),
    (
        "by_process",
        r#"fn check(_: &str) { assert_eq!(demo::cached(&temp_dir().join(std::process::id().to_string())), 7) }"#,
    ),
    (
        "locked",
        r#"fn check(_: &str) { let lock = temp_dir().join("lock"); File::create_new(&lock).unwrap(); demo::release(&lock) }
        #[test] fn apart() { write(temp_dir().join("apart"), "").unwrap() }"#,
    ),
];

fn project() -> Fixture {
    let fixture = Fixture::library(LIBRARY).with("src/main.rs", PROGRAM);
    for (name, check) in CHECKS {
        let imports = "use std::{env::temp_dir, fs::*, process::Command, sync::atomic::{AtomicUsize, Ordering::Relaxed}};";
        let tests = r#"#[test] fn one() { check("one") } #[test] fn two() { check("two") }"#;
        fixture.write(
            &format!("tests/{name}.rs"),
            [imports, check, tests].join("\n"),
        );
    }
    fixture
}

#[test]
fn only_tests_that_share_state_run_together_and_no_kill_is_lost() {
    let fixture = project();
    let command = "mutants --matrix --tests --no-rebuild --format json";
    let output = fixture.run(&format!("{command} -v"));
    let log = String::from_utf8_lossy(&output.stderr);
    let report: Value = serde_json::from_slice(&output.stdout).expect(&log);
    for (name, counts) in [
        ("numbered", "coupled=0 all=2"),
        ("straying", "coupled=0 all=2"),
        ("folder", "coupled=2 all=2"),
        ("counted", "coupled=2 all=2"),
        ("by_process", "coupled=2 all=2"),
        ("locked", "coupled=2 all=3"),
    ] {
        assert!(
            log.contains(&format!("{name:?}) }} {counts}")),
            "{name}: {log}"
        );
    }
    for (line, original, replacement) in [
        (3, "!folder.exists()", "true"),
        (4, "own", r#""""#),
        (5, "number", "0"),
        (8, "+", "-"),
        (6, "fs::remove_file(lock).unwrap();", "()"),
    ] {
        let status = &mutant(&report, line, original, replacement)["status"];
        assert_eq!(status, "killed", "line {line}");
    }
    for options in ["", "--no-shortcut independence"] {
        let again = fixture.run(&format!("{command} {options}"));
        assert_eq!(again.stdout, output.stdout, "{options}");
    }
}
