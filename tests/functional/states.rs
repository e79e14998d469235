//! What a line and a state are. Each `//= N` is a count of states, worked out from the definition.

use std::collections::BTreeSet;

use serde_json::json;

use crate::fixture::{Fixture, omitted};

#[track_caller]
fn check(source: &str) -> serde_json::Value {
    Fixture::library(source).check_states("src/lib.rs", "")
}

#[test]
fn generic_code_sees_types_with_no_debug_or_hash() {
    let report = check(
        r#"
pub struct Plain(u8);
pub enum Choice<T> { Nothing, One { value: T } }
pub fn look<T>(value: &T) -> usize {
    std::mem::size_of_val(value) //= 5
}
#[test] fn test() {
    for n in [1, 2, 2] { look(&Plain(n)); }
    for it in [Choice::Nothing, Choice::One { value: Plain(1) }, Choice::One { value: Plain(2) }] {
        look(&it);
    }
}
"#,
    );
    assert_eq!(report["reads"]["unread_share"], 0.0);
}

#[test]
fn points_stand_where_the_definition_puts_them() {
    check(
        r#"
pub fn walk(n: u32) -> u32 {
    let mut i = 0; //= 2
    while i < n { //= 4
        i += 1; //= 2
    } //= 2
    for _ in 0..n { //= 2
        continue; //= 1
    }
    let double = |x: u32| //= 2
        x * 2; //= 1
    {
        struct Item;
    }
    if n == 7 { //= 2
        return 0; //= 0
    } else if n == 0 { //= 2
        return 1; //= 1
    }
    match n { //= 1
        1 => {} //= 0
        _ => {
            i = double(i); //= 1
        }
    }
    return i; //= 1
    i
}
#[test] fn test() { walk(0); walk(2); }
"#,
    );
}

#[test]
fn no_address_capacity_table_order_or_clock_enters_a_state() {
    let report = check(
        r#"
use std::collections::{HashMap, HashSet};
pub fn boxed(value: &Box<Vec<u8>>) -> usize {
    value.len() //= 1
}
pub fn tables(map: &HashMap<u32, String>, set: &HashSet<u32>) -> usize {
    map.len() + set.len() //= 2
}
pub fn float(value: f64) -> f64 {
    value //= 3
}
pub fn clock(_now: std::time::Instant, _today: std::time::SystemTime, _at: *const u8) {
    () //= 1
}
#[test] fn test() {
    let mut kept = Vec::new();
    for round in 0..6_u32 {
        let mut vector = Vec::with_capacity(1 << round);
        vector.push(1);
        kept.push(Box::new(vector));
        boxed(&kept[round as usize]);
        let map = (0..30).map(|it| (it, (it + round % 2).to_string())).collect();
        tables(&map, &(0..30).collect());
        clock(std::time::Instant::now(), std::time::SystemTime::now(), kept[round as usize].as_ptr());
    }
    for it in [0.0, -0.0, f64::NAN, -f64::NAN] { float(it); }
}
"#,
    );
    assert_eq!(omitted(&report, "states"), []);
    assert_eq!(report["reads"]["opaque"], 3);
}

#[test]
fn depth_counts_fields_and_not_pointers() {
    let source = r#"
use std::{cell::RefCell, rc::Rc, sync::Mutex};
pub struct Level<T>(T);
pub fn three(_: u8, _it: &Rc<RefCell<Level<Box<Level<Mutex<Level<u8>>>>>>>) {
    () //= A
}
pub fn four(_it: &Level<Level<Level<Level<u8>>>>) {
    () //= B
}
#[test] fn test() {
    for n in 0..2 {
        three(n, &Rc::new(RefCell::new(Level(Box::new(Level(Mutex::new(Level(n))))))));
        four(&Level(Level(Level(Level(n)))));
    }
}
"#;
    let fixture = Fixture::library("");
    for (options, a, b) in [
        ("--depth 2", "1", "1"),
        ("", "2", "1"),
        ("--depth 4", "2", "2"),
    ] {
        let source = source
            .replace("= A", &format!("= {a}"))
            .replace("= B", &format!("= {b}"));
        fixture.write("src/lib.rs", source);
        fixture.check_states("src/lib.rs", options);
    }
}

#[test]
fn a_moved_or_borrowed_variable_is_left_out_and_counted() {
    let report = check(
        r#"
pub fn consume(text: String, mut list: Vec<u8>) -> usize {
    drop(text); //= 4
    let first = &mut list[0]; //= 2
    *first = 0; //= 2
    let late; //= 1
    late = list.len(); //= 1
    late //= 1
}
#[test] fn test() {
    for text in ["a", "b"] { for n in [1, 2] { consume(text.into(), vec![n]); } }
}
"#,
    );
    let names = BTreeSet::from_iter(
        omitted(&report, "variable")
            .iter()
            .map(|omission| omission.0),
    );
    assert_eq!(names, ["first", "list", "text"].into());
    // `text` on five lines, `list` on one, and `first` on three.
    assert_eq!(report["reads"]["left_out"], 9);
}

#[test]
fn a_closure_reads_only_what_it_captures() {
    check(
        r#"
pub struct Pair { a: u8, b: u8 }
pub fn apply(pair: Pair, _other: u8) -> u8 {
    let get = || { //= 8
        pair.b //= 2
    };
    get() + pair.a //= 8
}
#[test] fn test() {
    for n in 0..8 { apply(Pair { a: n & 1, b: n & 2 }, n & 4); }
}
"#,
    );
}

#[test]
fn a_type_of_std_is_read_through_its_debug_text_without_addresses_or_order() {
    let report = Fixture::library(
        r#"
pub fn look(_it: &std::iter::Once<(u8, *const u8, std::collections::HashSet<u8>)>) {
    () //= 2
}
#[test] fn test() {
    let bytes = [0_u8; 8];
    for (n, at) in bytes.iter().enumerate() {
        look(&std::iter::once((n as u8 % 2, at as *const u8, (0..20).collect())));
    }
}
"#,
    )
    .check_states("src/lib.rs", "--depth 9");
    assert_eq!(report["reads"]["partial"], 1);
}

#[test]
fn the_cap_follows_the_point_function() {
    let fixture = Fixture::library(
        "pub fn id(n: u8) -> u8 { n }\n#[test] fn t() { (0..15).for_each(|n| { id(n); }) }",
    );
    for (paf, states, psc) in [
        ("linear:10", 10, 1.0),
        ("linear:20", 15, 0.75),
        ("table:0.1,0.3", 10, 0.3),
    ] {
        let report = fixture.json(&format!("coverage --paf {paf}"));
        assert_eq!(
            (&report["lines"][0]["states"], &report["psc"]),
            (&json!(states), &json!(psc))
        );
    }
}

#[test]
fn observing_never_blocks_counts_as_coverage_or_reads_freed_memory() {
    let report = check(
        r#"
pub struct Loud(u8);
impl std::fmt::Debug for Loud {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        panic!("{}", self.0) //= 0
    }
}
pub fn held(lock: &std::sync::Mutex<u8>, _it: std::iter::Once<Loud>) -> u8 {
    let guard = lock.lock().unwrap(); //= 1
    *guard //= 1
}
pub fn free(list: &mut Vec<String>, n: u8) {
    unsafe { std::ptr::drop_in_place(list.as_mut_ptr()) }; //= 2
    unsafe { list.set_len(0) } //= 2
}
#[test] fn test() {
    held(&std::sync::Mutex::new(1), std::iter::once(Loud(1)));
    for n in 0..2 { free(&mut vec!["a".repeat(1 << 20)], n); }
}
"#,
    );
    assert_eq!(omitted(&report, "states"), []);
}

#[test]
fn a_closure_reads_what_its_patterns_and_formats_capture() {
    check(
        r#"
pub fn all(K: u8, option: Option<u8>, pair: (u8, u8)) {
    let literal = || //= 3
        match K { 9 => 1, _ => 2 }; //= 3
    let variant = || //= 3
        if let Some(_) = option {}; //= 3
    let part = || { //= 3
        let (_, _kept) = pair; //= 1
    };
    let format = || //= 3
        format!("{K}"); //= 3
    let assertion = || //= 3
        assert!(pair.0 < 9); //= 3
    (literal(), variant(), part(), format(), assertion()); //= 3
}
#[test] fn test() { for n in 0..3 { all(n, Some(n), (n, 7)); } }
"#,
    );
}
