//! Writes the source of a file of tests.

use lab_search::Value;

use crate::calls::call::Call;
use crate::rustdoc::library::Library;
use crate::rustdoc::names::{snake_case, with_imports};
use crate::suite::assertion::{assertion, quoted};

const HEADER: &str = "\
//! Written by `lab generate`. These tests record today's behaviour, be it right or wrong: each
//! asserts what the code gave when it was written. Read them before you keep them.
";
/// The greatest length of the part of a test's name that follows the function's name.
const MAX_NAME_BYTES: usize = 44;
/// The word for each operator in the name of a test. Longer operators come first.
#[rustfmt::skip]
const OPERATORS: [(&str, &str); 19] = [
    ("==", "eq"), ("!=", "ne"), ("<=", "le"), (">=", "ge"), ("&&", "and"), ("||", "or"),
    ("..", "to"), ("<<", "shl"), (">>", "shr"), ("<", "lt"), (">", "gt"), ("+", "plus"),
    ("-", "minus"), (" * ", "times"), ("/", "over"), ("%", "mod"), ("|", "or"), ("!", "not"),
    ("self.", ""),
];

/// A generated test, which makes one call and asserts what that was seen to do.
pub struct Test<'a> {
    pub name: String,
    /// The lines of the test's comment, each of which names a target that it meets.
    pub purposes: Vec<String>,
    pub call: &'a Call,
    pub input: Value,
    pub expectation: Expectation,
}

/// What a call was seen to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// The call returns. These are the `Debug` texts of its result, and then of each argument that
    /// it may change. A text is `None` where there is none, or where it differs from run to run.
    Returns(Vec<Option<String>>),
    /// The call panics, with a message that contains this text.
    Panics(String),
}

/// Makes a test's name from the `title` of its function and a `topic` of code and words.
pub fn test_name(title: &str, topic: &str) -> String {
    let spell =
        |text: String, (sign, word): &(&str, &str)| text.replace(sign, &format!(" {word} "));
    let words = snake_case(&OPERATORS.iter().fold(topic.into(), spell));
    let end = match words.get(..=MAX_NAME_BYTES) {
        Some(start) => start.rfind('_').unwrap_or(MAX_NAME_BYTES),
        None => words.len(),
    };
    let name = snake_case(&format!("{title} {}", &words[..end]));
    if name.starts_with(char::is_alphabetic) && name.contains('_') {
        name
    } else {
        format!("test_{name}")
    }
}

/// Writes the source of an integration test of a library, gated on all of `features`.
pub fn suite(library: &Library, edition: &str, features: &[String], tests: &[Test]) -> String {
    let gate = |feature: &String| format!("#![cfg(feature = {feature:?})]");
    let mut attributes = Vec::from_iter(features.iter().map(gate));
    if library.has_deprecated() {
        attributes.push("#![allow(deprecated)]".into());
    }
    let mut link = Vec::new();
    if edition == "2015" {
        link.push(format!("extern crate {};", library.name()));
    }
    let (code, imports) = with_imports(&String::from_iter(tests.iter().map(Test::source)));
    let is_standard = |import: &String| import.starts_with("use std::");
    let (standard, own) = imports.into_iter().partition(is_standard);
    let mut groups = String::new();
    for group in [attributes, link, standard, own] {
        if !group.is_empty() {
            groups += &format!("\n{}\n", group.join("\n"));
        }
    }
    format!("{HEADER}{groups}{code}")
}

impl Test<'_> {
    fn source(&self) -> String {
        let (mut lines, call) = self.call.written(&self.input);
        let mut attributes = "#[test]".to_owned();
        match &self.expectation {
            Expectation::Panics(message) => {
                attributes += &format!("\n#[should_panic(expected = {})]", quoted(message));
                lines.push(format!("let _ = {call};"));
            }
            Expectation::Returns(texts) => {
                let variables = self.call.variables.iter();
                let changed = variables.filter(|variable| variable.is_changed);
                let values = [(&call, &self.call.output)].into_iter();
                let values = values.chain(changed.map(|variable| (&variable.name, &variable.ty)));
                for (at, ((code, ty), text)) in values.zip(texts).enumerate() {
                    match text {
                        Some(text) => lines.push(assertion(code, ty, text)),
                        None if at == 0 => lines.push(format!("let _ = {code};")),
                        None => {}
                    }
                }
                let unwrapping = format!("{call}.unwrap();");
                let checks = |line: &String| line.starts_with("assert") || *line == unwrapping;
                if !lines.iter().any(checks) {
                    let comment =
                        "// Nothing can be compared, so this checks only that it does not panic.";
                    lines.push(comment.into());
                }
            }
        }
        let is_safe = |c: &char| c.is_ascii_graphic() || c.is_alphanumeric() || *c == ' ';
        let comment = |purpose: &String| {
            let text = String::from_iter(purpose.chars().filter(is_safe));
            format!("// {text}\n")
        };
        let comments: String = self.purposes.iter().map(comment).collect();
        let body: String = lines.iter().map(|line| format!("    {line}\n")).collect();
        let name = &self.name;
        format!("\n{comments}{attributes}\nfn {name}() {{\n{body}}}\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(title: &str, topic: &str, expected: &str) {
        assert_eq!(test_name(title, topic), expected);
    }

    #[test]
    fn a_name_spells_out_operators() {
        check("push", "when self.len <= 3", "push_when_len_le_3");
        check("f", "", "test_f");
    }

    #[test]
    fn a_long_name_is_cut_between_words() {
        check(
            "f",
            &"abcdefghi ".repeat(9),
            &format!("f{}", "_abcdefghi".repeat(4)),
        );
    }
}
