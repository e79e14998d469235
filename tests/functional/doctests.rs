//! Doctests are in the pool, and end as they do under `cargo test --doc`.

use serde_json::{Value, json};

use crate::fixture::{Fixture, PACKAGE, mutant, omitted, package, succeed};

const MATRIX: &str = "mutants --matrix --operators pit";
const DOCUMENTED: &str = "/// ```
/// assert_eq!(demo::one(), 1);
/// ```
pub fn one() -> u8 { 1 }
#[test] fn unit() {}
";

/// The tests that notice when the `1` on this line becomes `0`.
fn killers(report: &Value, line: u64) -> &Value {
    &mutant(report, line, "1", "0")["killed_by"]
}

#[test]
fn a_readme_that_a_member_includes_holds_doctests_of_that_member() {
    let library = "#![doc = include_str!(\"../README.md\")]\npub fn one() -> u8 { 1 }";
    let fixture = Fixture::empty()
        .with(
            "Cargo.toml",
            "[workspace]\nmembers = [\"a\", \"b\"]\nresolver = \"2\"",
        )
        .with("a/Cargo.toml", package("a", "[lib]\ndoctest = false"))
        .with(
            "a/src/lib.rs",
            "/// ```\n/// panic!()\n/// ```\npub fn f() {}",
        )
        .with("b/Cargo.toml", package("b", ""))
        .with("b/src/lib.rs", library)
        .with(
            "b/README.md",
            "Use it so:\n\n    assert_eq!(b::one(), 1);\n",
        );
    let report = fixture.json(&format!("{MATRIX} --doctests"));
    let name = killers(&report, 2)[0].as_str().unwrap();
    assert!(name.starts_with("doc::b/src/"), "{name}");
    let reason = "it is a doctest of a package with `doctest = false`";
    assert_eq!(omitted(&report, "test"), [("doctests", reason)]);
}

#[test]
fn the_flags_of_cargo_and_a_setting_leave_doctests_out() {
    let fixture = Fixture::library(DOCUMENTED);
    let is_left_out = |flags: &str| {
        let report = fixture.json(&format!("{MATRIX} {flags}"));
        let is_named = !omitted(&report, "test").is_empty();
        assert_eq!(mutant(&report, 4, "1", "0")["status"] != "killed", is_named);
        is_named
    };
    assert!(is_left_out("--lib"));
    assert!(!is_left_out("--lib --doctests"));
    fixture.write(
        "Cargo.toml",
        format!("{PACKAGE}[package.metadata.lab]\ndoctests = false"),
    );
    assert!(is_left_out(""));
    fixture.write(
        "Cargo.toml",
        format!("{PACKAGE}[package.metadata.lab]\ndoctests = true"),
    );
    assert!(is_left_out("--tests"));
}

#[test]
fn rustdoc_does_not_run_where_no_source_can_hold_a_doctest() {
    let source = "/// ```text\n/// 1\n/// ```\npub fn one() -> u8 { 1 }\n#[test] fn unit() {}";
    succeed(
        Fixture::library(source)
            .command(MATRIX)
            .env("RUSTDOC", "no-such-rustdoc"),
    );
}

#[test]
fn a_rustdoc_without_the_options_names_the_way_out() {
    let script = "#!/bin/sh\necho \"error: Unrecognized option: 'merge-doctests'\" >&2\nexit 1\n";
    let fixture = Fixture::library(DOCUMENTED)
        .with(".cargo/config.toml", "build.rustdoc = \"./old-rustdoc\"")
        .with("old-rustdoc", script);
    lab_producer::files::set_mode(&fixture.path("old-rustdoc"), 0o755).unwrap();
    fixture.fails(MATRIX, 3, "Leave them out with --tests");
}

#[test]
fn a_doctest_that_could_tell_that_it_is_merged_gets_a_binary_of_its_own() {
    let source = r#"/// ```
/// struct Own;
/// assert_eq!(std::any::type_name::<Own>().split("::").next(), Some("rust_out"));
/// assert_eq!(demo::one(), 1);
/// ```
/// ```
/// fn main() -> Result<(), u8> { if demo::one() == 1 { Ok(()) } else { Err(0) } }
/// ```
/// ```should_panic
/// std::process::exit(demo::one().into());
/// ```
/// ```
/// assert!(include_str!("lib.rs").contains("\npub fn one() -> u8 { 1 }\n"));
/// ```
/// ```ignore
/// panic!();
/// ```
pub fn one() -> u8 { 1 }
"#;
    let report = Fixture::library(source).json(MATRIX);
    let name = |line| format!("doc::src/lib.rs - one (line {line})");
    assert_eq!(
        *killers(&report, 18),
        json!([name(1), name(12), name(6), name(9)])
    );
    assert_eq!(omitted(&report, "test"), [(&*name(15), "it is ignored")]);
}

#[test]
fn doctests_that_do_not_compile_together_are_built_apart() {
    let source = r#"/// ```
/// struct Own;
/// let _ = crate::main;
/// assert_eq!(demo::one(), 1);
/// ```
/// ```should_panic
/// assert_eq!(demo::one(), 0);
/// ```
/// ```no_run
/// demo::missing();
/// ```
/// ```compile_fail,E0000
/// demo::missing();
/// ```
pub fn one() -> u8 { 1 }
"#;
    let report = Fixture::library(source).json(MATRIX);
    let name = |line| format!("doc::src/lib.rs - one (line {line})");
    assert_eq!(*killers(&report, 15), json!([name(1), name(6)]));
    assert_eq!(
        omitted(&report, "test"),
        [(&*name(9), "it does not compile")]
    );
}

#[test]
fn a_dev_dependency_that_only_a_doctest_uses_is_built() {
    let doctest = r#"```\nassert_eq!(strsim::levenshtein(\"a\", \"b\"), demo::one());\n```"#;
    // Only the compiler knows the text of the second.
    for documentation in [format!("\"{doctest}\""), format!("concat!(\"{doctest}\")")] {
        let source = format!("#[doc = {documentation}]\npub fn one() -> usize {{ 1 }}");
        let fixture = Fixture::library(&source)
            .with(
                "Cargo.toml",
                package("demo", "[dev-dependencies]\nstrsim = \"0.11\""),
            )
            .with("benches/speed.rs", "use strsim as _;");
        let report = fixture.json(&format!("{MATRIX} --offline"));
        assert_eq!(mutant(&report, 2, "1", "0")["status"], "killed");
    }
}

#[test]
fn doctests_share_one_binary_in_every_edition() {
    let doctest = r#"/// ```
/// use demo::one;
/// assert!(std::env::args().next().unwrap().contains("merged"));
/// assert_eq!(one(), 1);
/// ```
pub fn one() -> u8 { 1 }"#;
    for edition in ["2015", "2021"] {
        let fixture =
            Fixture::library(doctest).with("Cargo.toml", PACKAGE.replace("2021", edition));
        assert_eq!(
            mutant(&fixture.json(MATRIX), 6, "1", "0")["status"],
            "killed"
        );
    }
}
