//! The files that `include!` brings in.

use proc_macro2::{TokenStream, TokenTree};
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Token};

use crate::tokens::predicates::{is_punct, is_word};
use crate::tokens::text::print;

/// The file that one `include!` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IncludePath {
    /// A path from the folder of the including file.
    Relative(String),
    /// A path within the package: the text that follows the value of `CARGO_MANIFEST_DIR`.
    InPackage(String),
    /// A path that only the build knows, such as one in `OUT_DIR`.
    Generated,
}

impl IncludePath {
    /// Reads the input of an `include!`.
    pub(crate) fn parse(input: TokenStream) -> Self {
        let mut pieces = Vec::new();
        let is_known = flatten(input, &mut pieces);
        let text = |pieces: &[Option<String>]| pieces.iter().cloned().collect::<Option<String>>();
        let path = match &pieces[..] {
            _ if !is_known => None,
            [None, rest @ ..] => text(rest).map(Self::InPackage),
            all => text(all).map(Self::Relative),
        };
        path.unwrap_or(Self::Generated)
    }

    /// The paths of the `include!` calls anywhere in this code, which need not parse.
    pub fn all_in(code: &str) -> Vec<Self> {
        Self::among(code.parse().unwrap_or_default())
    }

    /// The paths of the `include!` calls among these tokens, at any depth.
    pub(crate) fn among(tokens: TokenStream) -> Vec<Self> {
        find_calls(tokens, |before, input| match before {
            [.., name, bang] if is_word(name, "include") && is_punct(bang, '!') => {
                Some(Self::parse(input))
            }
            _ => None,
        })
    }
}

/// Collects the macro calls that `read` recognises, at any depth. `read` gets the tokens before and
/// inside each pair of brackets.
pub(super) fn find_calls<T>(
    code: TokenStream,
    read: fn(&[TokenTree], TokenStream) -> Option<T>,
) -> Vec<T> {
    let (mut calls, mut pending) = (Vec::new(), vec![code]);
    while let Some(tokens) = pending.pop().map(Vec::from_iter) {
        for (at, token) in tokens.iter().enumerate() {
            if let TokenTree::Group(group) = token {
                match read(&tokens[..at], group.stream()) {
                    Some(call) => calls.push(call),
                    None => pending.push(group.stream()),
                }
            }
        }
    }
    calls
}

fn arguments(input: TokenStream) -> syn::Result<Punctuated<Expr, Token![,]>> {
    Punctuated::parse_terminated.parse2(input)
}

/// Adds the strings that a macro's input joins, with `None` for the package's folder. False if the
/// input holds anything else.
fn flatten(input: TokenStream, pieces: &mut Vec<Option<String>>) -> bool {
    let mut add = |argument: &Expr| match argument {
        Expr::Lit(literal) if let Lit::Str(text) = &literal.lit => {
            pieces.push(Some(text.value()));
            true
        }
        Expr::Macro(call) if let Some(last) = call.mac.path.segments.last() => {
            let input = call.mac.tokens.clone();
            if last.ident != "env" {
                return last.ident == "concat" && flatten(input, pieces);
            }
            pieces.push(None);
            let variable = arguments(input).ok().and_then(|all| all.first().map(print));
            variable.as_deref() == Some("\"CARGO_MANIFEST_DIR\"")
        }
        _ => false,
    };
    arguments(input).is_ok_and(|all| all.iter().all(&mut add))
}

#[cfg(test)]
mod tests {
    use super::IncludePath::{self, Generated, InPackage, Relative};

    #[test]
    fn a_path_is_known_if_it_joins_strings_after_at_most_the_package_folder() {
        for (input, expected) in [
            (r#""a.rs","#, Relative("a.rs".into())),
            (
                r#"concat!("a/", concat!("b", ".rs"))"#,
                Relative("a/b.rs".into()),
            ),
            (
                r#"concat!(env!("CARGO_MANIFEST_DIR"), "/a.rs")"#,
                InPackage("/a.rs".into()),
            ),
            (r#"concat!(env!("OUT_DIR"), "/a.rs")"#, Generated),
            ("$path", Generated),
        ] {
            let found = IncludePath::all_in(&format!("vec![include!({input})]"));
            assert_eq!(found, [expected], "{input}");
        }
    }
}
