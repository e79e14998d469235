//! Random projects whose tests share files, locks and leftovers. Each verdict must be that of the
//! plain edit, built by rustc alone and run from a clean state.

use std::fs;
use std::process::Command;

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::fixture::{Fixture, list, number, succeed};
use crate::machine::Machine;

const FUNCTIONS: usize = 4;
const TESTS: usize = 4;
/// Every test holds the lock, so the plain tests end alike in any order of threads.
const SUPPORT: &str = r#"#[cfg(test)] mod tests {
use {super::*, std::{fs, path::PathBuf, sync::*}};
static LOCK: Mutex<()> = Mutex::new(());
static DEPTH: atomic::AtomicU8 = atomic::AtomicU8::new(0);
fn place(number: u8, name: &str) -> PathBuf {
    [PathBuf::from("OUTSIDE"), "data".into(), "../beside".into(), std::env::temp_dir()][usize::from(number)].join(name)
}
fn pause() { std::thread::sleep(std::time::Duration::from_millis(2)) }
"#;
/// `@` is a place, `#` a call, and `$` the value of that call.
const STEPS: [&str; 7] = [
    "#;",
    "assert_eq!(#, $);",
    "fs::create_dir(place(@, \"lock\")).unwrap(); pause(); assert_eq!(#, $); fs::remove_dir(place(@, \"lock\")).unwrap();",
    "fs::write(place(@, \"db\"), [#]).unwrap(); pause(); assert_eq!(fs::read(place(@, \"db\")).unwrap(), [#]);",
    "fs::create_dir(place(@, \"job\")).unwrap(); if # == $ { fs::remove_dir(place(@, \"job\")).unwrap() }",
    "assert!(place(@ % 3, \"seed\").exists()); if # != $ { fs::remove_file(place(@ % 3, \"seed\")).unwrap() }",
    "assert_eq!(DEPTH.swap(1, atomic::Ordering::SeqCst), 0); DEPTH.store((# != $).into(), atomic::Ordering::SeqCst);",
];

fn project(random: &mut ChaCha8Rng) -> String {
    let mut source = String::new();
    for function in 0..FUNCTIONS {
        source += &format!(
            "pub fn f{function}(n: u8) -> u8 {{ n.wrapping_add({}) }}\n",
            function + 2
        );
    }
    source += SUPPORT;
    for test in 0..TESTS {
        source += &format!("#[test] fn t{test}() {{ let _held = LOCK.lock();");
        for _ in 0..2 {
            let (function, place) = (random.random_range(0..FUNCTIONS), random.random_range(0..4));
            let step = STEPS
                .choose(random)
                .unwrap()
                .replace('@', &place.to_string());
            source += &step
                .replace('#', &format!("f{function}(1)"))
                .replace('$', &(function + 3).to_string());
        }
        source += "}\n";
    }
    source + "}"
}

fn reset(fixture: &Fixture) {
    for folder in ["../outside", "data", "../beside", "../temporary"] {
        let _ = fs::remove_dir_all(fixture.path(folder));
        fixture.write(&format!("{folder}/seed"), "");
    }
}

fn plain_edit_fails(fixture: &Fixture, source: &str) -> bool {
    fixture.write("../plain/lib.rs", source);
    let arguments = ["--test", "lib.rs", "--edition=2021", "--cap-lints=allow"];
    succeed(
        Command::new("rustc")
            .args(arguments)
            .current_dir(fixture.path("../plain")),
    );
    let mut tests = Command::new(fixture.path("../plain/lib"));
    tests
        .current_dir(fixture.path(""))
        .env("TMPDIR", fixture.path("../temporary"));
    let fails = !tests
        .arg("--test-threads=1")
        .output()
        .unwrap()
        .status
        .success();
    reset(fixture);
    fails
}

/// With `allows`, the folders outside the project are named to `lab`.
fn check(seed: u64, machine: Machine, allows: bool) {
    let fixture = Fixture::library("");
    reset(&fixture);
    let outside = fixture.path("../outside").canonicalize().unwrap();
    let source =
        project(&mut ChaCha8Rng::seed_from_u64(seed)).replace("OUTSIDE", outside.to_str().unwrap());
    fixture.write("src/lib.rs", &source);
    let mut command = fixture.command("mutants --operators pit --jobs 4");
    if allows {
        command.args(["--allow-write=../outside", "--allow-write=../beside"]);
    }
    let (report, _) = machine.report(&mut command);
    assert_eq!(list(&report["tests"]).len(), TESTS, "seed {seed}");
    for mutant in list(&report["mutants"]) {
        let mut lines = Vec::from_iter(source.lines().map(String::from));
        let start = number(&mutant["column"]) as usize - 1;
        let span = start..start + mutant["original"].as_str().unwrap().len();
        lines[number(&mutant["line"]) as usize - 1]
            .replace_range(span, mutant["replacement"].as_str().unwrap());
        let expected: &[&str] = if plain_edit_fails(&fixture, &lines.join("\n")) {
            &["killed"]
        } else {
            &["survived", "uncovered"]
        };
        let status = mutant["status"].as_str().unwrap();
        assert!(
            expected.contains(&status),
            "seed {seed}: {mutant} in\n{source}"
        );
    }
}

#[test]
fn every_verdict_is_that_of_the_plain_edit_from_a_clean_state() {
    for seed in 0..2 {
        check(seed, Machine::Overlays, true);
    }
}

#[test]
#[ignore = "it needs user namespaces and Landlock"]
fn so_it_is_with_overlays_and_with_landlock() {
    for seed in 2..8 {
        check(seed, Machine::Overlays, false);
        check(seed + 6, Machine::Landlock, true);
    }
}
