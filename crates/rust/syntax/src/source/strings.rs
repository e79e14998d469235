//! The string literals and the identifiers of a file.

use proc_macro2::{TokenStream, TokenTree};

use super::file::Source;
use crate::tokens::text::blank_preamble;

/// A name in code, or in a placeholder such as `{name}` of a string.
#[derive(Debug, PartialEq, Eq)]
pub struct Identifier {
    /// The offset of the name, or of its string.
    pub offset: usize,
    /// The name itself.
    pub name: String,
    /// The segment before the name, if it stands in a path.
    pub qualifier: Option<String>,
}

impl Source {
    /// Each identifier, in the order of the text.
    pub fn identifiers(&self) -> Vec<Identifier> {
        let mut found = Vec::new();
        let tokens = blank_preamble(&self.text).parse().unwrap_or_default();
        collect_identifiers(tokens, &mut found);
        found
    }

    /// The offset and the value of each string literal, with those in macros and in test code.
    pub fn strings(&self) -> Vec<(usize, String)> {
        let mut found = Vec::new();
        let tokens = blank_preamble(&self.text).parse().unwrap_or_default();
        collect(tokens, &mut found);
        found
    }
}

fn collect(tokens: TokenStream, found: &mut Vec<(usize, String)>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => collect(group.stream(), found),
            TokenTree::Literal(literal) => {
                let offset = literal.span().byte_range().start;
                match syn::Lit::new(literal) {
                    syn::Lit::Str(text) => found.push((offset, text.value())),
                    syn::Lit::CStr(text) => {
                        found.push((offset, text.value().to_string_lossy().into()))
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

fn collect_identifiers(tokens: TokenStream, found: &mut Vec<Identifier>) {
    let tokens = Vec::from_iter(tokens);
    for (position, token) in tokens.iter().enumerate() {
        let offset = token.span().byte_range().start;
        let qualifier = match &tokens[..position] {
            [
                ..,
                TokenTree::Ident(before),
                TokenTree::Punct(one),
                TokenTree::Punct(other),
            ] if [one.as_char(), other.as_char()] == [':'; 2] => Some(before.to_string()),
            _ => None,
        };
        match token {
            TokenTree::Group(group) => collect_identifiers(group.stream(), found),
            TokenTree::Ident(name) => found.push(Identifier {
                offset,
                name: name.to_string(),
                qualifier,
            }),
            TokenTree::Literal(literal) => {
                for placeholder in literal.to_string().split('{').skip(1) {
                    let name = placeholder
                        .split(['}', ':'])
                        .next()
                        .unwrap_or_default()
                        .into();
                    found.push(Identifier {
                        offset,
                        name,
                        qualifier: None,
                    });
                }
            }
            TokenTree::Punct(_) => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_of_a_string_or_a_comment_is_no_identifier() {
        let source = Source::parse("fn f() { m!(\"A {B:?}\", c::D) /* E */ }".into()).unwrap();
        let found = source.identifiers();
        let names = Vec::from_iter(found.iter().map(|identifier| &*identifier.name));
        assert_eq!(names, ["fn", "f", "m", "B", "c", "D"]);
        assert_eq!(found[5].qualifier.as_deref(), Some("c"));
    }

    #[test]
    fn strings_have_their_values_and_their_offsets_in_the_file() {
        let source = Source::parse("\u{feff}fn f() { m!(\"a\\n\", 1, c\"b\") }".into()).unwrap();
        assert_eq!(source.strings(), [(15, "a\n".into()), (25, "b".into())]);
    }
}
