//! Questions about single tokens.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The keywords that an expression may follow. A `!` after one negates, and calls no macro.
pub(crate) const KEYWORDS: [&str; 7] = ["if", "while", "match", "return", "break", "in", "mut"];

pub(crate) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub(crate) fn is_any_punct(token: &TokenTree, characters: &str) -> bool {
    matches!(token, TokenTree::Punct(punct) if characters.contains(punct.as_char()))
}

pub(crate) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

pub(crate) fn is_any_word(token: &TokenTree, words: &[&str]) -> bool {
    words.iter().any(|word| is_word(token, word))
}

pub(crate) fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

pub(crate) fn is_braces(token: &TokenTree) -> bool {
    is_group(token, Delimiter::Brace)
}

/// Whether tokens that syn keeps as they are, as it does not understand them, may hold code.
pub(crate) fn has_braces(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|token| is_braces(&token))
}

/// Whether these tokens end with the `#` or `#!` of an attribute.
pub(crate) fn opens_attribute(before: &[TokenTree]) -> bool {
    match before {
        [.., hash, bang] if is_punct(bang, '!') => is_punct(hash, '#'),
        [.., hash] => is_punct(hash, '#'),
        [] => false,
    }
}

/// The tokens before the first that `ends` them.
pub(crate) fn until(tokens: &[TokenTree], ends: impl Fn(&TokenTree) -> bool) -> &[TokenTree] {
    &tokens[..tokens.iter().position(ends).unwrap_or(tokens.len())]
}

/// The tokens without the `::` at their end. `None` if they end otherwise.
pub(crate) fn before_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    let (rest, colons) = tokens.split_last_chunk::<2>()?;
    (is_punct(&colons[0], ':') && is_punct(&colons[1], ':')).then_some(rest)
}

/// Whether the operator is one like `+=`.
pub(crate) fn is_compound_assignment(binary: &syn::ExprBinary) -> bool {
    let operator = quote::ToTokens::to_token_stream(&binary.op).to_string();
    operator.ends_with('=') && !["==", "!=", "<=", ">="].contains(&operator.as_str())
}
