//! A parsed file, with its functions, types and modules.

pub(crate) mod attributes;
pub(crate) mod declared;
pub(crate) mod features;
pub(crate) mod file;
pub(crate) mod function;
mod in_macros;
pub(crate) mod live_words;
mod parse;
mod pieces;
pub(crate) mod strings;
#[cfg(test)]
mod tests;
pub(crate) mod type_definition;
