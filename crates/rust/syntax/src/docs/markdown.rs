//! The code that rustdoc takes from documentation.

use proc_macro2::{TokenStream, TokenTree};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::tokens::text::words;

/// A fenced block is Rust if it has no label, or a word of its label starts with one of these.
#[rustfmt::skip]
const RUST_LABELS: [&str; 9] = [
    "rust", "no_run", "should_panic", "compile_fail", "ignore", "edition", "test_harness",
    "standalone_crate", "E0",
];

/// The code of each block of Rust in a Markdown text, with its hidden lines.
pub(crate) fn examples(markdown: &str) -> Vec<String> {
    let (mut examples, mut current) = (Vec::new(), None::<String>);
    for event in Parser::new(markdown) {
        match (event, &mut current) {
            (Event::Start(Tag::CodeBlock(kind)), _) if is_rust(&kind) => {
                current = Some(String::new());
            }
            (Event::Text(text), Some(code)) => code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => examples.extend(current.take()),
            _ => {}
        }
    }
    examples.iter().map(|code| unhide(code)).collect()
}

/// The Markdown that the values of consecutive `doc` attributes make up.
pub(crate) fn markdown(attributes: &[TokenStream]) -> String {
    let texts: Vec<String> = attributes.iter().cloned().map(text_of).collect();
    let mut lines = Vec::new();
    for text in &texts {
        let is_block_comment = text.contains('\n');
        for line in text.split('\n') {
            let after_star = line.trim_start().strip_prefix('*');
            lines.push(after_star.filter(|_| is_block_comment).unwrap_or(line));
        }
    }
    let filled = lines.iter().filter(|line| !line.trim().is_empty());
    let indents = filled.map(|line| line.len() - line.trim_ascii_start().len());
    let indent = indents.min().unwrap_or(0);
    let unindented = lines.iter().map(|line| line.get(indent..).unwrap_or(""));
    Vec::from_iter(unindented).join("\n")
}

/// Joins the strings and metavariables of a value such as `concat!("a", stringify!($b))`.
fn text_of(value: TokenStream) -> String {
    let mut text = String::new();
    for token in value {
        match token {
            TokenTree::Group(group) => text += &text_of(group.stream()),
            TokenTree::Literal(literal) => {
                if let syn::Lit::Str(string) = syn::Lit::new(literal) {
                    text += &string.value();
                }
            }
            TokenTree::Punct(mark) if mark.as_char() == '$' => text += "$input",
            _ => {}
        }
    }
    text
}

/// Whether rustdoc takes a block for Rust.
pub(crate) fn is_rust(kind: &CodeBlockKind) -> bool {
    match kind {
        CodeBlockKind::Indented => true,
        CodeBlockKind::Fenced(label) => {
            let is_known = |word: &str| RUST_LABELS.iter().any(|known| word.starts_with(known));
            words(label).next().is_none() || words(label).any(is_known)
        }
    }
}

fn unhide(code: &str) -> String {
    let lines = code.lines().map(str::trim_start);
    Vec::from_iter(lines.map(|line| line.strip_prefix("# ").unwrap_or(line))).join("\n")
}
