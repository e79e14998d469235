//! Finds the SQL in string literals, and edits it.
//!
//! `strings` finds the literals, and `text` reads their value. `statement` splits that into tokens,
//! and `recognition` tells SQL from prose. Each of the `rules` makes an `edit` of a few tokens, which
//! `survey` writes back into the literal, so that all other text stays as it was typed.

mod edit;
mod recognition;
mod rules;
mod statement;
mod strings;
pub(crate) mod survey;
#[cfg(test)]
mod tests;
mod text;
