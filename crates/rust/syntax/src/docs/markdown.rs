//! The code that rustdoc takes from documentation.

use proc_macro2::{TokenStream, TokenTree};
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use syn::Lit;

use crate::tokens::text::words;

/// A fenced block is Rust if it has no label, or a word of its label starts with one of these.
#[rustfmt::skip]
const RUST_LABELS: [&str; 9] = [
    "rust", "no_run", "should_panic", "compile_fail", "ignore", "edition", "test_harness",
    "standalone_crate", "E0",
];

/// Each block of Rust in a Markdown text: its offset, its label and its code.
pub(crate) fn rust_blocks(markdown: &str) -> Vec<(usize, String, String)> {
    let is_known = |word: &str| RUST_LABELS.iter().any(|known| word.starts_with(known));
    let (mut blocks, mut open) = (Vec::new(), None::<(usize, String, String)>);
    for (event, span) in Parser::new(markdown).into_offset_iter() {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(kind)), _) => {
                let label = match kind {
                    CodeBlockKind::Indented => String::new(),
                    CodeBlockKind::Fenced(label) => label.to_string(),
                };
                open = Some((span.start, label, String::new()));
            }
            (Event::Text(text), Some((.., code))) => code.push_str(&text),
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks.retain(|(_, label, _)| words(label).next().is_none() || words(label).any(is_known));
    blocks
}

/// The code of each block of Rust in a Markdown text, with its hidden lines.
pub(crate) fn examples(markdown: &str) -> impl Iterator<Item = String> {
    rust_blocks(markdown).into_iter().map(|(.., code)| {
        let lines = code.lines().map(str::trim_start);
        Vec::from_iter(lines.map(|line| line.strip_prefix("# ").unwrap_or(line))).join("\n")
    })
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
            TokenTree::Literal(literal) if let Lit::Str(string) = Lit::new(literal.clone()) => {
                text += &string.value();
            }
            TokenTree::Punct(mark) if mark.as_char() == '$' => text += "$input",
            _ => {}
        }
    }
    text
}
