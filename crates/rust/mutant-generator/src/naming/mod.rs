//! The names that cargo-mutants gives mutants, which users' patterns and scripts rely on.

pub(crate) mod filter;
pub(crate) mod names;
