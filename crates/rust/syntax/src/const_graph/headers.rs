//! Reads the headers of items from their tokens, where syn cannot parse them.

use proc_macro2::{Group, TokenTree};

use crate::tokens::predicates::{is_any_punct, is_braces, is_punct, is_word, until};

/// The name of the type in the header of an impl, unless a macro supplies a part of the header.
pub(super) fn self_type(after_impl: &[TokenTree]) -> Option<String> {
    let header = until(after_impl, |token| {
        is_braces(token) || is_word(token, "where")
    });
    let (mut depth, mut name) = (0, None);
    for (at, token) in header.iter().enumerate() {
        match token {
            _ if is_any_punct(token, "$!") => return None,
            _ if is_punct(token, '<') => depth += 1,
            _ if is_punct(token, '>') && at > 0 && !is_punct(&header[at - 1], '-') => depth -= 1,
            TokenTree::Ident(word) if depth == 0 => name = Some(word.to_string()),
            _ => {}
        }
    }
    name
}

/// Whether a `const` or `static` between these tokens starts an item with an initialiser.
pub(super) fn starts_constant(before: &[TokenTree], after: &[TokenTree]) -> bool {
    let is_in_type = |mark: &TokenTree| is_any_punct(mark, "'<,");
    let name = until(after, |token| is_punct(token, ':') || is_punct(token, ';'));
    let is_no_name = |token: &TokenTree| is_word(token, "fn") || is_word(token, "ref");
    let is_pointer = matches!(before, [.., star] if is_punct(star, '*'))
        && !matches!(before, [.., dollar, _, _] if is_punct(dollar, '$'));
    !before.last().is_some_and(is_in_type)
        && !is_pointer
        && !name.iter().any(is_no_name)
        && after
            .get(name.len())
            .is_some_and(|colon| is_punct(colon, ':'))
}

/// Whether the `impl` or `trait` after these tokens is no part of a type.
pub(super) fn starts_item(before: &[TokenTree]) -> bool {
    !before
        .last()
        .is_some_and(|mark| is_any_punct(mark, ">:&<,="))
}

/// The braces that end the item which these tokens continue.
pub(super) fn body_of(rest: &[TokenTree]) -> Option<&Group> {
    for (at, token) in until(rest, |token| is_punct(token, ';')).iter().enumerate() {
        let follows = |marks| at > 0 && is_any_punct(&rest[at - 1], marks);
        let is_macro_input = follows("!") && at > 1 && matches!(rest[at - 2], TokenTree::Ident(_));
        let ends_argument = rest
            .get(at + 1)
            .is_some_and(|next| is_any_punct(next, ">,"));
        let is_argument = is_macro_input || follows("<,=") && ends_argument;
        match token {
            TokenTree::Group(group) if is_braces(token) && !is_argument => return Some(group),
            _ => {}
        }
    }
    None
}
