use super::graph::{ConstGraph, FunctionPosition};
use crate::source::file::Source;

const LIBRARY: &str = "
        const fn f() -> usize { 1 }
        struct A; impl A { const fn new() -> A { A } const fn len(&self) -> usize { 1 } }
        struct B<T>(T); impl<T> B<T> where T: Copy { const fn new() -> u8 { 1 } }";

#[track_caller]
fn check(code: &str, expected: &[&str]) {
    let source = Source::parse(format!("{code}\n{LIBRARY}")).unwrap();
    let mut graph = ConstGraph::default();
    graph.add_source(0, &source);
    let called = graph.called_functions();
    let mut names = Vec::new();
    for function in &source.functions {
        let end = function.span.end;
        if called.contains(&FunctionPosition { source: 0, end }) {
            names.push(function.name.as_str());
        }
    }
    assert_eq!(names, expected, "{code}");
}

#[test]
fn every_place_that_the_compiler_evaluates_counts() {
    for code in [
        "const C: usize = f();",
        "const _: () = assert!(f() == 1);",
        "static mut S: usize = f();",
        "#[test] fn t() { const C: usize = crate::f(); }",
        "trait T { const C: usize = f(); }",
        "fn g(_: [u8; f()]) {}",
        "fn g() { assert_eq!([0; f()].len(), 1); }",
        "fn g() { h::<u8, { f() }>(); }",
        "fn g() -> G<{ 1 }, fn() -> u8, { f() }> {}",
        "struct G<const N: usize = { f() }>;",
        "fn g() { let _ = vec![const { f() }]; }",
        "enum E { V = f() as isize }",
        "thread_local!(static S: usize = const { f() });",
        "#[some_attribute(size = f())] struct S;",
        "use crate::{f as renamed}; const C: usize = renamed();",
        "#[cfg(test)] const fn helper() -> usize { f() } const C: usize = helper();",
    ] {
        check(code, &["f"]);
    }
}

#[test]
fn calls_at_run_time_do_not_count() {
    for code in [
        "fn g(_: &'static str, _: *const u8) { f(); let _ = vec![0; f()]; }",
        "fn g<const N: usize>() { assert_eq!(f(), 1); }",
        "fn g(a: usize) { if a < 1 { f(); } }",
        "const fn unused() -> usize { f() }",
        "macro_rules! m { ($e:expr) => { let _ = $e; } } fn g() { m!(f()); }",
        "static S: Mutex<Vec<u8>> = Mutex::new(Vec::new());",
        "/// A const like f.\n/// ```\n/// f();\n/// ```\nfn g() {}",
    ] {
        check(code, &[]);
    }
}

#[test]
fn macros_pass_their_bodies_and_their_input_on() {
    for code in [
        "const_assert!(f() == 1);",
        "macro_rules! m { () => { f() } } const C: usize = m!();",
        "macro_rules! m { () => { f() } } type T = G<m!()>;",
        "macro_rules! m { ($e:expr) => { const C: usize = $e; } } m!(f());",
        "macro_rules! m { ($e:expr) => { type T = G<u8, $e, u8>; } } m!(f());",
        "macro_rules! m { ($e:expr) => { foreign!($e); } } m!(f());",
        "macro_rules! m { ($k:tt) => { $k C: usize = f(); } } m!(const);",
    ] {
        check(code, &["f"]);
    }
    check(
        "macro_rules! m { ($n:ident) => { const fn $n() -> usize { f() } } }",
        &["m!::$n", "f"],
    );
}

#[test]
fn a_method_is_told_from_its_namesakes_only_by_a_certain_type() {
    check("const C: A = A::new();", &["A::new"]);
    check("impl A { const C: A = Self::new(); }", &["A::new"]);
    check("impl T for A { const C: A = Self::new(); }", &["A::new"]);
    check("const C: usize = OTHER.field.len();", &["A::len"]);
    check(
        "type C = A; const D: C = C::new();",
        &["A::new", "B<T>::new"],
    );
    check(
        "use x::A as B; const D: B = B::new();",
        &["A::new", "B<T>::new"],
    );
}

#[test]
fn the_constants_of_doctests_count() {
    for docs in [
        "/// ```\n/// # const C: usize = demo::f();\n/// ```",
        "/// It's so:\n///\n///     const C: usize = demo::f();",
        "/**\n     * ```no_run\n     * let a = [0; demo::f()];\n     * ```\n     */",
        "#[doc = \"```\"] #[doc = concat!(\"const C: usize = \", \"f();\")] #[doc = \"```\"]",
    ] {
        check(&format!("{docs}\nfn g() {{}}"), &["f"]);
    }
}
