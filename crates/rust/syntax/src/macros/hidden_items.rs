//! Finds what in a function's body may define items, through which an edit reaches other code.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};

use super::standard::is_plain_macro;
use crate::tokens::predicates::{KEYWORDS, is_any_word, is_punct};

/// The keywords that always start an item.
#[rustfmt::skip]
const ITEM_WORDS: [&str; 8] = [
    "impl", "macro_rules", "struct", "enum", "trait", "mod", "extern", "type",
];
/// The keywords that start an item if a name follows.
const NAMING_WORDS: [&str; 4] = ["fn", "static", "const", "union"];

/// What in these statements may expand to items: attributes, metavariables and unknown macros.
/// `None` if they hold an item. `redefined` lists the macros that the package defines.
pub fn loose_ends(statements: &str, redefined: &[String]) -> Option<BTreeSet<String>> {
    let mut found = BTreeSet::new();
    search(statements.parse().ok()?, redefined, &mut found)?;
    Some(found)
}

fn search(tokens: TokenStream, redefined: &[String], found: &mut BTreeSet<String>) -> Option<()> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    for (at, token) in tokens.iter().enumerate() {
        let follows = |mark| at > 0 && is_punct(&tokens[at - 1], mark);
        match (token, &tokens[at + 1..]) {
            (TokenTree::Group(group), _) => search(group.stream(), redefined, found)?,
            (mark, [next, ..]) if is_punct(mark, '#') || is_punct(mark, '$') => {
                found.insert(format!("{mark}{next}"));
            }
            (TokenTree::Ident(word), _) if follows('\'') || follows('*') && word == "const" => {}
            _ if is_any_word(token, &ITEM_WORDS) => return None,
            (_, [TokenTree::Ident(_), ..]) if is_any_word(token, &NAMING_WORDS) => return None,
            (TokenTree::Ident(name), [bang, TokenTree::Group(input), ..])
                if is_punct(bang, '!') =>
            {
                let name = name.to_string();
                let is_plain = is_plain_macro(&name) && !redefined.contains(&name) && !follows('$');
                if !is_plain && !KEYWORDS.contains(&name.as_str()) {
                    found.insert(format!("{name}!{input}"));
                }
            }
            _ => {}
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(statements: &str, expected: Option<&[&str]>) {
        let expected = expected.map(|all| all.iter().map(ToString::to_string).collect());
        assert_eq!(
            loose_ends(statements, &["vec".into()]),
            expected,
            "{statements}"
        );
    }

    #[test]
    fn an_item_at_any_depth_is_found() {
        for item in [
            "impl T for U {}",
            "fn f() {}",
            "const C: u8 = 1;",
            "static mut S: u8 = 1;",
        ] {
            check(
                &format!("let a = || {{ println!(\"{{}}\", {{ {item} 1 }}) }};"),
                None,
            );
        }
    }

    #[test]
    fn types_and_negations_are_no_items() {
        check(
            "let f: fn(&'static str) -> *const u8 = g; if !(a) { assert!(b) }",
            Some(&[]),
        );
    }

    #[test]
    fn what_may_expand_to_an_item_is_listed() {
        let expected = ["#[cfg (x)]", "$body", "make!(a)", "vec![1]"];
        check(
            "#[cfg(x)] make!(a); $body; $body; 2 *make!(a) + vec![1]",
            Some(&expected),
        );
    }
}
