//! The commands that `lab` prints do what they say when a shell runs them in the user's folder.

use std::path::Path;
use std::process::Command;

use crate::fixture::{Fixture, list, package, succeed};

/// A function, and the one test that it needs. The test says where it ran.
const TESTED: &str = r#"
pub fn yes() -> bool { true }
#[test] fn checks() { assert!(yes() && condition()); ran(env!("CARGO_PKG_NAME")) }
#[cfg(test)] fn ran(name: &str) {
    use std::io::Write;
    if let Ok(log) = std::env::var("RAN") {
        writeln!(std::fs::File::options().append(true).open(log).unwrap(), "{name}").unwrap();
    }
}
"#;

/// A library whose test passes only if the condition holds.
fn library(condition: &str) -> String {
    TESTED.replace("condition()", condition)
}

/// Runs a line in a shell that finds `lab`, and returns what it prints.
fn shell(fixture: &Fixture, line: &str) -> String {
    let lab = fixture.command("");
    let folder = Path::new(lab.get_program()).parent().unwrap().display();
    let mut shell = Command::new("bash");
    shell
        .args(["-eo", "pipefail", "-c", line])
        .current_dir(fixture.path(""));
    shell.envs(
        lab.get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    succeed(shell.env(
        "PATH",
        format!("{folder}:{}", std::env::var("PATH").unwrap()),
    ))
}

/// Pipes the script of a command into a shell, and returns the package of each test that ran.
fn packages_run(fixture: &Fixture, arguments: &str) -> Vec<String> {
    fixture.write("../ran", "");
    shell(
        fixture,
        &format!("lab {arguments} | RAN=$PWD/../ran CARGO_TARGET_DIR=$PWD/../target bash -e"),
    );
    let log = String::from_utf8(fixture.read("../ran")).unwrap();
    let mut packages: Vec<String> = log.lines().map(String::from).collect();
    packages.sort();
    packages
}

/// A workspace whose members have these manifest endings and test conditions. Beside it lie the
/// packages `middle` and its dependency `deep`, and each has a feature `on` and a constant `ON`.
fn workspace(members: [(&str, &str); 2]) -> Fixture {
    let manifest =
        "[workspace]\nmembers = ['one', 'two']\nexclude = ['middle', 'deep']\nresolver = '2'";
    let fixture = Fixture::empty().with("Cargo.toml", manifest);
    let constant = "pub const ON: bool = cfg!(feature = \"on\");";
    let write = |name: &str, more: &str, source: &str| {
        let manifest = package(
            name,
            &format!("[features]\non = []\n[dependencies]\n{more}"),
        );
        fixture.write(&format!("{name}/Cargo.toml"), manifest);
        fixture.write(&format!("{name}/src/lib.rs"), format!("{constant}{source}"));
    };
    write("deep", "", "");
    write("middle", "deep.path = '../deep'", "pub use deep;");
    for (name, (dependencies, condition)) in ["one", "two"].into_iter().zip(members) {
        write(name, dependencies, &library(condition));
    }
    fixture
}

/// Only `two` turns on the feature of `deep`, on which `one` depends indirectly.
fn with_feature_out_of_reach() -> Fixture {
    workspace([
        ("middle.path = '../middle'", "middle::deep::ON"),
        ("deep = { path = '../deep', features = ['on'] }", "true"),
    ])
}

#[test]
fn a_package_is_tested_alone_with_the_features_that_another_turned_on() {
    let fixture = workspace([
        ("middle.path = '../middle'", "ON && middle::ON"),
        (
            "one = { path = '../one', features = ['on'] }\n\
             middle = { path = '../middle', features = ['on'] }",
            "true",
        ),
    ]);
    assert_eq!(packages_run(&fixture, "minimize"), ["one", "two"]);
}

#[test]
fn packages_are_built_together_for_a_feature_that_no_flag_can_name() {
    let ran = packages_run(&with_feature_out_of_reach(), "minimize");
    assert_eq!(ran, ["one", "two", "two"]);
}

#[test]
#[ignore = "it needs cargo-nextest"]
fn nextest_runs_just_the_named_tests_whatever_its_default_filter() {
    let profile = "[profile.default]\ndefault-filter = 'none()'";
    let fixture = with_feature_out_of_reach().with(".config/nextest.toml", profile);
    let ran = packages_run(&fixture, "minimize --runner nextest --serial");
    assert_eq!(ran, ["one", "two"]);
}

#[test]
fn a_package_is_told_from_a_dependency_of_the_same_name() {
    let namesakes = "old_one = { package = 'one', version = '0.0.1' }\n\
                     published_two = { package = 'two', version = '0.1.0' }";
    let fixture = workspace([(namesakes, "true"), (namesakes, "true")]);
    let registry = fixture.path("../registry");
    fixture.write(
        ".cargo/config.toml",
        format!(
            "[source.crates-io]\nreplace-with = 'local'\n[source.local]\ndirectory = {registry:?}"
        ),
    );
    for (name, version) in [("one", "0.0.1"), ("two", "0.1.0")] {
        let write = |file, text: &str| fixture.write(&format!("../registry/{name}/{file}"), text);
        write("Cargo.toml", &package(name, "").replace("0.1.0", version));
        write(".cargo-checksum.json", r#"{"files": {}}"#);
        write("src/lib.rs", "");
    }
    assert_eq!(packages_run(&fixture, "minimize"), ["one", "two"]);
}

#[test]
fn a_subject_in_another_folder_keeps_its_configuration_and_no_test_reads_the_script() {
    let source = library("env!(\"SET\") == \"here\" && std::io::stdin().lines().count() == 0");
    let fixture = Fixture::empty()
        .with("my crate/Cargo.toml", package("demo", ""))
        .with("my crate/.cargo/config.toml", "[env]\nSET = 'here'")
        .with("my crate/src/lib.rs", &source)
        .with("my crate/tests/more.rs", &source);
    let ran = packages_run(&fixture, "prioritize 'my crate' --serial");
    assert_eq!(ran, ["demo", "demo"]);
}

#[test]
fn the_hints_on_a_survivor_keep_the_subject_and_the_selection() {
    let source = "#[cfg(feature = \"on\")] pub fn hidden() -> bool { true }\n#[test] fn idle() {}";
    let fixture = Fixture::empty()
        .with(
            "my crate/Cargo.toml",
            package("demo", "[features]\non = []"),
        )
        .with("my crate/src/lib.rs", source);
    let mutants = "lab mutants 'my crate' -F on --lib --operators pit";
    let report = shell(&fixture, &format!("{mutants} --format json"));
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let id = list(&report["mutants"])[0]["id"].as_str().unwrap();

    let text = shell(&fixture, mutants);
    let hints: Vec<&str> = text.lines().last().unwrap().split('`').collect();
    let rerun = hints[1].to_owned();
    assert!(rerun.ends_with(id), "{rerun}");
    assert!(shell(&fixture, &rerun).contains("hidden"));
    assert!(shell(&fixture, &format!("{mutants} --format github")).contains(&rerun));
    shell(&fixture, hints[3]);
    assert!(
        String::from_utf8(fixture.read("lab-report.html"))
            .unwrap()
            .contains(id)
    );
}

#[test]
fn printed_commands_keep_the_profile_and_the_arguments_after_two_dashes() {
    let source = library("!cfg!(debug_assertions)").replace("#[test]", "#[test] #[ignore]");
    let fixture = Fixture::library(&(source + "pub fn idle() -> bool { true }"));
    let flags = "--operators pit --release -- --ignored checks";
    assert_eq!(
        packages_run(&fixture, &format!("minimize {flags}")),
        ["demo"]
    );
    let text = shell(&fixture, &format!("lab mutants {flags}"));
    let hint = text.lines().last().unwrap().split('`').nth(1).unwrap();
    assert!(shell(&fixture, hint).contains("idle"), "{hint}");
}
