//! The limits of what is parsed. They keep recursion within the stack, and time within reason.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use super::predicates::{is_any_punct, is_punct};

const MAX_BYTES: usize = 32 << 20;
const MAX_NESTING: usize = 256;
/// The most tokens with no comma or semicolon between. Operators nest without brackets.
const MAX_ROW: usize = 10_000;

/// A limit on size or nesting that a source file is past.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// The file has too many bytes.
    #[error("it is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    Size,
    /// Brackets nest too deeply on the line with this number.
    #[error("line {0} nests brackets deeper than the limit of {MAX_NESTING}")]
    Nesting(usize),
    /// Too many tokens follow each other with no comma or semicolon, on the line with this number.
    #[error("line {0} is in an expression longer than the limit of {MAX_ROW} tokens")]
    Row(usize),
}

impl Limit {
    /// Checks the size of a file before it is read.
    pub fn check_size(bytes: u64) -> Result<(), Self> {
        (bytes <= MAX_BYTES as u64).then_some(()).ok_or(Self::Size)
    }

    /// Splits code into tokens. `None` if its brackets do not match, or it is past a limit.
    pub(crate) fn lex(code: &str) -> Option<TokenStream> {
        let tokens: TokenStream = code.parse().ok()?;
        Self::check_shape(tokens.clone(), 0, 0).ok()?;
        Some(tokens)
    }

    /// Checks tokens against the limits on nesting and on an expression's length. They lie `depth`
    /// brackets deep, after `outer` tokens of the same expression.
    pub(crate) fn check_shape(tokens: TokenStream, depth: usize, outer: usize) -> Result<(), Self> {
        let mut row = outer;
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            let line = || token.span().start().line;
            row += 1;
            match &token {
                _ if row > MAX_ROW => return Err(Self::Row(line())),
                TokenTree::Group(_) if depth == MAX_NESTING => return Err(Self::Nesting(line())),
                TokenTree::Group(group) => {
                    Self::check_shape(group.stream(), depth + 1, row)?;
                    let goes_on = tokens.peek().is_some_and(|next| match next {
                        TokenTree::Ident(word) => word == "else" || word == "as",
                        other => matches!(other, TokenTree::Punct(_)) && !is_punct(other, '#'),
                    });
                    if group.delimiter() == Delimiter::Brace && !goes_on {
                        row = outer;
                    }
                }
                // Each line of a doc comment is an attribute.
                _ if is_any_punct(&token, ",;#") => row = outer,
                _ => {}
            }
        }
        Ok(())
    }
}
