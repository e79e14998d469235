//! The string literals of a file.

use proc_macro2::{TokenStream, TokenTree};

use super::file::Source;
use crate::tokens::text::blank_preamble;

impl Source {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_have_their_values_and_their_offsets_in_the_file() {
        let source = Source::parse("\u{feff}fn f() { m!(\"a\\n\", 1, c\"b\") }".into()).unwrap();
        assert_eq!(source.strings(), [(15, "a\n".into()), (25, "b".into())]);
    }
}
