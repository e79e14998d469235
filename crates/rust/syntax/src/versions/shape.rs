//! Tells from its first tokens what an item is, and where it ends.

use proc_macro2::{Delimiter, TokenTree};

use super::declaration::Kind;
use super::meaning::{joined, meaning};
use crate::tokens::predicates::{is_any_punct, is_any_word, is_braces, is_group};
use crate::tokens::predicates::{is_punct, is_word, until};

/// The outline of an item, in positions among its tokens after the visibility.
pub(super) struct Shape {
    pub kind: Kind,
    /// The item's name. That of a macro ends with `!`.
    pub name: String,
    /// The position of the keyword, after qualifiers such as `unsafe`.
    pub keyword: usize,
    /// The position of the brackets that may hold further items.
    pub body: Option<usize>,
    pub length: usize,
}

impl Shape {
    /// The shape of the item that these tokens start with. It has one token at least.
    pub fn of(tokens: &[TokenTree]) -> Self {
        let keyword = Self::qualifiers(tokens);
        let word = tokens.get(keyword).map(TokenTree::to_string);
        let kind = match word.as_deref().unwrap_or_default() {
            "fn" => Kind::Function,
            "const" | "static" => Kind::Value,
            "struct" | "enum" | "union" | "type" => Kind::Type,
            "impl" => Kind::Impl,
            "trait" => Kind::Trait,
            "mod" => Kind::Module,
            "use" => Kind::Import,
            "extern" => Kind::Extern,
            _ => match Self::of_macro(tokens) {
                Some(shape) => return shape,
                None => Kind::Unknown,
            },
        };
        let has_expression = matches!(kind, Kind::Value | Kind::Import);
        let is_end = |&at: &usize| {
            // Braces before `>` hold a generic argument.
            let is_argument = tokens.get(at + 1).is_some_and(|next| is_punct(next, '>'));
            is_punct(&tokens[at], ';') || is_braces(&tokens[at]) && !has_expression && !is_argument
        };
        let last = (0..tokens.len()).find(is_end).unwrap_or(tokens.len() - 1);
        let has_members = matches!(
            kind,
            Kind::Function | Kind::Impl | Kind::Trait | Kind::Module
        );
        let mut names = tokens[..=last].iter().skip(keyword + 1);
        let name = names.find(|token| {
            matches!(token, TokenTree::Ident(_)) && !is_any_word(token, &["crate", "mut", "ref"])
        });
        Self {
            name: name.map_or(String::new(), |name| name.to_string().replace("r#", "")),
            body: (has_members && is_braces(&tokens[last])).then_some(last),
            length: last + 1,
            keyword,
            kind,
        }
    }

    /// How many tokens stand before the keyword of the item that these tokens start with.
    pub fn qualifiers(tokens: &[TokenTree]) -> usize {
        let follows_qualifier = ["async", "extern", "fn", "unsafe"];
        let follows_visibility = ["const", "enum", "fn", "static", "struct", "trait", "unsafe"];
        let mut at = 0;
        loop {
            at += match &tokens[at..] {
                [word, TokenTree::Ident(_), ..]
                    if is_any_word(word, &["async", "auto", "default", "unsafe"]) =>
                {
                    1
                }
                [word, next, ..]
                    if is_any_word(word, &["const", "extern"])
                        && is_any_word(next, &follows_qualifier) =>
                {
                    1
                }
                [word, _, next, ..] if is_word(word, "extern") && is_word(next, "fn") => 2,
                [dollar, TokenTree::Ident(_), next, ..]
                    if is_punct(dollar, '$') && is_any_word(next, &follows_visibility) =>
                {
                    2
                }
                _ => return at,
            };
        }
    }

    /// The shape of a macro's definition or call, or of a part of one.
    fn of_macro(tokens: &[TokenTree]) -> Option<Self> {
        let is_brackets = |token: &TokenTree| matches!(token, TokenTree::Group(_));
        let (kind, name, body) = match tokens {
            [word, _, name, rules, ..] if is_word(word, "macro_rules") && is_brackets(rules) => {
                (Kind::MacroDefinition, format!("{name}!"), 3)
            }
            [pattern, equals, _, rule, ..]
                if is_brackets(pattern) && is_punct(equals, '=') && is_brackets(rule) =>
            {
                (Kind::MacroPart, String::new(), 3)
            }
            [dollar, repeated, ..] if is_punct(dollar, '$') && is_brackets(repeated) => {
                (Kind::MacroPart, String::new(), 1)
            }
            [word, ..] if is_any_word(word, &["if", "else"]) => {
                let header = until(tokens, is_braces);
                let last = header.last().filter(|_| header.len() < tokens.len())?;
                let is_cfg = is_group(last, Delimiter::Bracket) || is_word(last, "else");
                is_cfg.then_some((Kind::MacroPart, String::new(), header.len()))?
            }
            _ => {
                let is_in_path = |token: &TokenTree| {
                    matches!(token, TokenTree::Ident(_)) || is_any_punct(token, ":$")
                };
                let path = until(tokens, |token| !is_in_path(token));
                let [bang, input, ..] = &tokens[path.len()..] else {
                    return None;
                };
                let name = format!("{}!", path.last()?);
                let is_call = is_punct(bang, '!') && is_brackets(input);
                is_call.then_some((Kind::MacroCall, name, path.len() + 1))?
            }
        };
        let is_closed = tokens
            .get(body + 1)
            .is_some_and(|next| is_any_punct(next, ";*+?"));
        Some(Self {
            length: body + 1 + usize::from(is_closed),
            body: Some(body),
            keyword: 0,
            kind,
            name,
        })
    }
}

/// Names the impl with this header, which starts at `impl`. Returns a label such as
/// `<Ratio<T> as Add>`, the last name of its type, and that of its trait.
pub(super) fn impl_names(header: &[TokenTree]) -> (String, String, Option<String>) {
    let header = until(&header[1..], |token| is_word(token, "where"));
    let mut outside = Vec::new();
    let mut depth = 0;
    let ends_arrow = |at: usize| at > 0 && is_punct(&header[at - 1], '-');
    for (at, token) in header.iter().enumerate() {
        if is_punct(token, '<') {
            depth += 1;
        } else if is_punct(token, '>') && !ends_arrow(at) {
            depth -= 1;
        } else if depth == 0 {
            outside.push(at);
        }
    }
    let describe = |start: usize, end: usize| {
        let label = joined(&meaning(&header[start..end]));
        let mut tokens = outside.iter().filter(|at| (start..end).contains(at));
        let word = tokens.rfind(|&&at| matches!(header[at], TokenTree::Ident(_)));
        let word = word.map_or(label.clone(), |&at| header[at].to_string());
        (label, word)
    };
    let start = outside.first().copied().unwrap_or_default();
    match outside.iter().find(|&&at| is_word(&header[at], "for")) {
        Some(&at) => {
            let (implemented, last_name) = describe(start, at);
            let (owner, word) = describe(at + 1, header.len());
            (format!("<{owner} as {implemented}>"), word, Some(last_name))
        }
        None => {
            let (owner, word) = describe(start, header.len());
            (owner, word, None)
        }
    }
}
