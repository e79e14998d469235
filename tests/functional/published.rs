//! Subjects that come from a registry, which is a local folder here.

use crate::fixture::{Fixture, list, package};

/// A registry with the program `tool`, which has no library, and with `orphan`, whose dependency
/// is missing. Cargo finds it from the cache, which lies beside the project.
fn registry() -> Fixture {
    let fixture = Fixture::empty();
    let configuration = format!(
        "[source.crates-io]\nreplace-with = 'local'\n[source.local]\ndirectory = {:?}\n",
        fixture.path("../registry")
    );
    fixture.write("../.cargo/config.toml", configuration);
    for (name, more) in [("tool", ""), ("orphan", "[dependencies]\ngone = '1'\n")] {
        let write = |file, text: &str| fixture.write(&format!("../registry/{name}/{file}"), text);
        write("Cargo.toml", &package(name, more));
        write(".cargo-checksum.json", r#"{"files": {}}"#);
        write(
            "src/main.rs",
            "fn code() -> i32 { 2 } fn main() { std::process::exit(code()) }",
        );
    }
    fixture
}

#[test]
fn a_published_crate_needs_no_library() {
    let report = registry().json("mutants tool@0.1.0 --list");
    assert!(
        list(&report["mutants"])
            .iter()
            .any(|mutant| mutant["function"] == "code")
    );
}

#[test]
fn the_name_is_blamed_only_if_the_crate_itself_is_missing() {
    let fixture = registry();
    fixture.fails("mutants tool@0.2.0", 2, "Check the name");
    fixture.fails("mutants toll@0.1.0", 2, "Check the name");
    fixture.fails("mutants orphan@0.1.0", 3, "with its dependencies");
}
