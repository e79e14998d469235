//! Reduces code to the tokens that decide what it does, so that layout and comments are no change.

use proc_macro2::{Delimiter, Group, TokenTree};

use crate::tokens::predicates::{is_any_punct, is_any_word, is_braces, is_group};
use crate::tokens::predicates::{is_punct, is_word};

/// The attributes that do not change what code does.
#[rustfmt::skip]
const INERT: [&str; 15] = [
    "allow", "clippy", "cold", "deny", "deprecated", "doc", "expect", "forbid", "inline",
    "macro_export", "macro_use", "must_use", "mutants", "rustfmt", "warn",
];

pub(super) fn contents(group: &Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

/// Whether the brackets of an attribute hold one that does not change what code does.
pub(super) fn is_inert(brackets: &Group) -> bool {
    let has_inert = |tokens: &[TokenTree]| tokens.iter().any(|token| is_any_word(token, &INERT));
    match &contents(brackets)[..] {
        [name, TokenTree::Group(list)] if is_word(name, "cfg_attr") => has_inert(&contents(list)),
        [name, ..] => is_any_word(name, &INERT),
        [] => true,
    }
}

/// The attribute at the start of these tokens: its brackets, and its number of tokens.
pub(super) fn attribute_at(tokens: &[TokenTree]) -> Option<(&Group, usize)> {
    let length = match tokens {
        [hash, bang, ..] if is_punct(hash, '#') && is_punct(bang, '!') => 3,
        [hash, ..] if is_punct(hash, '#') => 2,
        _ => return None,
    };
    match tokens.get(length - 1)? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Bracket => Some((group, length)),
        _ => None,
    }
}

/// How many tokens the visibility at the start of these has.
pub(super) fn visibility_length(tokens: &[TokenTree]) -> usize {
    let is_restriction = |group: &Group| {
        let first = contents(group).into_iter().next();
        first.is_some_and(|word| is_any_word(&word, &["crate", "in", "self", "super"]))
    };
    match tokens {
        [word, TokenTree::Group(group), ..] if is_word(word, "pub") && is_restriction(group) => 2,
        [word, ..] if is_word(word, "pub") => 1,
        _ => 0,
    }
}

/// The text of each token, without inert attributes, visibilities and optional commas.
pub(super) fn meaning(tokens: &[TokenTree]) -> Vec<String> {
    let mut texts = Vec::new();
    add_meaning(tokens, false, &mut texts);
    texts
}

fn add_meaning(tokens: &[TokenTree], may_be_tuple: bool, texts: &mut Vec<String>) {
    let commas = tokens.iter().filter(|token| is_punct(token, ',')).count();
    let mut at = 0;
    while let Some(token) = tokens.get(at) {
        let ignored = match attribute_at(&tokens[at..]) {
            Some((brackets, length)) if is_inert(brackets) => length,
            _ => visibility_length(&tokens[at..]),
        };
        let (previous, next) = (tokens[..at].last(), tokens.get(at + 1));
        at += ignored.max(1);
        match token {
            _ if ignored > 0 => {}
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                };
                texts.push(open.into());
                let is_tuple = open == "(" && !previous.is_some_and(takes_arguments);
                add_meaning(&contents(group), is_tuple, texts);
                texts.push(close.into());
            }
            _ if is_punct(token, ',') => {
                let is_optional = match next {
                    // Only its comma makes `(a,)` a tuple.
                    None => !(may_be_tuple && commas == 1),
                    Some(next) => {
                        is_braces(next) || is_punct(next, '>') || previous.is_some_and(is_braces)
                    }
                };
                if !is_optional {
                    texts.push(",".into());
                }
            }
            _ => texts.push(token.to_string().replace("\r\n", "\n")),
        }
    }
}

/// Whether parentheses after this token hold arguments or parameters.
fn takes_arguments(token: &TokenTree) -> bool {
    let keywords = ["break", "for", "if", "in", "let", "match", "mut", "return"];
    match token {
        TokenTree::Ident(_) => !is_any_word(token, &keywords),
        _ => is_any_punct(token, "!>") || is_group(token, Delimiter::Parenthesis),
    }
}

/// Joins the texts of tokens, with spaces only between words and after commas.
pub(super) fn joined(texts: &[String]) -> String {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut text = String::new();
    for token in texts {
        if text.ends_with(is_word) && token.starts_with(is_word) || text.ends_with(',') {
            text.push(' ');
        }
        text += token;
    }
    text
}
