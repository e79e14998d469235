//! Respells what only edition 2015 allows, so that syn can parse it. Every token keeps its place.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};

use crate::macro_body::is;

pub(crate) fn respell(stream: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut output = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..at], tokens.get(at + 1));
        match token {
            TokenTree::Group(group) => {
                let mut respelled = Group::new(group.delimiter(), respell(group.stream()));
                respelled.set_span(group.span());
                output.push(respelled.into());
            }
            TokenTree::Ident(word) if is_name(word, next) => {
                output.push(Ident::new_raw(&word.to_string(), word.span()).into());
            }
            TokenTree::Ident(word) if is_bare_closure_type(before, word, next) => {
                output.extend([Ident::new("dyn", Span::call_site()).into(), token.clone()]);
            }
            _ => output.push(token.clone()),
        }
    }
    output.into_iter().collect()
}

/// Whether a keyword of later editions is used as a name.
fn is_name(word: &Ident, next: Option<&TokenTree>) -> bool {
    let starts_type = |next: &TokenTree| matches!(next, TokenTree::Ident(_)) || is(next, '\'');
    word == "async"
        || word == "await"
        || word == "try"
        || word == "dyn" && !next.is_some_and(starts_type)
}

/// As in `Box<Fn(u8)>` or `&'a FnMut()`, and unlike in a bound.
fn is_bare_closure_type(before: &[TokenTree], word: &Ident, next: Option<&TokenTree>) -> bool {
    let follows_pointer = match before {
        [.., quote, _] if is(quote, '\'') => true,
        [.., TokenTree::Ident(last)] => last == "mut" || last == "const",
        [.., last] => ['<', '&', '=', ','].iter().any(|&it| is(last, it)),
        [] => true,
    };
    ["Fn", "FnMut", "FnOnce"].iter().any(|it| word == it)
        && matches!(next, Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis)
        && follows_pointer
}
