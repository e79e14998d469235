//! Whether a test can tell that code has moved to another line.

/// Code that learns a line number holds one of these texts, be it from a macro, a panic or a
/// backtrace.
const SIGNS: [&str; 10] = [
    "line!",
    "column!",
    "::caller",
    ".location()",
    "Backtrace",
    "backtrace::",
    "set_hook",
    "update_hook",
    "line_number",
    ".line()",
];

/// A file of a dependency that learns the lines of its user's code holds both texts of one of these
/// pairs. Without the second, the first gives only a line of the dependency itself.
const SIGNS_IN_DEPENDENCY: [(&str, &str); 8] = [
    ("line!", "macro_rules"),
    ("line!", "quote"),
    ("column!", "macro_rules"),
    ("column!", "quote"),
    ("::caller", "track_caller"),
    (".location()", "panic"),
    ("force_capture", "Backtrace"),
    ("backtrace::Backtrace::new", ""),
];

/// The published crates that take lines only to print them in a failure or a log. Code that reads
/// the line from a log record holds one of [`SIGNS`].
#[rustfmt::skip]
const ONLY_REPORTING: [&str; 24] = [
    "anyhow", "assert_cmd", "assert_fs", "clap_builder", "const_format", "const_format_proc_macros",
    "expect-test", "insta", "log", "mockall", "mockall_derive", "pretty_assertions", "proc-macro2",
    "proptest", "rstest", "rstest_macros", "rusty-fork", "similar-asserts", "snapbox", "syn", "tokio",
    "tracing", "tracing-attributes", "tracing-core",
];

/// Whether some of the workspace's own code can learn a line number.
pub(super) fn has_sign(text: &str) -> bool {
    SIGNS.iter().any(|sign| holds_in_code(text, sign))
}

/// Whether a file of a dependency can learn the lines of the code that uses it.
pub(super) fn has_sign_in_dependency(text: &str) -> bool {
    let mut pairs = SIGNS_IN_DEPENDENCY.iter();
    pairs.any(|(sign, beside)| holds_in_code(text, sign) && text.contains(beside))
}

/// Whether the published crate of this name is known not to hand lines to its user.
pub(super) fn only_reports(package: &str) -> bool {
    ONLY_REPORTING.contains(&package)
}

/// Whether a text holds a sign outside its lines of comment.
pub(super) fn holds_in_code(text: &str, sign: &str) -> bool {
    text.match_indices(sign).any(|(at, _)| {
        let before = text[..at].rsplit('\n').next().unwrap_or_default();
        // `inline!` is another macro than `line!`.
        let is_in_name = sign.ends_with('!')
            && before.ends_with(|last: char| last.is_alphanumeric() || last == '_');
        !is_in_name && !before.trim_start().starts_with("//")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sign_counts_in_code_and_not_in_a_comment_or_a_longer_name() {
        assert!(has_sign("fn f() -> u32 {\n    line!()\n}"));
        assert!(!has_sign("  /// Like `line!()`.\nfn f() { inline!() }"));
    }

    #[test]
    fn a_dependency_that_takes_only_its_own_line_has_no_sign() {
        assert!(!has_sign_in_dependency("fn f() -> u32 { line!() }"));
        assert!(has_sign_in_dependency(
            "macro_rules! here { () => { line!() } }"
        ));
        assert!(has_sign_in_dependency(
            "#[track_caller] fn f() { Location::caller(); }"
        ));
    }
}
