//! Each criterion against a calculation by hand.

use crate::fixture::{Fixture, counts, omitted};

/// Checks the points and the possible points of criteria, with these options for `lab coverage`.
#[track_caller]
fn check(fixture: &Fixture, options: &str, expected: &[(&str, u64, u64)]) {
    let report = fixture.json(&format!("coverage {options}"));
    assert_eq!(omitted(&report, "flow"), []);
    for &(criterion, points, possible) in expected {
        assert_eq!(
            counts(&report, criterion),
            (points, possible),
            "{criterion} {options}"
        );
        assert_eq!(report[criterion], points as f64 / possible as f64);
    }
}

#[test]
fn each_kind_of_decision_has_its_outcomes() {
    let fixture = Fixture::library(
        r#"
pub fn conditional(n: i32) -> i32 { if n > 0 { 1 } else if n < 0 { -1 } else { 0 } }
pub fn counting(mut n: u32) { while n > 0 { n -= 1; } }
pub fn first(items: &[u8]) { for item in items { if *item == 0 { break; } } }
pub fn arms(n: Option<u8>) -> u8 { match n { Some(n) if n > 5 => n, Some(_) => 1, None => 0 } }
pub fn diverging(n: Option<u8>) -> u8 { let Some(n) = n else { return 0 }; n }
pub fn trying(n: Option<u8>) -> Option<u8> { Some(n? + 1) }
#[test] fn one() { conditional(1); counting(0); first(&[0]); arms(Some(9)); diverging(Some(1)); trying(Some(1)); }
#[test] fn other() { conditional(0); counting(1); first(&[1]); arms(Some(1)); diverging(None); trying(None); }
#[test] fn alone() { first(&[]); }
"#,
    );
    // The functions have 4, 2, 4, 5, 2 and 2 outcomes. A `break` does not exhaust its loop.
    check(
        &fixture,
        "--test one --exact",
        &[("decision", 1 + 1 + 2 + 2 + 1 + 1, 19), ("function", 6, 6)],
    );
    check(
        &fixture,
        "--test other",
        &[("decision", 2 + 2 + 3 + 2 + 1 + 1, 19)],
    );
    check(
        &fixture,
        "--test alone",
        &[("decision", 1, 19), ("function", 1, 6)],
    );
    // Only `n < 0` and the arm for `None` are never taken.
    check(
        &fixture,
        "",
        &[("decision", 17, 19), ("condition", 9, 10), ("mcdc", 4, 5)],
    );
}

#[test]
fn a_pair_that_shows_a_condition_may_span_two_tests() {
    let fixture = Fixture::library(
        r#"
pub fn f(a: bool, b: bool, c: bool) -> u8 { if a && !(b || !c) { 1 } else { 0 } }
#[test] fn holds() { f(true, false, true); }
#[test] fn by_a() { f(false, true, false); }
#[test] fn by_b() { f(true, true, true); }
#[test] fn by_c() { f(true, false, false); }
"#,
    );
    check(
        &fixture,
        "--test holds",
        &[("condition", 3, 6), ("mcdc", 0, 3)],
    );
    check(&fixture, "--test by_a", &[("condition", 1, 6)]);
    check(
        &fixture,
        "--test by_",
        &[("condition", 5, 6), ("mcdc", 0, 3), ("decision", 1, 2)],
    );
    check(
        &fixture,
        "--test holds --test by_b",
        &[("condition", 4, 6), ("mcdc", 1, 3)],
    );
    check(
        &fixture,
        "",
        &[("condition", 6, 6), ("mcdc", 3, 3), ("paths", 2, 2)],
    );
}

#[test]
fn paths_are_cut_where_a_loop_repeats_and_each_call_has_its_own() {
    let fixture = Fixture::library(
        r#"
pub fn twice(a: bool, b: bool) { if a { inner(); } if b { inner(); } }
fn inner() {}
pub fn odd(items: &[u8]) -> usize {
    let mut count = 0;
    for item in items { if item % 2 == 1 { count += 1; } }
    count
}
pub fn depth(n: u8) -> u8 { if n == 0 { 0 } else { depth(n - 1) + 1 } }
#[test] fn same() { twice(true, true); twice(false, false); }
#[test] fn empty() { odd(&[]); }
#[test] fn three() { odd(&[1, 2, 4]); }
#[test] fn recursive() { depth(3); }
"#,
    );
    // 4 + 1 + 2 paths, and in `odd` three from the entry and three from the head of the loop.
    check(
        &fixture,
        "--test same",
        &[("paths", 2 + 1, 13), ("decision", 4, 10)],
    );
    check(&fixture, "--test empty", &[("paths", 1, 13)]);
    // Entry and odd; head and even; head and exit.
    check(&fixture, "--test three", &[("paths", 3, 13)]);
    check(&fixture, "--test recursive", &[("paths", 2, 13)]);
}

#[test]
fn a_function_with_too_many_paths_counts_any_up_to_the_cap() {
    let tests: String = (0..11)
        .map(|bit| format!("if n >> {bit} & 1 == 1 {{ f(0); }}\n"))
        .collect();
    let fixture = Fixture::library(&format!(
        "pub fn f(n: u32) {{ {tests} }}
         #[test] fn some() {{ (0..100).for_each(f); }}
         #[test] fn all() {{ (0..2048).for_each(f); }}"
    ));
    check(&fixture, "--test some", &[("paths", 100, 1024)]);
    check(&fixture, "", &[("paths", 1024, 1024)]);
}

#[test]
fn a_use_pairs_with_the_definition_that_reached_it() {
    let fixture = Fixture::library(
        r#"
pub fn sum(limit: u32) -> u32 {
    let mut total = 0;
    let mut next = 0;
    let unused = 1;
    while next < limit {
        total += next;
        next += 1;
    }
    total
}
#[test] fn zero() { sum(0); }
#[test] fn one() { sum(1); }
#[test] fn two() { sum(2); }
"#,
    );
    // `limit` has a p-use with two ways. Both definitions of `total` reach two c-uses, and both of
    // `next` reach two c-uses and a p-use: 2 + 2 × 2 + 2 × 4 pairs.
    check(
        &fixture,
        "--test zero",
        &[("all_uses", 1 + 1 + 1, 14), ("all_defs", 3, 5)],
    );
    check(
        &fixture,
        "--test one",
        &[("all_uses", 2 + (1 + 1) + (3 + 1), 14), ("all_defs", 5, 5)],
    );
    check(
        &fixture,
        "--test two",
        &[("all_uses", 2 + (1 + 2) + (3 + 4), 14)],
    );
    check(&fixture, "", &[("all_uses", 14, 14)]);
}

#[test]
fn a_use_that_is_skipped_or_never_reached_does_not_count() {
    let fixture = Fixture::library(
        r#"
pub fn both(a: bool, b: bool) -> bool { a && b }
pub fn either(a: bool, b: bool) -> u8 { if a || b { 1 } else { 0 } }
pub fn late(a: Option<u8>, b: u8) -> u8 {
    let a = a.unwrap();
    a + b
}
pub fn captured(a: u8) -> Option<u8> { None.map(|b: u8| a + b) }
#[test] fn lazy() { both(false, true); }
#[test] fn short() { either(true, true); }
#[test] #[should_panic] fn panics() { late(None, 1); }
#[test] fn closure() { captured(1); }
"#,
    );
    // The functions have 2, 4, 3 and 2 pairs. A closure uses what it captures where it is made.
    for test in ["lazy", "short", "panics", "closure"] {
        check(
            &fixture,
            &format!("--test {test}"),
            &[("all_uses", 1, 11), ("all_defs", 1, 9)],
        );
    }
}

#[test]
fn a_macro_uses_the_variables_that_it_names_and_a_condition_those_that_it_holds() {
    let fixture = Fixture::library(
        r#"
pub fn shown(text: &str, len: usize, width: usize) -> String {
    assert!(text.len() != 99);
    format!("{text:0width$}")
}
pub fn deep(p: *const u8, k: u8) { if unsafe { *p } == 0 && [1].iter().any(|_| k > 0) {} }
pub fn retried(pair: (u8, u8)) { match pair { (n, _) | (_, n) if n > 0 => {} _ => {} } }
#[test] fn all() { shown("", 0, 1); deep(&1, 1); retried((0, 1)); }
"#,
    );
    check(
        &fixture,
        "--function shown",
        &[("all_uses", 3, 3), ("all_defs", 2, 2)],
    );
    check(&fixture, "--function deep", &[("all_uses", 1, 4)]);
    // The guard fails and then holds, on the way to one arm.
    check(
        &fixture,
        "--function retried",
        &[("paths", 1, 2), ("decision", 3, 4)],
    );
}

#[test]
fn placebos_count_runs_and_tests_in_place_of_states() {
    let fixture = Fixture::library(
        r#"
pub fn same(n: u8) -> u8 { n }
pub fn often(n: u8) -> u8 { n }
#[test] fn one() { same(1); same(1); same(1); (0..50).for_each(|_| _ = often(0)); }
#[test] fn other() { same(1); }
"#,
    );
    check(
        &fixture,
        "",
        &[
            ("psc", 2, 20),
            ("psc_hits", 4 + 10, 20),
            ("psc_tests", 2 + 1, 20),
            ("size", 2, 1),
        ],
    );
}

#[test]
fn a_mutant_is_weakly_killed_where_it_gives_another_value() {
    let fixture = Fixture::library(
        r#"
pub fn less<T: PartialOrd>(a: T, b: T) { let _ = a < b; }
pub fn add(a: u8, b: u8) { let _ = a + b; }
pub fn scale(a: f64, b: &f64) { let _ = a * b; }
pub fn shift(a: i8, b: u32) { let _ = a << b; }
pub fn check(a: bool) { if a {} }
#[test] fn apart() { less(1, 2); }
#[test] fn equal() { less(1, 2); less(2, 2); }
#[test] fn text() { less("a", "b"); }
#[test] fn neutral() { add(3, 0); scale(3.0, &1.0); shift(5, 0); shift(64, 7); }
#[test] fn overflow() { add(0, 1); }
#[test] fn changing() { scale(3.0, &2.0); shift(-128, 1); }
#[test] fn forced() { check(true); }
"#,
    );
    // `<` becomes `<=` and `>=`, and each other operator has one mutant.
    for (test, killed) in [
        ("apart", 1),
        ("equal", 2),
        ("text", 2),
        ("neutral", 0),
        ("overflow", 1),
        ("changing", 2),
    ] {
        check(
            &fixture,
            &format!("--criteria weak_mutation --test {test}"),
            &[("weak_mutation", killed, 5)],
        );
    }
    // Of `true`, `false` and the empty body, only the first changes nothing.
    let options = "--criteria weak_mutation --operators all --function check --test forced";
    check(&fixture, options, &[("weak_mutation", 2, 3)]);
    assert!(fixture.json("coverage").get("weak_mutation").is_none());
}

#[test]
fn where_a_test_checks_each_value_weak_kills_are_kills() {
    let (mut source, mut checks) = (String::new(), String::new());
    for (kind, operators) in [
        ("i8", "+ - * / % & | ^ << >> < >="),
        ("u8", "+ - << >>"),
        ("f32", "+ * / % <="),
    ] {
        for (number, operator) in operators.split(' ').enumerate() {
            let result = if ["<", ">=", "<="].contains(&operator) {
                "bool"
            } else {
                kind
            };
            source += &format!(
                "pub fn {kind}_{number}(a: {kind}, b: {kind}, out: &mut {result}) {{ *out = a {operator} b; }}\n"
            );
            checks += &format!(
                "same({kind}_{number}, |a, b, out| *out = a {operator} b, a as {kind}, b as {kind});"
            );
        }
    }
    source += "#[cfg(test)] fn same<T: Copy, R: Default + std::fmt::Debug>(one: fn(T, T, &mut R), twin: fn(T, T, &mut R), a: T, b: T) {
        let run = |it: fn(T, T, &mut R)| {
            let mut out = R::default();
            let ends = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| it(a, b, &mut out)));
            format!(\"{:?}\", ends.ok().map(|()| out))
        };
        assert_eq!(run(one), run(twin));
    }";
    source += &format!("#[cfg(test)] fn all(a: i8, b: i8) {{ {checks} }}");
    let values = [-128, -1, 0, 1, 7, 127];
    for (number, (a, b)) in values
        .iter()
        .flat_map(|a| values.map(|b| (a, b)))
        .enumerate()
    {
        source += &format!("#[test] fn t{number}() {{ all({a}, {b}) }}\n");
    }
    let fixture = Fixture::library(&source);
    fixture.text("sample --sizes 1 --count 300");
    let suites = fixture.suites("results/demo.parquet");
    let [weak, strong] = ["weak_mutation_points", "mutants_killed"]
        .map(|column| Vec::from_iter(suites[column].i64().unwrap().iter()));
    assert!(weak == strong && weak.iter().min() < weak.iter().max());
}

#[test]
fn an_unknown_criterion_is_named() {
    let fixture = Fixture::library(crate::fixture::SAMPLED)
        .with("own.toml", "subjects = [\".\"]\ncriteria = [\"decisoin\"]");
    fixture.text("sample --sizes 2 --criteria line,all-uses");
    let suites = fixture.suites("results/demo.parquet");
    let has = |column| suites.column(column).is_ok();
    assert_eq!(
        ["decision", "all_uses", "paths"].map(has),
        [true, true, false]
    );
    for command in [
        "coverage --criteria psc,decisoin",
        "sample --criteria decisoin",
        "correlate results/demo.parquet --criteria decisoin",
        "correlate results/demo.parquet --against decisoin",
        "minimize --criterion decisoin",
        "prioritize --criterion decisoin",
        "run own.toml",
    ] {
        fixture.fails(
            command,
            2,
            "no criterion `decisoin` (did you mean `decision`?)",
        );
    }
}

#[test]
fn a_placebo_that_draws_on_weak_mutation_is_set_beside_its_twin_alone() {
    // Both kill chances follow the score exactly, and the size only roughly.
    let mut table =
        String::from("subject,size,lc,psc,kill_chance,kill_chance_hits,ms_normalized\n");
    for row in 0..12 {
        let (size, lc, psc) = (3 + row % 3 + row / 6, row * 5 % 12, row * 7 % 12);
        let [lc, psc, score] = [lc, psc, row].map(|twelfths| f64::from(twelfths) / 12.0);
        table += &format!("demo,{size},{lc},{psc},{score},{score},{score}\n");
    }
    let fixture = Fixture::empty().with("suites.csv", table);
    let of_psc = fixture.text("correlate suites.csv");
    assert!(of_psc.contains("(the placebo `size`)"), "{of_psc}");
    let of_twin = fixture.text("correlate suites.csv --metric kill_chance --against psc");
    let expected = "runs in place of states reaches 1.00 (the placebo `kill_chance_hits`)";
    assert!(of_twin.contains(expected), "{of_twin}");
}
