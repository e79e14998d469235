//! The names in a file's code, apart from what a feature that is off keeps from being compiled.

use std::collections::HashSet;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use syn::Meta;

use crate::attributes::is_off;
use crate::macro_body::is;
use crate::{Limit, words};

/// A good guess, as it does not parse. `features` are those that are on. A module that is
/// declared also gives the word `mod name`.
pub fn live_words(text: &str, features: &[&str]) -> HashSet<String> {
    let mut found = HashSet::new();
    match text.parse::<TokenStream>() {
        Ok(tokens) if Limit::check_shape(tokens.clone(), 0, 0).is_ok() => {
            search(tokens, features, &mut found)
        }
        _ => found.extend(words(text).map(String::from)),
    }
    found
}

fn search(tokens: TokenStream, features: &[&str], found: &mut HashSet<String>) {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let turns_off = |attribute: &TokenTree| match attribute {
        TokenTree::Group(it) => {
            syn::parse2::<Meta>(it.stream()).is_ok_and(|it| is_off(&it, features))
        }
        _ => false,
    };
    let mut is_in_dead_item = false;
    for (at, token) in tokens.iter().enumerate() {
        match (token, &tokens[at + 1..]) {
            (hash, [bang, attribute, ..])
                if is(hash, '#') && is(bang, '!') && turns_off(attribute) =>
            {
                return;
            }
            (hash, [attribute, ..]) if is(hash, '#') && turns_off(attribute) => {
                is_in_dead_item = true
            }
            (TokenTree::Group(it), _) if is_in_dead_item => {
                is_in_dead_item = it.delimiter() != Delimiter::Brace
            }
            _ if is_in_dead_item => is_in_dead_item = !is(token, ';') && !is(token, ','),
            (TokenTree::Group(it), _) => search(it.stream(), features, found),
            (TokenTree::Ident(it), [name, ..]) if it == "mod" => {
                _ = found.insert(format!("mod {name}"))
            }
            (TokenTree::Ident(it), _) => _ = found.insert(it.to_string()),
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
        assert!(["a", "b", "c", "d"].iter().all(|it| found.contains(*it)));
        assert!(!found.contains("no"));
    }
}
