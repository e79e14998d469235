//! What the name of a test in a measurement says of its binary and its class.

/// The folder that starts the name of a test binary, with the flag by which cargo selects its kind.
const KINDS: [(&str, &str); 4] = [
    ("tests", "test"),
    ("bin", "bin"),
    ("examples", "example"),
    ("benches", "bench"),
];

/// The parts of the name of a Rust test, such as `package/tests/cli::prints`.
#[derive(Debug, PartialEq, Eq)]
pub struct RustTestName<'a> {
    /// The test's package, which a name holds only if several were measured.
    pub package: Option<&'a str>,
    /// The flag of cargo that selects the test's target, such as `lib`, `test` or `doc`.
    pub kind: &'static str,
    /// The name of the target, if its flag takes one.
    pub target: Option<&'a str>,
    /// The name that `cargo test` prints. A binary that counts as one test has none.
    pub case: Option<&'a str>,
}

impl<'a> RustTestName<'a> {
    /// Splits a name. A part that is not recognised is taken for the name of a library.
    pub fn parse(name: &'a str) -> Self {
        let (binary, case) = match name.split_once("::") {
            Some((binary, case)) => (binary, Some(case)),
            None => (name, None),
        };
        let mut parts = Vec::from_iter(binary.split('/'));
        let last = parts.pop().unwrap_or_default();
        let named = KINDS
            .iter()
            .find(|(folder, _)| parts.last() == Some(folder));
        let (kind, target) = match named {
            Some((_, kind)) => {
                parts.pop();
                (*kind, Some(last))
            }
            None if last == "doc" => ("doc", None),
            None => ("lib", None),
        };
        Self {
            package: parts.pop(),
            kind,
            target,
            case,
        }
    }

    /// Whether the test is a doctest.
    pub fn is_doctest(&self) -> bool {
        self.kind == "doc"
    }
}

/// The class or the module of a test in any language, or the file of a doctest.
pub(super) fn class_of(name: &str) -> &str {
    // What follows the name, such as a parameter, may hold any of the separators.
    let end = name.find(" - ").filter(|_| name.contains("::"));
    if let Some(end) = end.or(name.find('#')) {
        return &name[..end];
    }
    let path = name.split(['(', '[']).next().unwrap_or(name);
    match path.rsplit_once("::").or(path.rsplit_once('.')) {
        Some((class, _)) => class,
        None => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rust_name_tells_its_package_target_and_case() {
        let check = |name, package, kind, target, case| {
            let expected = RustTestName {
                package,
                kind,
                target,
                case,
            };
            assert_eq!(RustTestName::parse(name), expected);
        };
        check("demo::tests::adds", None, "lib", None, Some("tests::adds"));
        check("a/tests/cli::x", Some("a"), "test", Some("cli"), Some("x"));
        check("bin/tool", None, "bin", Some("tool"), None);
        check("doc::src/a.rs - f", None, "doc", None, Some("src/a.rs - f"));
    }

    #[test]
    fn a_class_is_all_before_the_name_of_the_test_itself() {
        assert_eq!(class_of("org.a.SumTest#adds[1.5]"), "org.a.SumTest");
        assert_eq!(
            class_of("org.a.SumTest.adds(org.a.SumTest)"),
            "org.a.SumTest"
        );
        assert_eq!(class_of("demo::sum::tests::adds"), "demo::sum::tests");
        assert_eq!(
            class_of("doc::src/a.rs - A::f (line 3) #2"),
            "doc::src/a.rs"
        );
        assert_eq!(class_of("t1"), "");
    }
}
