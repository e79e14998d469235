use super::file::{Source, SourceError};
use super::function::Origin;
use crate::tokens::limits::Limit;

fn parse(file: &str) -> Source {
    Source::parse(file.into()).unwrap()
}

/// `functions` and `unmeasured` are the names of what is measured, and of what is left out.
#[track_caller]
fn check(file: &str, functions: &[&str], unmeasured: &[&str]) {
    let source = parse(file);
    let names = source.functions.iter().map(|function| &function.name);
    assert_eq!(Vec::from_iter(names), functions);
    let names = source
        .unmeasured
        .iter()
        .chain(&source.unmutated)
        .map(|part| &part.name);
    assert_eq!(Vec::from_iter(names), unmeasured);
}

#[test]
fn a_function_is_named_by_its_path_in_the_file() {
    check("mod m { fn f() { fn g() {} } }", &["m::f", "m::f::g"], &[]);
    check(
        "impl T<u8> for &S { fn f() {} }",
        &["<&S as T<u8>>::f"],
        &[],
    );
    check("trait T { fn f(); fn g() {} }", &["T::g"], &[]);
}

#[test]
fn test_code_is_neither_measured_nor_reported() {
    let file = "#[cfg(test)] mod m { const C: u8 = 1; fn f() {} #[test] fn t() {} }";
    check(file, &[], &[]);
    assert_eq!(parse(file).tests[0].name, "t");
}

#[test]
fn functions_are_found_in_macro_rules_and_in_the_input_of_macros() {
    let rules = "macro_rules! m { ($($v:vis $n:ident),*) => { $($v fn $n() { 1 })* } }";
    check(rules, &["m!::$n"], &[]);
    check(
        "cfg_if! { if #[cfg(a)] { fn f() {} } }",
        &["cfg_if!::f"],
        &[],
    );
    check("other! { fn f() {} }", &["other!::f"], &[]);
    check("fn f() { quote! { fn g() {} } }", &["f"], &[]);
    check(
        "other!(A, |a| a + 1, { b() });",
        &["other!::{closure}", "other!"],
        &[],
    );
}

#[test]
fn a_rule_is_measured_if_it_has_statements_or_branches() {
    check(
        "macro_rules! m { ($e:expr) => { if $e { return } } }",
        &["m!"],
        &[],
    );
    check("macro_rules! m { () => {{ let a = 1; a }} }", &["m!"], &[]);
    check("macro_rules! m { () => { 1 + 1 } }", &[], &["m!"]);
}

#[test]
fn an_initialiser_is_a_constant_unless_it_runs_at_its_first_use() {
    let file = "const A: u8 = 1; static B: L = L::new(|| 2); lazy_static! { static ref C: S = S { c: 3 }; }
        fn f() { thread_local!(static D: u8 = 4; static E: u8 = const { 5 }); }";
    let source = parse(file);
    let functions = source.functions.iter();
    let found = functions.map(|function| (&*function.name, function.origin));
    let expected = [
        ("A", Origin::Constant),
        ("B", Origin::Constant),
        ("B::{closure}", Origin::LazyValue),
        ("lazy_static!::C", Origin::LazyValue),
        ("f", Origin::Function),
        ("f::thread_local!::D", Origin::LazyValue),
        ("f::thread_local!::E", Origin::Constant),
    ];
    assert_eq!(Vec::from_iter(found), expected);
}

#[test]
fn the_syntax_of_edition_2015_is_understood() {
    let file = "trait T { fn f(&self, u8) { let async = try!(x); } } fn g(_: Box<Fn(u8)>) {}";
    check(file, &["T::f", "g"], &[]);
}

#[test]
fn offsets_hold_after_a_byte_order_mark_and_a_shebang() {
    let source = parse("\u{feff}#!/bin/x\n/* é */ fn f() { a }");
    let function = &source.functions[0];
    assert_eq!(&source.text[function.inside.clone()], " a ");
    let start = function.span.start;
    assert_eq!((source.line(start), source.column(start)), (2, 9));
}

#[test]
fn a_module_is_looked_for_by_name_unless_its_path_is_certain() {
    let source = parse(r#"mod a { #[path = "x"] mod b; } #[cfg_attr(u, path = "y")] mod c;"#);
    let [certain, possible] = &source.modules[..] else {
        panic!("two modules lie in other files");
    };
    assert_eq!(
        [&certain.folders, &certain.paths, &possible.paths],
        [&["a"], &["x"], &["y"]]
    );
    assert_eq!(
        (certain.name.as_deref(), possible.name.as_deref()),
        (None, Some("c"))
    );
}

#[test]
fn a_file_past_a_limit_is_refused_before_it_is_parsed() {
    let deep = format!("\n{}{}", "(".repeat(257), ")".repeat(257));
    for (file, limit) in [
        (deep, Limit::Nesting(2)),
        ("a + ".repeat(5001), Limit::Row(1)),
    ] {
        assert!(matches!(Source::parse(file), Err(SourceError::Limit(found)) if found == limit));
    }
}
