//! Input past a limit is refused, and input just within it is measured.

use crate::fixture::{Fixture, list};

#[test]
fn what_is_past_a_limit_is_refused_by_name() {
    let fixture = Fixture::library("mod big;\npub fn f() -> u8 { 1 }");
    for (body, message) in [
        (
            " ".repeat(33 << 20),
            "src/big.rs: it is larger than the limit of 32 MiB",
        ),
        (
            "(".repeat(200_000) + &")".repeat(200_000),
            "deeper than the limit of 256",
        ),
        (
            "!".repeat(200_000) + "true",
            "longer than the limit of 10000 tokens",
        ),
        (
            "x + ".repeat(200_000) + "x",
            "longer than the limit of 10000 tokens",
        ),
        (
            "if x {} else ".repeat(200_000) + "{}",
            "longer than the limit of 10000 tokens",
        ),
        (
            format!("[{}]", "2,".repeat(200_001)),
            "more mutants than the limit of 200000",
        ),
    ] {
        fixture.write("src/big.rs", format!("fn f() {{ {body}; }}"));
        fixture.fails("mutants", 2, message);
    }
}

#[test]
fn deep_code_within_the_limits_is_measured() {
    let brackets = format!("{}2{}", "(".repeat(250), ")".repeat(250));
    let row = "*&".repeat(1000);
    let fixture = Fixture::library(&format!(
        "pub fn f(n: u8) {{ let _ = {brackets}; let _ = {row}n; }}"
    ));
    assert_eq!(
        list(&fixture.json("mutants --list --operators pit")["mutants"]).len(),
        1
    );
}
