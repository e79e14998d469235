//! Makes the rules of a `macro_rules!` parsable, with every token in its place.
//!
//! A metavariable becomes a placeholder of its kind, and a repetition is written out once.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Group, Ident, Punct, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::Expr;

use super::predicates::{is_any_punct, is_group, is_punct};
use crate::span::Span;

const PLACEHOLDER: &str = "__lab_metavariable_";

/// The right-hand side of one rule of a `macro_rules!`, made parsable.
pub(crate) struct Transcriber {
    pub tokens: TokenStream,
    /// The span between the brackets.
    pub inside: Span,
    /// The span of each `$( … )*`, inner ones first.
    pub repetitions: Vec<Span>,
}

/// Whether an expression in a `macro_rules!` is a lone `$name`, and so the caller's code.
pub fn is_metavariable(expression: &Expr) -> bool {
    matches!(expression, Expr::Path(path)
        if path.path.get_ident().is_some_and(|name| name.to_string().starts_with(PLACEHOLDER)))
}

pub(crate) fn restore_metavariables(text: &str) -> String {
    let without_lifetimes = text.replace(&format!("'{PLACEHOLDER}"), "$");
    without_lifetimes.replace(PLACEHOLDER, "$")
}

pub(crate) fn transcribers(rules: TokenStream) -> Vec<Transcriber> {
    let groups = rules.into_iter().filter_map(|token| match token {
        TokenTree::Group(group) => Some(group),
        _ => None,
    });
    let groups: Vec<Group> = groups.collect();
    let transcriber = |rule: &[Group]| {
        let mut kinds = HashMap::new();
        fragment_kinds(rule[0].stream(), &mut kinds);
        let mut repetitions = Vec::new();
        let brackets = rule[1].span().byte_range();
        Transcriber {
            inside: brackets.start + 1..brackets.end - 1,
            tokens: substitute(rule[1].stream(), &kinds, &mut repetitions),
            repetitions,
        }
    };
    groups.chunks_exact(2).map(transcriber).collect()
}

fn fragment_kinds(matcher: TokenStream, kinds: &mut HashMap<String, String>) {
    let tokens: Vec<TokenTree> = matcher.into_iter().collect();
    for at in 0..tokens.len() {
        match &tokens[at..] {
            [dollar, name, colon, kind, ..] if is_punct(dollar, '$') && is_punct(colon, ':') => {
                kinds.insert(name.to_string(), kind.to_string());
            }
            [TokenTree::Group(group), ..] => fragment_kinds(group.stream(), kinds),
            _ => {}
        }
    }
}

fn substitute(
    stream: TokenStream,
    kinds: &HashMap<String, String>,
    repetitions: &mut Vec<Span>,
) -> TokenStream {
    let tokens: Vec<TokenTree> = stream.into_iter().collect();
    let mut output: Vec<TokenTree> = Vec::new();
    let mut rest = &tokens[..];
    while !rest.is_empty() {
        let taken = match rest {
            [dollar, TokenTree::Ident(name), ..] if is_punct(dollar, '$') => {
                let kind = match kinds.get(&name.to_string()).map_or("", String::as_str) {
                    "tt" if is_between_operands(output.last(), rest.get(2)) => "operator",
                    kind => kind,
                };
                let span = dollar.span().join(name.span()).unwrap_or(name.span());
                output.extend(placeholder(name, kind, span));
                2
            }
            [dollar, TokenTree::Group(repeated), after @ ..] if is_punct(dollar, '$') => {
                output.extend(substitute(repeated.stream(), kinds, repetitions));
                let taken = 2 + repetition_suffix(after);
                let end = rest[taken - 1].span().byte_range().end;
                repetitions.push(dollar.span().byte_range().start..end);
                taken
            }
            [TokenTree::Group(group), ..] => {
                let inside = substitute(group.stream(), kinds, repetitions);
                let mut substituted = Group::new(group.delimiter(), inside);
                substituted.set_span(group.span());
                output.push(substituted.into());
                1
            }
            _ => {
                output.push(rest[0].clone());
                1
            }
        };
        rest = &rest[taken..];
    }
    output.into_iter().collect()
}

/// Whether a token with these neighbours stands where `$op` does in `a $op b`.
fn is_between_operands(before: Option<&TokenTree>, after: Option<&TokenTree>) -> bool {
    let is_operand = |token: &TokenTree| match token {
        TokenTree::Ident(word) => {
            word == "self" || syn::parse2::<Ident>(word.to_token_stream()).is_ok()
        }
        TokenTree::Group(group) => group.delimiter() == Delimiter::Parenthesis,
        other => matches!(other, TokenTree::Literal(_)),
    };
    before.is_some_and(|token| is_operand(token) || is_group(token, Delimiter::Bracket))
        && after.is_some_and(|token| is_operand(token) || is_any_punct(token, "$*&"))
}

fn placeholder(name: &Ident, kind: &str, span: proc_macro2::Span) -> Vec<TokenTree> {
    let name = format!("{PLACEHOLDER}{}", name.to_string().trim_start_matches("r#"));
    let name = TokenTree::Ident(Ident::new(&name, span));
    let mut tokens: Vec<TokenTree> = match kind {
        "vis" | "item" => vec![],
        "operator" => vec![Punct::new('+', Spacing::Alone).into()],
        "block" => vec![Group::new(Delimiter::Brace, TokenStream::new()).into()],
        "lifetime" => vec![Punct::new('\'', Spacing::Joint).into(), name],
        _ => vec![name],
    };
    for token in &mut tokens {
        token.set_span(span);
    }
    tokens
}

/// How many tokens the separator and the `*`, `+` or `?` after a `$( … )` take.
pub(crate) fn repetition_suffix(tokens: &[TokenTree]) -> usize {
    let is_operator = |token: &TokenTree| is_any_punct(token, "*+?");
    let operator = tokens.iter().take(4).position(is_operator);
    operator.map_or(0, |at| at + 1)
}
