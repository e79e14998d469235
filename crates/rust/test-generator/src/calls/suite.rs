//! A file of tests.

use lab_search::Value;

use crate::calls::assertion::{assertion, quoted};
use crate::calls::names::{snake_case, with_imports};
use crate::calls::{Call, Library};

const HEADER: &str = "\
//! Written by `lab generate`. These tests record today's behaviour, be it right or wrong: each
//! asserts what the code gave when it was written. Read them before you keep them.
";
/// Of the words that tell a test from the others of its function.
const MAX_NAME_BYTES: usize = 44;
/// Longer operators come first.
const OPERATORS: [(&str, &str); 19] = [
    ("==", "eq"),
    ("!=", "ne"),
    ("<=", "le"),
    (">=", "ge"),
    ("&&", "and"),
    ("||", "or"),
    ("..", "to"),
    ("<<", "shl"),
    (">>", "shr"),
    ("<", "lt"),
    (">", "gt"),
    ("+", "plus"),
    ("-", "minus"),
    (" * ", "times"),
    ("/", "over"),
    ("%", "mod"),
    ("|", "or"),
    ("!", "not"),
    ("self.", ""),
];

/// One test.
pub struct Test<'a> {
    /// No other has it.
    pub name: String,
    /// The lines of its comment.
    pub purposes: Vec<String>,
    /// What it calls.
    pub call: &'a Call,
    /// With what.
    pub input: Value,
    /// What it asserts.
    pub expectation: Expectation,
}

/// What a call was seen to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// The `Debug` text of its result, and then of each argument that it may change. A text is
    /// absent where there is none, or where it differs from run to run.
    Returns(Vec<Option<String>>),
    /// With a message that holds this.
    Panics(String),
}

/// A name from the function, and from code and words that say what is tested.
pub fn test_name(call: &Call, topic: &str) -> String {
    let spell =
        |text: String, (sign, word): &(&str, &str)| text.replace(sign, &format!(" {word} "));
    let words = snake_case(&OPERATORS.iter().fold(topic.into(), spell));
    let end = match words.get(..=MAX_NAME_BYTES) {
        Some(start) => start.rfind('_').unwrap_or(MAX_NAME_BYTES),
        None => words.len(),
    };
    let name = snake_case(&format!("{} {}", call.title, &words[..end]));
    match name.starts_with(char::is_alphabetic) && name.contains('_') {
        true => name,
        false => format!("test_{name}"),
    }
}

/// The source of an integration test of a library. It is empty without these features.
pub fn suite(
    library: &Library,
    is_edition_2015: bool,
    features: &[String],
    tests: &[Test],
) -> String {
    let gate = |it: &String| format!("#![cfg(feature = {it:?})]");
    let allowance = library
        .has_deprecated()
        .then(|| "#![allow(deprecated)]".into());
    let (attributes, library) = (
        features.iter().map(gate).chain(allowance).collect(),
        library.name(),
    );
    let (code, imports) = with_imports(&String::from_iter(tests.iter().map(Test::source)));
    let link = Vec::from_iter(is_edition_2015.then(|| format!("extern crate {library};")));
    let (standard, own) = imports
        .into_iter()
        .partition(|it| it.starts_with("use std::"));
    let groups = [attributes, link, standard, own]
        .into_iter()
        .filter(|it| !it.is_empty());
    let groups: String = groups.map(|it| format!("\n{}\n", it.join("\n"))).collect();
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
                let changed = self.call.variables.iter().filter(|it| it.is_changed);
                let values = [(&call, &self.call.output)].into_iter();
                let values = values.chain(changed.map(|it| (&it.name, &it.of)));
                for (at, ((code, of), text)) in values.zip(texts).enumerate() {
                    match text {
                        Some(text) => lines.push(assertion(code, of, text)),
                        None if at == 0 => lines.push(format!("let _ = {code};")),
                        None => {}
                    }
                }
                if !lines
                    .iter()
                    .any(|it| it.starts_with("assert") || *it == format!("{call}.unwrap();"))
                {
                    lines.push(
                        "// Nothing can be compared, so this checks only that it does not panic."
                            .into(),
                    );
                }
            }
        }
        let is_safe = |it: &char| it.is_ascii_graphic() || it.is_alphanumeric() || *it == ' ';
        let comment =
            |it: &String| format!("// {}\n", String::from_iter(it.chars().filter(is_safe)));
        let comments: String = self.purposes.iter().map(comment).collect();
        let body: String = lines.iter().map(|it| format!("    {it}\n")).collect();
        format!(
            "\n{comments}{attributes}\nfn {}() {{\n{body}}}\n",
            self.name
        )
    }
}
