//! Collects the words of a piece of code from its tokens, so that macro input counts too.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::item::Mentions;
use crate::macros::standard::is_plain_macro;
use crate::tokens::predicates::{KEYWORDS, is_any_punct, is_any_word, is_braces, is_punct};
use crate::tokens::predicates::{is_group, is_word, opens_attribute, until};
use crate::tokens::text::words;

/// The words of attributes and macros by which code runs, or is found, without being named.
#[rustfmt::skip]
const LINKING_WORDS: [&str; 11] = [
    "ctor", "distributed_slice", "dtor", "export_name", "global_allocator", "global_asm",
    "inventory", "link_section", "no_mangle", "submit", "typetag",
];
const TYPE_KEYWORDS: [&str; 4] = ["struct", "enum", "union", "trait"];

impl Mentions {
    pub(super) fn of(tokens: TokenStream) -> Self {
        let mut mentions = Self::default();
        mentions.add(tokens, Place::Item);
        mentions
    }

    fn add(&mut self, stream: TokenStream, place: Place) {
        let tokens = Vec::from_iter(stream);
        for (at, token) in tokens.iter().enumerate() {
            let (before, after) = (&tokens[..at], &tokens[at + 1..]);
            self.evaluates |= may_evaluate(before, token, after);
            match token {
                TokenTree::Group(group) if opens_attribute(before) => {
                    if !is_doc_comment(group.stream()) {
                        self.add(group.stream(), Place::MacroInput);
                    }
                }
                TokenTree::Group(group) if place == Place::MacroInput || ends_in_macro(before) => {
                    self.add(group.stream(), Place::MacroInput);
                }
                TokenTree::Group(group) => self.add(group.stream(), Place::Inner),
                TokenTree::Ident(name) => {
                    let name = name.to_string();
                    self.add_name(name.trim_start_matches("r#"), after, place);
                    let starts_item = !before
                        .last()
                        .is_some_and(|sign| is_any_punct(sign, ">:&<,="));
                    if name == "impl" && place != Place::Item && starts_item {
                        self.acts_unnamed |= !implements_own_type(after, &tokens);
                    }
                }
                TokenTree::Literal(literal) => self.add_literal(&literal.to_string(), place),
                TokenTree::Punct(_) => {}
            }
        }
    }

    fn add_name(&mut self, name: &str, after: &[TokenTree], place: Place) {
        let starts_path = match after {
            [first, second, ..] => {
                is_punct(first, ':') && is_punct(second, ':') || is_word(first, "as")
            }
            _ => false,
        };
        if starts_path || place == Place::MacroInput {
            self.qualifiers.insert(name.into());
        }
        let is_macro = after.first().is_some_and(|next| is_punct(next, '!'));
        self.acts_unnamed |=
            (place == Place::MacroInput || is_macro) && LINKING_WORDS.contains(&name);
        // A parameter `_name` of an rstest asks for the fixture `name`.
        self.words.insert(name.trim_start_matches('_').into());
        self.words.insert(name.into());
    }

    fn add_literal(&mut self, literal: &str, place: Place) {
        // Without its backslash, an escape such as `\n` would fuse with the word after it.
        let plain = literal.replace("\\n", " ").replace("\\t", " ");
        self.words.extend(words(&plain).map(String::from));
        if place == Place::MacroInput {
            self.qualifiers.extend(words(&plain).map(String::from));
            let text = literal.split('"').nth(1).unwrap_or_default();
            let is_fixed = |part: &&str| !part.is_empty() && !part.contains(['*', '{']);
            let last = text.split('/').rfind(is_fixed);
            self.macro_paths.extend(last.map(String::from));
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Place {
    Item,
    Inner,
    /// In an attribute, or in the input of a macro that is not a standard one.
    MacroInput,
}

/// Whether the compiler may evaluate a name in a token, or in the item that it starts.
fn may_evaluate(before: &[TokenTree], token: &TokenTree, after: &[TokenTree]) -> bool {
    let follows = |marks| before.last().is_some_and(|last| is_any_punct(last, marks));
    let precedes = |marks| after.first().is_some_and(|next| is_any_punct(next, marks));
    match token {
        TokenTree::Group(group) if is_group(token, Delimiter::Bracket) && !follows("!") => {
            let mut length = group
                .stream()
                .into_iter()
                .skip_while(|own| !is_punct(own, ';'));
            length.any(|own| matches!(own, TokenTree::Ident(_) | TokenTree::Group(_)))
        }
        TokenTree::Group(_) => is_braces(token) && (follows("<") || precedes(">")),
        TokenTree::Ident(name) => {
            let is_constant = !name.to_string().contains(char::is_lowercase);
            is_any_word(token, &["const", "static"]) && !follows("'")
                || is_constant && (follows("<") && precedes(",") || follows("<,") && precedes(">"))
        }
        _ => false,
    }
}

/// Whether the inside of an attribute is `doc = "…"`.
pub(super) fn is_doc_comment(attribute: TokenStream) -> bool {
    let tokens = Vec::from_iter(attribute);
    matches!(&tokens[..], [name, _, TokenTree::Literal(_)] if is_word(name, "doc"))
}

/// The names of the trait and the type in the header of an impl. Bounds are left out, as an impl
/// also holds for types that only meet them. So are arguments, as the compiler may infer them.
pub(super) fn header_names(after_impl: &[TokenTree]) -> Vec<String> {
    let header = until(after_impl, |token| {
        is_braces(token) || is_word(token, "where")
    });
    let (mut depth, mut parameters, mut names) = (0, Vec::new(), Vec::new());
    let mut is_in_generics = header.first().is_some_and(|first| is_punct(first, '<'));
    for (at, token) in header.iter().enumerate() {
        let follows = |marks| at > 0 && is_any_punct(&header[at - 1], marks);
        match token {
            _ if is_punct(token, '<') => depth += 1,
            _ if is_punct(token, '>') && !follows("-") => {
                depth -= 1;
                is_in_generics &= depth > 0;
            }
            TokenTree::Ident(name) if is_in_generics && depth == 1 && follows("<,") => {
                parameters.push(name)
            }
            _ if is_in_generics || depth > 0 => {}
            // A name after `::` may be that of a type in another module.
            TokenTree::Ident(name) if !parameters.contains(&name) && !follows(":$") => {
                names.push(name.to_string());
            }
            _ => {}
        }
    }
    names
}

/// Whether the impl that these tokens continue names a type or a trait that its `block` defines.
fn implements_own_type(after_impl: &[TokenTree], block: &[TokenTree]) -> bool {
    let names = header_names(after_impl);
    let mut definitions = block
        .windows(2)
        .filter(|pair| is_any_word(&pair[0], &TYPE_KEYWORDS));
    definitions.any(|pair| names.contains(&pair[1].to_string()))
}

fn ends_in_macro(before: &[TokenTree]) -> bool {
    match before {
        [.., keyword, bang, _] if is_word(keyword, "macro_rules") && is_punct(bang, '!') => true,
        [.., word @ TokenTree::Ident(name), bang] if is_punct(bang, '!') => {
            !is_any_word(word, &KEYWORDS) && !is_plain_macro(&name.to_string())
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(code: &str) -> Mentions {
        Mentions::of(code.parse().unwrap())
    }

    #[test]
    fn strings_count_and_comments_do_not() {
        let words = of("/// doc\nfn f() { /* note */ format!(\"\\n{LIMIT}\") }").words;
        assert_eq!(Vec::from_iter(words), ["LIMIT", "f", "fn", "format"]);
    }

    #[test]
    fn only_an_impl_for_a_type_from_outside_the_body_acts_unnamed() {
        assert!(of("fn f() { impl Flag for u8 {} }").acts_unnamed);
        assert!(of("fn f() { trait Own {} impl<T: Own> Flag for T {} }").acts_unnamed);
        assert!(of("#[unsafe(no_mangle)] fn f() {}").acts_unnamed);
        assert!(!of("fn f() { struct Own; impl<T> Flag<T> for Own {} }").acts_unnamed);
        assert!(!of("fn f(a: impl Flag, b: &impl Flag) -> impl Flag {}").acts_unnamed);
    }

    #[test]
    fn a_name_is_evaluated_in_a_constant_a_length_or_a_generic_argument() {
        for code in [
            "const A: u8 = B;",
            "let a = [0; LEN];",
            "Buffer::<LEN>::new()",
            "A<{ b() }>",
        ] {
            assert!(of(code).evaluates, "{code}");
        }
        for code in ["let a: &'static [u8; 2];", "vec![0; LEN]", "a[LEN] < LEN"] {
            assert!(!of(code).evaluates, "{code}");
        }
    }

    #[test]
    fn a_macro_may_read_the_last_fixed_part_of_a_path() {
        let code = r#"#[files("tests/cases/*.txt")] fn f() { open("a/b"); dir!("c/d/") }"#;
        assert_eq!(Vec::from_iter(of(code).macro_paths), ["cases", "d"]);
    }
}
