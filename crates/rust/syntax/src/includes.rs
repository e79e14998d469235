//! The files that `include!` brings in.

use proc_macro2::{TokenStream, TokenTree};
use syn::punctuated::Punctuated;
use syn::{Expr, Lit, Token};

use crate::macro_body::is;

/// The file that one `include!` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum IncludePath {
    /// A path from the folder of the including file.
    Relative(String),
    /// What follows the value of `CARGO_MANIFEST_DIR`.
    InPackage(String),
    /// A path that only the build knows, such as one in `OUT_DIR`.
    Generated,
}

impl IncludePath {
    /// Reads the input of an `include!`.
    pub(crate) fn parse(input: TokenStream) -> Self {
        let mut pieces = Vec::new();
        let is_known =
            syn::parse::Parser::parse2(Punctuated::<Expr, Token![,]>::parse_terminated, input)
                .is_ok_and(|arguments| {
                    arguments
                        .iter()
                        .all(|argument| flatten(argument, &mut pieces))
                });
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
        let (mut paths, mut pending) = (Vec::new(), vec![tokens]);
        while let Some(stream) = pending.pop() {
            let tokens: Vec<TokenTree> = stream.into_iter().collect();
            for (at, token) in tokens.iter().enumerate() {
                match (&tokens[..at], token) {
                    ([.., TokenTree::Ident(name), bang], TokenTree::Group(input))
                        if name == "include" && is(bang, '!') =>
                    {
                        paths.push(Self::parse(input.stream()));
                    }
                    (_, TokenTree::Group(group)) => pending.push(group.stream()),
                    _ => {}
                }
            }
        }
        paths
    }
}

/// Adds the strings that an expression joins, with `None` for the package's folder. False if it
/// holds anything else.
fn flatten(expression: &Expr, pieces: &mut Vec<Option<String>>) -> bool {
    match expression {
        Expr::Lit(syn::ExprLit {
            lit: Lit::Str(text),
            ..
        }) => {
            pieces.push(Some(text.value()));
            true
        }
        Expr::Macro(call) => {
            let name = call
                .mac
                .path
                .segments
                .last()
                .map(|last| last.ident.to_string());
            let parsed = call
                .mac
                .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
            match (name.as_deref(), parsed) {
                (Some("concat"), Ok(parts)) => parts.iter().all(|part| flatten(part, pieces)),
                (Some("env"), Ok(parts)) => {
                    pieces.push(None);
                    parts
                        .first()
                        .is_some_and(|variable| crate::print(variable) == "\"CARGO_MANIFEST_DIR\"")
                }
                _ => false,
            }
        }
        _ => false,
    }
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
