//! Other compilers than the default one: chosen by the user, or lacking what the runtime leans on.

use std::process::Command;

use serde_json::Value;

use crate::fixture::{Fixture, PACKAGE, counts, mutant, succeed};
use crate::set_ups::{CHECK, CODE, check, tested};

fn notes(fixture: &Fixture, arguments: &str) -> String {
    String::from_utf8(fixture.run(arguments).stderr).unwrap()
}

/// Has the project compiled by a script, which ends by starting rustc.
fn with_compiler(fixture: Fixture, lines: &str) -> Fixture {
    let fixture = fixture.with_script("rustc.sh", &format!("{lines}\nexec rustc \"$@\""));
    fixture.with(".cargo/config.toml", "build.rustc = './rustc.sh'")
}

#[test]
fn mutants_and_lines_need_no_unstable_feature() {
    let source = "pub fn is_big(n: u32) -> bool {
            n > 10
        }
        pub const fn sum(mut n: u32) -> u32 {
            let mut total = 0;
            while n != 0 { total += n; n -= 1 }
            total
        }
        pub fn first(text: &str) -> Option<char> {
            Some(text.chars().next()?)
        }
        #[cfg(any())]
        const fn absent() -> u8 { 1 + 2 }
        #[test] fn all() { assert!(is_big(11) && !is_big(3)); assert_eq!(sum(3), 6); }";
    let verdicts = |fixture: &Fixture| {
        let report = fixture.json("mutants --operators cargo-mutants");
        let mutants = report["mutants"].as_array().unwrap().iter();
        let is_detected = |status: &Value| status == "killed" || status == "timeout";
        Vec::from_iter(mutants.map(|found| (found["id"].clone(), is_detected(&found["status"]))))
    };
    let stable = with_compiler(Fixture::library(source), "export RUSTC_BOOTSTRAP=-1");
    assert_eq!(verdicts(&stable), verdicts(&Fixture::library(source)));
    assert!(notes(&stable, "mutants --list").contains("weak mutation is not measured"));

    let report = stable.json("coverage");
    // No probe can stand in a `const fn` there, so its three lines count as uncovered.
    assert_eq!(counts(&report, "lc"), (1, 5));
    assert_eq!(report["psc"], Value::Null);
    assert!(notes(&stable, "coverage").contains("PSC is undefined"));
    stable.fails("generate", 3, "runtime does not compile");
}

#[test]
fn suites_without_states_have_no_psc_and_still_correlate() {
    let fixture = Fixture::library(crate::fixture::SAMPLED);
    let stable = with_compiler(fixture, "export RUSTC_BOOTSTRAP=-1");
    stable.text("sample --sizes 1,3 --count 10 --out results");
    let suites = stable.suites("results/demo.parquet");
    assert_eq!(suites.column("psc").unwrap().null_count(), suites.height());
    assert_eq!(suites.column("lc").unwrap().null_count(), 0);
    stable.text("correlate results/demo.parquet");
}

#[test]
fn a_rewinder_that_does_not_compile_is_named() {
    let fixture = with_compiler(tested(""), "case $* in *rewinder/lib.rs) exit 1;; esac");
    assert!(notes(&fixture, "mutants").contains("rewinding is off"));
    check(&fixture, "");
}

#[test]
fn doctests_that_rustdoc_merges_in_an_unknown_way_are_built_apart() {
    let example = format!("/** ```\nuse demo::*; {CHECK}\n``` */\npub struct Example;");
    let hide_runner = "rustdoc \"$@\"; find \"$CACHE\" -name 'doctest_runner_*.rs' -delete";
    for edition in ["2021", "2024"] {
        let fixture = Fixture::library(&format!("{CODE}{example}"))
            .with("Cargo.toml", PACKAGE.replace("2021", edition))
            .with_script("rustdoc.sh", hide_runner)
            .with(".cargo/config.toml", "build.rustdoc = './rustdoc.sh'");
        let cache = fixture.path("../cache");
        let fixture = fixture.with_variable("CACHE", cache);
        assert!(notes(&fixture, "mutants").contains("each is built on its own"));
        check(&fixture, "");
    }
}

fn nightly_only() -> Fixture {
    let fixture = tested("");
    let source = String::from_utf8(fixture.read("src/lib.rs")).unwrap();
    fixture.with("src/lib.rs", format!("#![feature(never_type)] {source}"))
}

#[test]
#[ignore = "needs rustup's nightly"]
fn the_runtime_is_built_by_the_compiler_of_the_configuration() {
    let rustc = succeed(Command::new("rustup").args(["which", "--toolchain=nightly", "rustc"]));
    let setting = format!("build.rustc = '{}'", rustc.trim());
    check(&nightly_only().with(".cargo/config.toml", setting), "");
}

#[test]
#[ignore = "needs rustup's nightly"]
fn an_override_of_rustup_holds_in_the_copy() {
    let fixture = nightly_only();
    let home = fixture.path("../rustup");
    let real = succeed(Command::new("rustup").args(["show", "home"]));
    std::fs::create_dir(&home).unwrap();
    let toolchains = format!("{}/toolchains", real.trim());
    std::os::unix::fs::symlink(toolchains, home.join("toolchains")).unwrap();
    let settings = format!(
        "version = '12'\ndefault_toolchain = '{}'\n[overrides]\n'{}' = 'nightly'",
        std::env::var("RUSTUP_TOOLCHAIN").unwrap(),
        fixture.path("").canonicalize().unwrap().display()
    );
    fixture.write("../rustup/settings.toml", settings);
    let mut command = fixture.command("mutants --format json");
    command
        .env("RUSTUP_HOME", home)
        .env_remove("RUSTUP_TOOLCHAIN");
    let report: Value = serde_json::from_str(&succeed(&mut command)).unwrap();
    assert_eq!(mutant(&report, 2, ">", "==")["status"], "killed");
}

#[test]
#[ignore = "needs rustup's nightly"]
fn a_sanitizer_kills_the_mutant_that_only_leaks() {
    let source = "pub fn churn(frees: bool) {
            let boxes = std::hint::black_box(vec![vec![1_u8; 99]; 99]);
            if frees == false { std::mem::forget(boxes) }
        }
        #[test] fn churns() { churn(true) }";
    let fixture = Fixture::library(source).with_variable("RUSTUP_TOOLCHAIN", "nightly");
    let status =
        |fixture: &Fixture| mutant(&fixture.json("mutants"), 3, "==", "!=")["status"].clone();
    assert_eq!(status(&fixture), "survived");
    let fixture = fixture
        .with_variable("RUSTFLAGS", "-Zsanitizer=address")
        .with_variable("CARGO_BUILD_TARGET", "host-tuple");
    assert_eq!(status(&fixture), "killed");
}
