//! Prints code with the spaces that cargo-mutants puts in the names of mutants.
//!
//! Users' patterns match those names letter by letter, so its oddities are kept, as in `&'a[u8]`.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;

use crate::tokens::macro_body::restore_metavariables;

/// Respaces a piece of code as cargo-mutants would print it. `None` if its brackets do not match.
pub fn respace(code: &str) -> Option<String> {
    Some(spaced(&code.parse::<TokenStream>().ok()?))
}

pub(super) fn spaced(node: &impl ToTokens) -> String {
    let tokens = Vec::from_iter(node.to_token_stream());
    let mut text = String::new();
    for (index, token) in tokens.iter().enumerate() {
        if has_space_before(token, &text) {
            text.push(' ');
        }
        match token {
            TokenTree::Group(group) => {
                let inside = spaced(&group.stream());
                text += &match group.delimiter() {
                    Delimiter::Parenthesis => format!("({inside})"),
                    Delimiter::Bracket => format!("[{inside}]"),
                    Delimiter::Brace => format!("{{{inside}}}"),
                    Delimiter::None => inside,
                };
            }
            _ => text += &token.to_string(),
        }
        if let Some(next) = tokens.get(index + 1)
            && has_space_after(token, &text, next)
        {
            text.push(' ');
        }
    }
    restore_metavariables(&text)
}

fn has_space_before(token: &TokenTree, printed: &str) -> bool {
    match token {
        TokenTree::Group(_) => false,
        TokenTree::Punct(sign) => {
            sign.as_char() == '|' && !printed.is_empty() && !printed.ends_with([' ', '|'])
        }
        _ => printed.ends_with(['=', '|']) || printed.ends_with("=>"),
    }
}

fn has_space_after(token: &TokenTree, printed: &str, next: &TokenTree) -> bool {
    match (token, next) {
        (TokenTree::Punct(_), _) => printed.ends_with([',', ';']) || printed.ends_with("->"),
        (TokenTree::Group(_), _) | (_, TokenTree::Group(_)) => false,
        (_, TokenTree::Punct(sign)) => !",;<>:.!".contains(sign.as_char()),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn code_is_spaced_as_in_the_names_of_cargo_mutants() {
        for (code, expected) in [
            ("->Result < ( ) ,E >", "-> Result<(), E>"),
            ("-> &'a [u8]", "-> &'a[u8]"),
            ("impl Iterator<Item=u8> + 'a", "impl Iterator<Item = u8>+'a"),
            ("A|B(_)|C{..}", "A | B(_) | C{..}"),
            ("[0;2]", "[0; 2]"),
        ] {
            assert_eq!(super::respace(code).unwrap(), expected);
        }
    }
}
