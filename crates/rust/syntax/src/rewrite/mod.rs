//! Edits of a file, and the rounds of compilation in which rejected edits are withdrawn.

pub(crate) mod edit;
pub(crate) mod inputs;
pub(crate) mod markers;
pub(crate) mod rounds;
