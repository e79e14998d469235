//! Finds the functions through which the compiler calls a proc macro.

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use syn::Attribute;
use syn::parse::Parser;

use crate::source::attributes::has_unknown;
use crate::tokens::text::blank_preamble;

/// A function with `#[proc_macro]`, `#[proc_macro_derive]` or `#[proc_macro_attribute]`.
#[derive(Debug, PartialEq, Eq)]
pub struct EntryPoint {
    /// The offset of the bracket that opens the parameters.
    pub parameters: usize,
    /// The offset after the closing brace.
    pub end: usize,
    /// How many token streams the function takes.
    pub inputs: usize,
    /// The return type, which is that of the parameters too.
    pub stream_type: String,
}

impl EntryPoint {
    /// The entry points in the text of a file, also in the macros at its top level. One under an
    /// attribute macro is left out, as what it returns need not be what the compiler gets.
    pub fn all_in(text: &str) -> Vec<Self> {
        let mut found = Vec::new();
        if let Ok(tokens) = blank_preamble(text).parse() {
            search(tokens, &mut found);
        }
        found
    }

    /// Reads an item that ends in braces, from its first attribute on.
    fn of_function(item: &[TokenTree]) -> Option<Self> {
        let start = item.iter().position(|token| is_word(token, "pub"))?;
        let (attributes, signature) = item.split_at(start);
        let attributes = TokenStream::from_iter(attributes.iter().cloned());
        let attributes = Attribute::parse_outer.parse2(attributes).ok()?;
        let inputs = attributes.iter().find_map(|attribute| {
            match attribute.path().get_ident()?.to_string().as_str() {
                "proc_macro" | "proc_macro_derive" => Some(1),
                "proc_macro_attribute" => Some(2),
                _ => None,
            }
        })?;
        let is_parameters = |token| group(token, Delimiter::Parenthesis).is_some();
        let rest = &signature[signature.iter().position(is_parameters)?..];
        let [parameters, _, _, output @ .., body] = rest else {
            return None;
        };
        let is_plain =
            !has_unknown(&attributes) && !output.iter().any(|token| is_word(token, "where"));
        is_plain.then(|| Self {
            parameters: parameters.span().byte_range().start,
            end: body.span().byte_range().end,
            stream_type: TokenStream::from_iter(output.iter().cloned()).to_string(),
            inputs,
        })
    }
}

fn search(tokens: TokenStream, found: &mut Vec<EntryPoint>) {
    let tokens = Vec::from_iter(tokens);
    let ends_item = |token: &TokenTree| match token {
        TokenTree::Punct(sign) => sign.as_char() == ';',
        other => group(other, Delimiter::Brace).is_some(),
    };
    for item in tokens.split_inclusive(ends_item) {
        // The body of a function may quote the entry points of another crate.
        if item.iter().any(|token| is_word(token, "fn")) {
            found.extend(EntryPoint::of_function(without_inner_attributes(item)));
            continue;
        }
        for token in item {
            if let TokenTree::Group(inner) = token {
                search(inner.stream(), found);
            }
        }
    }
}

fn without_inner_attributes(mut item: &[TokenTree]) -> &[TokenTree] {
    while let [TokenTree::Punct(_), TokenTree::Punct(sign), _, rest @ ..] = item
        && sign.as_char() == '!'
    {
        item = rest;
    }
    item
}

fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(name) if name == word)
}

fn group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(text: &str, expected: &[(&str, usize)]) {
        let found = EntryPoint::all_in(text).into_iter();
        let found = found.map(|entry| (&text[entry.parameters..entry.end], entry.inputs));
        assert_eq!(Vec::from_iter(found), expected);
    }

    #[test]
    fn each_kind_of_macro_has_its_number_of_inputs() {
        check(
            "\u{feff}//! é\r\n#[proc_macro] pub fn a(x: T) -> T { x }\r\n/// B.\r\n\
             #[proc_macro_attribute] #[inline] pub fn b(_: T, y: T) -> T { y }\r\n\
             #[proc_macro_derive(C)] pub fn c(z: T) -> T { z } pub fn d(x: T) -> T { x }",
            &[
                ("(x: T) -> T { x }", 1),
                ("(_: T, y: T) -> T { y }", 2),
                ("(z: T) -> T { z }", 1),
            ],
        );
    }

    #[test]
    fn an_entry_point_may_stand_in_a_macro_and_not_in_a_function() {
        let entry = "#[proc_macro_derive($a)] pub fn $b(x: T) -> T { x }";
        let rules = format!("macro_rules! m {{ ($a:ident $b:ident) => {{ {entry} }} }}");
        check(&rules, &[("(x: T) -> T { x }", 1)]);
        check(&format!("fn f() {{ quote! {{ {entry} }} }}"), &[]);
    }

    #[test]
    fn an_entry_point_under_an_attribute_macro_is_left_out() {
        check("#[proc_macro] #[wrap] pub fn a(x: T) -> T { x }", &[]);
    }
}
