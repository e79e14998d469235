//! Code that macros are given, or that their rules hold.

use crate::fixture::{Fixture, counts, list, mutant, mutated_lines, omitted, package};

/// The macros of another package.
const FOREIGN: &str = r#"
#[macro_export] macro_rules! first {
    ($name:pat = $value:expr => $body:block $($rest:pat = $other:expr => $arm:expr,)*) => {
        match $value { Some($name) => $body, $(None if $other => $arm,)* None => 0 }
    };
}
#[macro_export] macro_rules! table { ({ $($key:literal: $value:expr),* }) => { [$(($key, $value)),*] }; }
#[macro_export] macro_rules! later { ($($body:tt)*) => { move || { $($body)* } }; }
#[macro_export] macro_rules! twice { ($e:expr) => {{ $e; $e }}; }
#[macro_export] macro_rules! shown { ($e:expr) => { (stringify!($e), $e) }; }
#[macro_export] macro_rules! template { ($($t:tt)*) => { stringify!($($t)*) }; }
#[macro_export] macro_rules! length { ($e:expr) => {{ const N: usize = $e; N }}; }
#[macro_export] macro_rules! literal { ($l:literal) => { $l }; }
#[macro_export] macro_rules! zero { (0) => { 9 }; ($e:expr) => { $e }; }
#[macro_export] macro_rules! items { ($($item:item)*) => { $($item)* }; }
#[macro_export] macro_rules! lazy {
    (static ref $name:ident: $t:ty = $e:expr;) => {
        static $name: std::sync::LazyLock<$t> = std::sync::LazyLock::new(|| $e);
    };
}
"#;

fn using_foreign_macros(source: &str) -> Fixture {
    Fixture::library(source)
        .with(
            "Cargo.toml",
            package("demo", "[dependencies]\nm.path = \"../m\""),
        )
        .with("../m/Cargo.toml", package("m", ""))
        .with("../m/src/lib.rs", FOREIGN)
}

#[test]
fn blocks_arms_values_and_items_in_the_input_of_a_macro_are_measured() {
    let fixture = using_foreign_macros(
        r#"pub fn pick(n: u8) -> u8 {
    m::first! { //= 2
        v = Some(n) => {
            if v > 3 { return 9; } //= 2
            v + 1 //= 1
        }
        _ = n == 0 =>
            n * 2, //= 0
    }
}
pub fn row(n: u8) -> u8 { m::table!({ "a": n - 1 })[0].1 } //= 1
pub fn count(n: u8, unused: std::rc::Rc<()>) -> impl Fn() -> u8 {
    m::later! { //= 1
        let mut sum = 0; //= 1
        m::twice!({ sum += n; }); //= 3
        sum //= 1
    }
}
m::items! {
    mod inner;
    pub fn made(n: u8) -> u8 { n / 2 } //= 1
}
m::lazy! { static ref LAZY: u8 = 5 + 6; } //= 1
thread_local!(static LOCAL: u8 = 7 * 2); //= 0
macro_rules! bail { ($test:expr) => {
    if $test { //= 1
        return 8 - 1; //= 0
    }
} }
pub fn checked(n: u8) -> u8 { bail!(n > 9); n } //= 1
#[test] fn test() {
    assert_eq!([pick(2), pick(4), row(3), made(8), *LAZY, inner::f()], [3, 9, 2, 4, 11, 1]);
    assert_eq!(checked(1), 1);
    let shared = std::rc::Rc::new(());
    let counter = count(3, shared.clone());
    assert_eq!((counter(), std::rc::Rc::strong_count(&shared)), (6, 1));
}
"#,
    )
    .with("src/inner.rs", "pub fn f() -> u8 {\n    1 //= 1\n}");
    let report = fixture.check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "code"), []);
    assert_eq!(counts(&report, "decision"), (3, 4));
    assert!(
        list(&report["lines"])
            .iter()
            .any(|line| line["file"] == "src/inner.rs")
    );
    let report = fixture.json("mutants --operators cargo-mutants --no-rebuild");
    for (line, original, replacement, status) in [
        (5, "+", "-", "killed"),
        (8, "*", "+", "uncovered"),
        (11, "-", "+", "killed"),
        (21, "/", "*", "killed"),
        (23, "+", "*", "killed"),
        (24, "*", "+", "uncovered"),
        (27, "-", "+", "uncovered"),
        (30, ">", "<", "killed"),
    ] {
        let found = &mutant(&report, line, original, replacement)["status"];
        assert_eq!(found, status, "line {line}");
    }
}

#[test]
fn a_macro_that_prints_matches_or_evaluates_its_input_gets_it_unchanged() {
    let fixture = using_foreign_macros(
        r#"macro_rules! own { ($a:tt + $b:tt) => { 100 }; (0) => { 50 }; ($e:expr) => { $e }; }
pub fn data() -> &'static str { m::template!(if a { b + 1 }) } //= 1
pub fn matched(n: u8) -> u8 { own!(n + n) + own!(1) } //= 1
pub fn constant() -> usize { m::length!(if true { 2 * 3 } else { 4 }) } //= 1
pub fn strict() -> u8 { m::literal!(7) + m::zero!(0) } //= 1
pub fn printed(n: u8) -> (&'static str, u8) {
    m::shown!({ //= 1
        n - 1 //= 0
    })
}
#[test] fn test() {
    assert_eq!((data(), matched(1), constant(), strict()), ("if a { b + 1 }", 101, 6, 16));
    assert_eq!(printed(3), ("{ n - 1 }", 2));
}
"#,
    );
    let report = fixture.check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "states"), []);
    assert_eq!(
        omitted(&report, "code"),
        [("printed", "a macro turns it into text")]
    );
    fixture.fails("coverage --fail-under 100", 1, "(5 of 6)");
    let report = fixture.json("mutants --operators pit --no-rebuild");
    for (line, original, replacement) in
        [(3, "1", "0"), (4, "*", "/"), (5, "7", "8"), (8, "-", "+")]
    {
        let found = &mutant(&report, line, original, replacement)["status"];
        assert_eq!(found, "killed", "line {line}");
    }
    assert!(
        list(&report["mutants"])
            .iter()
            .all(|found| found["line"] != 2 || found["operator"] == "return-value")
    );
    assert_eq!(mutated_lines(&report, "src/lib.rs"), [2, 3, 4, 5, 7, 8]);
    fixture.verify_all("--operators pit");
}

#[test]
fn code_beside_items_and_around_them_is_measured() {
    let fixture = Fixture::library(
        r#"macro_rules! both { (fn $f:ident() $b:block $n:ident => $c:expr) => { pub fn $f() $b pub static $n: fn(u8) -> u8 = $c; }; }
both! { fn helper() {
    drop(1); //= 1
} HANDLE => |v| {
    if v > 100 { //= 1
        return 0; //= 0
    }
    v //= 1
} }
macro_rules! command { ($n:ident, $b:block) => { pub fn $n() -> u8 $b }; }
command!(run, {
    const LIMIT: u8 = 3;
    println!("{}", LIMIT.pow(2)); //= 1
    fn inner() -> u8 { 7 } //= 1
    if LIMIT > 5 { //= 1
        return 1; //= 0
    }
    inner() //= 1
});
#[test] fn test() { helper(); assert_eq!((HANDLE(1), run()), (1, 7)); }
"#,
    );
    let report = fixture.check_states("src/lib.rs", "");
    assert_eq!(omitted(&report, "code"), []);
}

#[test]
fn the_lines_of_an_assertion_are_measured_and_its_message_stays() {
    let source = r#"pub fn check(v: &[u8]) {
    assert!(v.iter().all(|x| { //= 2
        let y = *x; //= 2
        y < 9 //= 2
    }));
    debug_assert!( //= 1
        match v.len() {
            0 => false, //= 0
            _ => "{}".len() == 2, //= 1
        },
    );
}
#[test] fn test() {
    check(&[1]);
    let payload = std::panic::catch_unwind(|| check(&[9])).unwrap_err();
    let expected = "assertion failed: v.iter().all(|x| { let y = *x; y < 9 })";
    assert_eq!(payload.downcast_ref(), Some(&expected));
}
"#;
    for edition in ["2018", "2024"] {
        let manifest = format!("[package]\nname = \"demo\"\nedition = \"{edition}\"");
        let fixture = Fixture::library(source).with("Cargo.toml", manifest);
        let report = fixture.check_states("src/lib.rs", "");
        assert_eq!(omitted(&report, "code"), []);
        assert_eq!(omitted(&report, "states"), []);
    }
}

#[test]
fn a_line_that_is_not_measured_is_marked_and_keeps_every_format_under_100_percent() {
    let fixture = Fixture::library(
        "pub fn f(n: u8) -> u8 {
    dbg!({
        n + 1
    }) + include!(\"choice.rs\")
}
#[test] fn test() { f(1); }",
    )
    .with("src/choice.rs", "if n > 3 { 1 } else { 2 }");
    let text = fixture.text("coverage --long");
    assert!(text.contains("3      ?           n + 1"), "{text}");
    assert!(text.contains("2 of the others not measured"), "{text}");
    let report = fixture.json("coverage");
    let measured = list(&report["lines"]).iter().map(|line| &line["measured"]);
    assert_eq!(Vec::from_iter(measured), [false, true, false]);
    let lcov = fixture.text("coverage --format lcov");
    assert!(lcov.contains("DA:3,0\nLF:2\nLH:1"), "{lcov}");
    let cobertura = fixture.text("coverage --format cobertura");
    assert!(cobertura.contains(r#"lines-covered="1" lines-valid="3""#));
}

#[test]
fn the_computed_values_of_an_enum_are_mutated_and_the_plain_ones_named() {
    let fixture = Fixture::library(
        "#[derive(Clone, Copy)] #[repr(u8)] pub enum Flag {
            Read = 1 << 1,
            Write = 1 << 2,
            #[cfg(any())] Other = 1 << 3,
            All = 7,
        }
        #[test] fn test() { assert_eq!(Flag::Read as u8, 2); }",
    );
    let report = fixture.json("mutants --operators cargo-mutants");
    assert_eq!(mutant(&report, 2, "<<", ">>")["status"], "killed");
    assert_eq!(mutant(&report, 3, "<<", ">>")["status"], "survived");
    assert_eq!(mutated_lines(&report, "src/lib.rs"), [2, 3]);
    let reason = "it gives the variants of an enum their values";
    assert_eq!(omitted(&report, "code"), [("Flag", reason)]);
}
