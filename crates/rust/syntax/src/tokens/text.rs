//! From tokens back to text, and to their place in it.

use proc_macro2::{Delimiter, Group, Literal, TokenStream, TokenTree};
use quote::ToTokens;

use super::macro_body;
use crate::span::Span;

/// Prints a syntax node on one line, with a space between most tokens.
pub fn print(node: &impl ToTokens) -> String {
    macro_body::restore_metavariables(&escape_newlines(node.to_token_stream()).to_string())
}

/// Rewrites code with no comment and no line break. `None` if its brackets do not match.
pub fn on_one_line(code: &str) -> Option<String> {
    let tokens: TokenStream = code.replace("\r\n", "\n").parse().ok()?;
    Some(escape_newlines(tokens).to_string())
}

/// The last name in a path, such as `Debug` in `fmt::Debug`.
pub(crate) fn last_name(path: &syn::Path) -> String {
    print(&path.segments.last().map(|last| &last.ident))
}

/// The names, keywords and numbers of a text, in its comments and strings too.
pub fn words(code: &str) -> impl Iterator<Item = &str> {
    let parts = code.split(|sign: char| !sign.is_alphanumeric() && sign != '_');
    parts.filter(|word| !word.is_empty())
}

/// Turns a byte order mark and a shebang into as many spaces, so that offsets hold.
pub(crate) fn blank_preamble(text: &str) -> String {
    let code = text.trim_start_matches('\u{feff}');
    let code = match code.strip_prefix("#!") {
        Some(rest) if !rest.trim_start().starts_with('[') => {
            &rest[rest.find('\n').unwrap_or(rest.len())..]
        }
        _ => code,
    };
    " ".repeat(text.len() - code.len()) + code
}

/// The span of a syntax node in its file, with its outer attributes or without.
pub(crate) fn span_of(node: &impl ToTokens, with_attributes: bool) -> Span {
    let tokens: Vec<TokenTree> = node.to_token_stream().into_iter().collect();
    let mut rest = &tokens[..];
    while let [TokenTree::Punct(hash), TokenTree::Group(group), after @ ..] = rest
        && !with_attributes
        && hash.as_char() == '#'
        && group.delimiter() == Delimiter::Bracket
    {
        rest = after;
    }
    let start = rest.iter().find_map(extent).map_or(0, |span| span.start);
    start
        ..rest
            .iter()
            .rev()
            .find_map(extent)
            .map_or(0, |span| span.end)
}

/// The span of a token in its file. A token that syn's printer added has none.
fn extent(token: &TokenTree) -> Option<Span> {
    match (token.span().byte_range(), token) {
        (span, _) if !span.is_empty() => Some(span),
        (_, TokenTree::Group(group)) => Some(span_of(&group.stream(), true)),
        _ => None,
    }
    .filter(|span| !span.is_empty())
}

fn escape_newlines(tokens: TokenStream) -> TokenStream {
    let escape = |token| match token {
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), escape_newlines(group.stream())).into()
        }
        TokenTree::Literal(literal) if literal.to_string().contains('\n') => {
            TokenTree::Literal(match syn::Lit::new(literal.clone()) {
                syn::Lit::Str(text) => Literal::string(&text.value()),
                syn::Lit::ByteStr(bytes) => Literal::byte_string(&bytes.value()),
                syn::Lit::CStr(text) => Literal::c_string(&text.value()),
                _ => literal,
            })
        }
        other => other,
    };
    tokens.into_iter().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_keep_their_value() {
        let code = "f(1, // one\r\n r\"a\r\nb\", \"c\\\n   d\")";
        assert_eq!(on_one_line(code).unwrap(), r#"f (1 , "a\nb" , "cd")"#);
    }
}
