//! The dependencies of a subject with thousands of mutants are optimised, and keep their checks.

use crate::fixture::{Fixture, PACKAGE, mutant, package};

const DEPENDENCY: &str = "pub fn double(n: u8) -> u8 { n + n }
pub fn odd(n: u8) { debug_assert!(n % 2 == 1) }";

const TESTED: &str = "pub fn overflows() { helper::double(127); }
pub fn asserts() { helper::odd(1); }
#[test] fn both() { overflows(); asserts() }
";

/// Appends the options with which the dependency is compiled to a file.
const WRAPPER: &str =
    r#"case "$*" in *"--crate-name helper"*) echo "$*" >> "$CALLS";; esac; exec "$@""#;

#[test]
fn optimised_dependencies_change_no_result_and_plain_edits_do_without_them() {
    let many = "pub fn untestedN(a: u8, b: u8) -> [u8; 4] { [a + b, a * b, a & b, a - b] }\n";
    let many = String::from_iter((0..450).map(|n| many.replace('N', &n.to_string())));
    let manifest = format!("{PACKAGE}[dependencies]\nhelper = {{ path = \"../helper\" }}");
    let fixture = Fixture::library(&format!("{TESTED}{many}"))
        .with("Cargo.toml", manifest)
        .with("../helper/Cargo.toml", package("helper", ""))
        .with("../helper/src/lib.rs", DEPENDENCY)
        .with_script("../wrapper", WRAPPER);
    let (wrapper, calls) = (fixture.path("../wrapper"), fixture.path("../calls"));
    let fixture = fixture
        .with_variable("RUSTC_WRAPPER", wrapper)
        .with_variable("CALLS", calls);
    let optimised_builds = || {
        let calls = String::from_utf8(fixture.read("../calls")).unwrap();
        Vec::from_iter(calls.lines().map(|call| call.contains("-Copt-level=1")))
    };

    let report = fixture.json("mutants --matrix --tests");
    assert_eq!(mutant(&report, 1, "127", "128")["status"], "killed");
    assert_eq!(mutant(&report, 2, "1", "0")["status"], "killed");
    fixture.json("mutants --tests --function asserts");
    assert_eq!(optimised_builds(), [true]);

    fixture.verify_all("--tests --function asserts");
    assert_eq!(optimised_builds(), [true, false]);
    let without = fixture.json("mutants --matrix --tests --no-shortcut optimising");
    assert_eq!(without, report);
    assert_eq!(optimised_builds(), [true, false]);
}
