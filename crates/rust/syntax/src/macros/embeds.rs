//! The calls of `include_str!` and `include_bytes!`, which compile a file in as data.

use proc_macro2::{TokenStream, TokenTree};

use super::includes::{IncludePath, find_calls};
use crate::span::Span;
use crate::tokens::predicates::{before_colons, is_punct};
use crate::tokens::text::{blank_preamble, words};

/// One call of `include_str!` or `include_bytes!`.
pub struct Embed {
    /// The span of the macro's name, with the path that leads to it.
    pub name: Span,
    /// Whether the macro is `include_bytes!` and not `include_str!`.
    pub is_bytes: bool,
    /// The file that the call names, as far as the text tells.
    pub path: IncludePath,
    /// Whether the file's path is made from `file!` or from the argument of a macro.
    pub is_computed: bool,
}

impl Embed {
    /// Finds the calls of `include_str!` and `include_bytes!` in code, which need not parse.
    pub fn all_in(code: &str) -> Vec<Self> {
        if !code.contains("include_str") && !code.contains("include_bytes") {
            return Vec::new();
        }
        let tokens = blank_preamble(code).parse().unwrap_or_default();
        find_calls(tokens, Self::of_call)
    }

    fn of_call(before: &[TokenTree], input: TokenStream) -> Option<Self> {
        let [prefix @ .., TokenTree::Ident(name), bang] = before else {
            return None;
        };
        if !is_punct(bang, '!') || name != "include_str" && name != "include_bytes" {
            return None;
        }
        let mut span = name.span().byte_range();
        match before_colons(prefix) {
            None => {}
            Some([rest @ .., TokenTree::Ident(owner)]) if owner == "std" || owner == "core" => {
                span.start = match before_colons(rest) {
                    // A macro's own path to it, such as `$crate::core::include_str`.
                    Some([.., TokenTree::Ident(outer)]) if outer != "return" => return None,
                    Some(outer) => rest[outer.len()].span().byte_range().start,
                    None => owner.span().byte_range().start,
                };
            }
            Some(_) => return None,
        }
        let text = input.to_string();
        let path = IncludePath::parse(input);
        Some(Self {
            is_computed: path == IncludePath::Generated
                && (text.contains('$') || words(&text).any(|word| word == "file")),
            is_bytes: name == "include_bytes",
            name: span,
            path,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(code: &str, expected: &[(&str, bool)]) {
        let embeds = Embed::all_in(code).into_iter();
        let found = Vec::from_iter(embeds.map(|embed| (&code[embed.name], embed.is_computed)));
        assert_eq!(found, expected);
    }

    #[test]
    fn a_call_is_found_with_its_path_and_never_in_a_string() {
        check("f(include_str!(\"a\"))", &[("include_str", false)]);
        check(
            "= ::core::include_bytes!(\"a\")",
            &[("::core::include_bytes", false)],
        );
        check(
            "std::include_str!(concat!(\"../\", file!()))",
            &[("std::include_str", true)],
        );
        check(
            "($path:expr) => { include_str!($path) }",
            &[("include_str", true)],
        );
        check("r#\"include_str!(\"a\")\"#", &[]);
    }
}
