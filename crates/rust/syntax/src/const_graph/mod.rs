//! Which functions the compiler may call, judged by the names in the code that it evaluates.
//!
//! The judgement may take a function for its namesake, but errs only towards saying yes.

mod doctests;
mod scan;

pub(crate) use doctests::is_rust;

use std::collections::{HashMap, HashSet};

use crate::{Source, words};

/// The macros that evaluate none of their input at compile time.
#[rustfmt::skip]
const RUN_TIME_MACROS: [&str; 27] = [
    "assert", "assert_eq", "assert_ne", "cfg", "cfg_if", "cfg_select", "concat", "dbg",
    "debug_assert", "debug_assert_eq", "debug_assert_ne", "eprint", "eprintln", "format",
    "format_args", "matches", "panic", "print", "println", "stringify", "todo", "try",
    "unimplemented", "unreachable", "vec", "write", "writeln",
];

/// The types of the standard library whose `new` often initialises a static.
#[rustfmt::skip]
const STANDARD_TYPES: [&str; 20] = [
    "AtomicBool", "AtomicI32", "AtomicI64", "AtomicIsize", "AtomicPtr", "AtomicU32", "AtomicU64",
    "AtomicU8", "AtomicUsize", "Cell", "Duration", "LazyLock", "Mutex", "Once", "OnceLock",
    "RefCell", "RwLock", "String", "UnsafeCell", "Vec",
];

/// The name of a function that a macro's caller chooses.
const ANY_NAME: &str = "$";

/// The names that constants mention, and where each name leads. Add all code, then ask.
#[derive(Default)]
pub struct ConstGraph {
    /// What is mentioned in code that the compiler evaluates.
    roots: Vec<Mention>,
    definitions: HashMap<String, Vec<Definition>>,
    /// The structs, enums and unions.
    types: HashSet<String>,
    /// The names that stand for something with another name: aliases, renames and parameters.
    aliases: HashSet<String>,
    defined_macros: HashSet<String>,
    called_macros: HashSet<String>,
}

/// Identifies a function among all the sources of a [`ConstGraph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionPosition {
    /// The number that was given to its source.
    pub source: usize,
    /// The offset just after its body.
    pub end: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Mention {
    /// The `Type` of `Type::name`.
    qualifier: Option<String>,
    name: String,
}

/// What is evaluated when a name is: a `const fn`, a macro, a macro's input or a renamed import.
#[derive(Default)]
struct Definition {
    /// The type in whose impl it stands.
    owner: Option<String>,
    mentions: Vec<Mention>,
    position: Option<FunctionPosition>,
}

impl ConstGraph {
    /// Adds a file whose functions will be asked about, under a number of the caller's choice.
    pub fn add_source(&mut self, number: usize, source: &Source) {
        scan::scan(self, &source.code(), Some((number, source)));
    }

    /// Adds any other Rust code. It need not parse.
    pub fn add_code(&mut self, code: &str) {
        scan::scan(self, code, None);
    }

    /// Adds the Rust examples of a Markdown text.
    pub fn add_markdown(&mut self, markdown: &str) {
        for example in doctests::examples(markdown) {
            self.add_code(&example);
        }
    }

    /// The functions of the added sources that the compiler may call.
    pub fn called_functions(&self) -> HashSet<FunctionPosition> {
        let mut pending = self.roots.clone();
        pending.push(Mention::bare(ANY_NAME));
        for name in self.called_macros.difference(&self.defined_macros) {
            if !RUN_TIME_MACROS.contains(&name.as_str()) {
                pending.push(Mention::input_of(name));
            }
        }
        let (mut seen, mut called) = (HashSet::new(), HashSet::new());
        while let Some(mention) = pending.pop() {
            if !seen.insert(mention.clone()) {
                continue;
            }
            for definition in self.definitions.get(&mention.name).into_iter().flatten() {
                if !self.are_other_types(&mention.qualifier, &definition.owner) {
                    called.extend(definition.position);
                    pending.extend_from_slice(&definition.mentions);
                }
            }
        }
        called
    }

    /// Whether both names are known, and surely stand for different types.
    fn are_other_types(&self, one: &Option<String>, other: &Option<String>) -> bool {
        let is_type = |name: &String| {
            (self.types.contains(name) || STANDARD_TYPES.contains(&name.as_str()))
                && !self.aliases.contains(name)
        };
        matches!((one, other), (Some(one), Some(other))
            if one != other && is_type(one) && is_type(other))
    }

    fn define(&mut self, name: &str, definition: Definition) {
        let namesakes = self.definitions.entry(name.into()).or_default();
        namesakes.push(definition);
    }

    /// Takes every word of a text for a name that the compiler evaluates.
    fn add_words(&mut self, text: &str) {
        self.roots.extend(words(text).map(Mention::bare));
    }
}

impl Mention {
    fn bare(name: &str) -> Self {
        Self {
            qualifier: None,
            name: name.into(),
        }
    }

    /// Stands for all that is ever passed to the macro with this name.
    fn input_of(macro_name: &str) -> Self {
        Self::bare(&format!("{macro_name}!"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
