//! How far an edit of a body can reach beyond the runs that enter it.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};

use crate::macro_body::is;

/// Each starts an item.
const ITEM_WORDS: [&str; 8] = [
    "impl",
    "macro_rules",
    "struct",
    "enum",
    "trait",
    "mod",
    "extern",
    "type",
];
/// Each starts an item if a name follows.
const NAMING_WORDS: [&str; 4] = ["fn", "static", "const", "union"];
/// A `!` after one of these negates.
const KEYWORDS: [&str; 7] = ["if", "while", "match", "return", "break", "in", "mut"];
/// Standard macros that expand to no item.
#[rustfmt::skip]
const PLAIN_MACROS: [&str; 25] = [
    "assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "debug_assert_ne", "cfg",
    "concat", "dbg", "eprint", "eprintln", "format", "format_args", "matches", "panic", "print",
    "println", "stringify", "todo", "try", "unimplemented", "unreachable", "vec", "write", "writeln",
];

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
        let follows = |mark| at > 0 && is(&tokens[at - 1], mark);
        match (token, &tokens[at + 1..]) {
            (TokenTree::Group(group), _) => search(group.stream(), redefined, found)?,
            (mark, [next, ..]) if is(mark, '#') || is(mark, '$') => {
                found.insert(format!("{mark}{next}"));
            }
            (TokenTree::Ident(word), _) if follows('\'') || follows('*') && word == "const" => {}
            (TokenTree::Ident(word), _) if ITEM_WORDS.iter().any(|it| word == it) => return None,
            (TokenTree::Ident(word), [TokenTree::Ident(_), ..])
                if NAMING_WORDS.iter().any(|it| word == it) =>
            {
                return None;
            }
            (TokenTree::Ident(name), [bang, TokenTree::Group(input), ..]) if is(bang, '!') => {
                let name = name.to_string();
                let is_plain = PLAIN_MACROS.contains(&name.as_str())
                    && !redefined.contains(&name)
                    && !follows('$');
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
        let expected = expected.map(|it| it.iter().map(|it| it.to_string()).collect());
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
