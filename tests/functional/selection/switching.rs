//! The settings, filters and command lines of cargo-mutants and cargo-llvm-cov keep working.

use serde_json::Value;

use crate::fixture::{
    Fixture, SAMPLED, list, measured_files, mutant, mutated_lines, omitted, package,
};

const LIBRARY: &str = r#"#[cfg(feature = "extra")] pub mod extra;
pub mod dump;
pub struct Id(pub u8);
impl std::fmt::Display for Id {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result { write!(f, "{}", self.0 + 1) }
}
pub fn sum(a: u8, b: u8) -> u8 { a + b }
pub fn parse(a: u8) -> Result<u8, &'static str> { log(a + 1); Ok(a) }
#[cfg_attr(any(), mutants::exclude_re("with \\(\\)"))]
fn log(a: u8) { let _ = a; }
#[test] fn sums() { assert_eq!(sum(3, 4), 7); }
#[test] fn parses() { assert!(parse(1).is_ok()); }
#[test] fn slow() { panic!() }
"#;

const SETTINGS: &str = "\u{feff}additional_cargo_args = ['--all-features']\r
additional_cargo_test_args = ['--', '--skip', 'slow']\r
exclude_globs = ['dump.rs', 'one/src/gone.rs']\r
exclude_re = ['impl .*Display for', '^one/src/lib.rs:7:.* replace \\+ with - in sum']\r
skip_calls = ['log']\r
error_values = ['\"no\"']\r
copy_target = true\r
";

/// A workspace with the settings of cargo-mutants at its root, and the member `one`.
fn workspace() -> Fixture {
    Fixture::empty()
        .with(
            "Cargo.toml",
            "[workspace]\nmembers = ['one']\nresolver = '2'",
        )
        .with(".cargo/mutants.toml", SETTINGS)
        .with("one/Cargo.toml", package("one", "[features]\nextra = []"))
        .with("one/src/lib.rs", LIBRARY)
        .with("one/src/dump.rs", "pub fn dump(x: u8) -> u8 { x * 3 }")
        .with("one/src/extra.rs", "pub fn big(x: u8) -> bool { x > 3 }")
}

/// The report and the messages of a command that succeeds.
fn run(fixture: &Fixture, arguments: &str) -> (Value, String) {
    let output = fixture.run(&format!("--format json {arguments}"));
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{messages}");
    (serde_json::from_slice(&output.stdout).unwrap(), messages)
}

fn edits(report: &Value, line: u64) -> Vec<&str> {
    let mutants = list(&report["mutants"]).iter();
    let on_line = mutants.filter(|one| one["file"] == "src/lib.rs" && one["line"] == line);
    Vec::from_iter(on_line.filter_map(|one| one["replacement"].as_str()))
}

#[test]
fn the_settings_of_cargo_mutants_hold_from_a_member_of_their_workspace() {
    let fixture = workspace();
    let (report, messages) = run(&fixture, "mutants -d one --no-shuffle -vV --in-place");
    assert!(
        messages.contains("note: one: using .cargo/mutants.toml"),
        "{messages}"
    );
    assert!(messages.contains("warning: .cargo/mutants.toml: `copy_target` has no effect"));
    assert!(messages.contains("--in-place has no effect"));
    assert_eq!(mutated_lines(&report, "src/extra.rs"), [1]);
    assert!(mutated_lines(&report, "src/dump.rs").is_empty());
    assert_eq!(mutated_lines(&report, "src/lib.rs"), [7, 8]);
    assert!(edits(&report, 7).contains(&"*") && !edits(&report, 7).contains(&"-"));
    assert!(!edits(&report, 8).contains(&"-") && !edits(&report, 8).contains(&"()"));
    let error = mutant(&report, 8, "log(a + 1); Ok(a)", "Err(\"no\")");
    assert_eq!(error["status"], "killed");
    assert!(omitted(&report, "test").is_empty());
    assert_eq!(omitted(&report, "mutant").len(), 1);

    let (report, _) = run(
        &fixture,
        "mutants one --list -f lib.rs --re in.sum -E with.if",
    );
    assert_eq!(
        (edits(&report, 7), list(&report["mutants"]).len()),
        (vec!["*"], 1)
    );
    let (report, messages) = run(&fixture, "mutants one --list --no-config --file dump.rs");
    assert_eq!(mutated_lines(&report, "src/dump.rs"), [1]);
    assert!(!messages.contains("mutants.toml"));
}

#[test]
fn coverage_takes_the_flags_of_cargo_llvm_cov_and_not_the_settings_of_cargo_mutants() {
    let fixture = workspace();
    let files = ["one/src/dump.rs", "one/src/lib.rs"];
    assert_eq!(measured_files(&run(&fixture, "coverage").0), files);
    let line = "coverage nextest --all --lcov --output-path ../out/lcov.info \
                --ignore-filename-regex /src/d.*\\.rs$ --fail-under-lines";
    assert_eq!(fixture.text(&format!("{line} 50 -- --skip slow")), "");
    let written = String::from_utf8(fixture.read("../out/lcov.info")).unwrap();
    assert!(written.contains("SF:one/src/lib.rs") && !written.contains("dump.rs"));
    fixture.fails(&format!("{line} 99 -- --skip slow"), 1, "under 99%");
}

#[test]
fn bad_settings_and_flags_that_we_lack_are_named_with_the_fix() {
    let fixture = workspace().with("bad.toml", "exclude_re = 'a'");
    for (arguments, message) in [
        ("mutants --config bad.toml", "bad.toml is no valid"),
        ("mutants --config none.toml", "cannot read none.toml"),
        ("mutants --re (", "unclosed group"),
        ("mutants -e [", "correct the pattern"),
        ("mutants --error )", "no Rust expression"),
        ("mutants --exclude console", "use -e console"),
        ("mutants --list-files", "--list --format json"),
        ("coverage --html", "`lab report`"),
    ] {
        fixture.fails(arguments, 2, message);
    }
}

#[test]
fn an_attribute_on_a_module_holds_for_its_files() {
    let library = "#[cfg_attr(any(), mutants::skip)] pub mod skipped;
        #[cfg_attr(coverage_nightly, coverage(off))] pub mod off;
        #[cfg_attr(coverage_nightly, coverage(off))] pub fn own() -> u8 { 1 }
        #[test] fn idle() {}";
    let function = "pub fn two() -> u8 { 2 }";
    let fixture = Fixture::library(library)
        .with("src/skipped/mod.rs", "pub mod inner;")
        .with("src/skipped/inner.rs", function)
        .with("src/off.rs", format!("pub mod on;\n{function}"))
        .with(
            "src/off/on.rs",
            format!("#![cfg_attr(any(), coverage(on))]\n{function}"),
        );
    let report = fixture.json("coverage");
    assert_eq!(
        measured_files(&report),
        ["src/off/on.rs", "src/skipped/inner.rs"]
    );
    assert_eq!(omitted(&report, "code").len(), 2);
    let report = fixture.json("mutants --list");
    assert!(mutated_lines(&report, "src/skipped/inner.rs").is_empty());
    assert_eq!(mutated_lines(&report, "src/off.rs"), [2]);
}

#[test]
fn quiet_leaves_only_the_result() {
    let fixture = Fixture::library("pub fn f(n: u8) -> u8 { n + 1 }\n#[test] fn runs() { f(1); }");
    for (command, result) in [("mutants -q", "survived"), ("coverage --quiet", "LC")] {
        let output = fixture.run(command);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            stderr.lines().all(|line| line.starts_with("note: ")),
            "{stderr}"
        );
        assert!(String::from_utf8_lossy(&output.stdout).contains(result));
    }
}

#[test]
fn an_experiment_reads_the_settings_unless_it_is_told_not_to() {
    let fixture = Fixture::library(SAMPLED)
        .with(".cargo/mutants.toml", "not TOML")
        .with("study.toml", "subjects = ['.']\nsizes = [2]\ncount = 5");
    fixture.fails("run study.toml", 2, "mutants.toml");
    fixture.text("run study.toml --no-config");
}
