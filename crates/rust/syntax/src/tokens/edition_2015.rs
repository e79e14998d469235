//! Respells what only edition 2015 allows, so that syn can parse it. Every token keeps its place.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use syn::visit::Visit;

use super::predicates::{has_braces, is_any_punct, is_group, is_punct, is_word};

/// Parses a file of any edition. Syntax of edition 2015 is rewritten if syn then parses more.
pub(crate) fn parse(tokens: TokenStream) -> syn::Result<syn::File> {
    let plain = syn::parse2(tokens.clone());
    if gaps(&plain) == 0 {
        return plain;
    }
    let respelled = syn::parse2(respell(tokens));
    if gaps(&respelled) < gaps(&plain) {
        respelled
    } else {
        plain
    }
}

/// How many pieces of code syn does not understand.
fn gaps(file: &syn::Result<syn::File>) -> usize {
    struct Gaps(usize);

    impl Visit<'_> for Gaps {
        fn visit_token_stream(&mut self, tokens: &TokenStream) {
            self.0 += usize::from(has_braces(tokens));
        }

        fn visit_macro(&mut self, _: &syn::Macro) {}

        fn visit_attribute(&mut self, _: &syn::Attribute) {}
    }

    let Ok(file) = file else {
        return usize::MAX;
    };
    let mut gaps = Gaps(0);
    gaps.visit_file(file);
    gaps.0
}

fn respell(stream: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut output = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        let (before, next) = (&tokens[..at], tokens.get(at + 1));
        match token {
            TokenTree::Group(group) => {
                let mut inside = respell(group.stream());
                if group.delimiter() == Delimiter::Parenthesis && starts_parameters(before) {
                    inside = name_parameters(inside);
                }
                let mut respelled = Group::new(group.delimiter(), inside);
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

/// Whether these tokens end with `fn name` or `fn name<…>`.
fn starts_parameters(before: &[TokenTree]) -> bool {
    let is_no_group = |token: &&TokenTree| !matches!(token, TokenTree::Group(_));
    let mut header = before.iter().rev().take_while(is_no_group);
    match before {
        [.., word, TokenTree::Ident(_)] => is_word(word, "fn"),
        [.., last] if is_punct(last, '>') => header.any(|token| is_word(token, "fn")),
        _ => false,
    }
}

/// Puts `_:` before each bare type in a list of parameters, such as that of `fn f(&self, u8)`.
fn name_parameters(parameters: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = parameters.into_iter().collect();
    let mut depth = 0;
    let ends_parameter = |token: &TokenTree| {
        depth = (depth + i32::from(is_punct(token, '<')) - i32::from(is_punct(token, '>'))).max(0);
        depth == 0 && is_punct(token, ',')
    };
    let mut named = TokenStream::new();
    for parameter in tokens.split_inclusive(ends_parameter) {
        let parameter: TokenStream = parameter.iter().cloned().collect();
        let text = parameter.to_string().replace("::", "");
        if !text.contains(':') && !text.trim_end_matches([',', ' ']).ends_with("self") {
            named.extend(quote::quote!(_:));
        }
        named.extend(parameter);
    }
    named
}

/// Whether a keyword of later editions is used as a name.
fn is_name(word: &Ident, next: Option<&TokenTree>) -> bool {
    let starts_type =
        |next: &TokenTree| matches!(next, TokenTree::Ident(_)) || is_punct(next, '\'');
    word == "async"
        || word == "await"
        || word == "try"
        || word == "dyn" && !next.is_some_and(starts_type)
}

/// Whether a word is a closure trait used as a type without `dyn`, as in `Box<Fn(u8)>`.
fn is_bare_closure_type(before: &[TokenTree], word: &Ident, next: Option<&TokenTree>) -> bool {
    let follows_pointer = match before {
        [.., quote, _] if is_punct(quote, '\'') => true,
        [.., TokenTree::Ident(last)] => last == "mut" || last == "const",
        [.., last] => is_any_punct(last, "<&=,"),
        [] => true,
    };
    ["Fn", "FnMut", "FnOnce"].iter().any(|name| word == name)
        && next.is_some_and(|next| is_group(next, Delimiter::Parenthesis))
        && follows_pointer
}
