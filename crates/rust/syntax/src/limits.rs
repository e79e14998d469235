//! The limits of what is parsed. They keep recursion within the stack, and time within reason.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::macro_body::is;

const MAX_BYTES: usize = 32 << 20;
const MAX_NESTING: usize = 256;
/// Operators nest without brackets, so their rows are limited too.
const MAX_ROW: usize = 10_000;

/// A limit that a file is past.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// Of bytes.
    #[error("it is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    Size,
    /// Of brackets within brackets, on this line.
    #[error("line {0} nests brackets deeper than the limit of {MAX_NESTING}")]
    Nesting(usize),
    /// Of tokens with no comma or semicolon between, on this line.
    #[error("line {0} is in an expression longer than the limit of {MAX_ROW} tokens")]
    Row(usize),
}

impl Limit {
    /// Checks the size of a file before it is read.
    pub fn check_size(bytes: u64) -> Result<(), Self> {
        (bytes <= MAX_BYTES as u64).then_some(()).ok_or(Self::Size)
    }

    /// `outer` is the length of the rows that lead into these brackets.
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
                        other => matches!(other, TokenTree::Punct(_)) && !is(other, '#'),
                    });
                    if group.delimiter() == Delimiter::Brace && !goes_on {
                        row = outer;
                    }
                }
                // Each line of a doc comment is an attribute.
                _ if [',', ';', '#'].iter().any(|&it| is(&token, it)) => row = outer,
                _ => {}
            }
        }
        Ok(())
    }
}
