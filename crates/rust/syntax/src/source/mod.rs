//! A parsed file, with its functions, types and modules.

pub(crate) mod attributes;
pub(crate) mod file;
pub(crate) mod function;
pub(crate) mod live_words;
mod parse;
#[cfg(test)]
mod tests;
pub(crate) mod type_definition;
