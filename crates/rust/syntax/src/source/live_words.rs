//! The names in a file's code, apart from what a feature that is off keeps from being compiled.

use std::collections::HashSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::Meta;

use super::attributes::is_off;
use crate::tokens::limits::Limit;
use crate::tokens::predicates::is_punct;
use crate::tokens::text::words;

/// The names in a file's code that may be compiled with these `features` on. It is a good guess,
/// made without parsing. A module that is declared also gives the word `mod name`.
pub fn live_words(text: &str, features: &[&str]) -> HashSet<String> {
    let mut found = HashSet::new();
    match Limit::lex(text) {
        Some(tokens) => search(tokens, features, &mut found),
        None => found.extend(words(text).map(String::from)),
    }
    found
}

fn search(tokens: TokenStream, features: &[&str], found: &mut HashSet<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let turns_off = |attribute: &TokenTree| match attribute {
        TokenTree::Group(group) => {
            syn::parse2::<Meta>(group.stream()).is_ok_and(|meta| is_off(&meta, features))
        }
        _ => false,
    };
    let mut is_in_dead_item = false;
    for (at, token) in tokens.iter().enumerate() {
        match (token, &tokens[at + 1..]) {
            (hash, [bang, attribute, ..])
                if is_punct(hash, '#') && is_punct(bang, '!') && turns_off(attribute) =>
            {
                return;
            }
            (hash, [attribute, ..]) if is_punct(hash, '#') && turns_off(attribute) => {
                is_in_dead_item = true
            }
            (TokenTree::Group(group), _) if is_in_dead_item => {
                is_in_dead_item = group.delimiter() != Delimiter::Brace
            }
            _ if is_in_dead_item => {
                is_in_dead_item = !is_punct(token, ';') && !is_punct(token, ',')
            }
            (TokenTree::Group(group), _) => search(group.stream(), features, found),
            (TokenTree::Ident(word), [name, ..]) if word == "mod" => {
                _ = found.insert(format!("mod {name}"))
            }
            (TokenTree::Ident(word), _) => _ = found.insert(word.to_string()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_strings_and_items_under_a_feature_that_is_off_do_not_count() {
        let text = r#"
            /// no
            #[cfg(feature = "off")] use no;
            #[cfg(all(test, feature = "off"))] #[test] fn no(no: No) { no }
            #[cfg(feature = "on")] use a;
            #[cfg(any(unix, feature = "off"))] use b;
            #[cfg(not(feature = "off"))] use c;
            mod m { #![cfg(feature = "off")] use no; }
            const S: &str = "no"; // no
            use d;"#;
        let found = live_words(text, &["on"]);
        assert!(
            ["a", "b", "c", "d"]
                .iter()
                .all(|word| found.contains(*word))
        );
        assert!(!found.contains("no"));
    }
}
