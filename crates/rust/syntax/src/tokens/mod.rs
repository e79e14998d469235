//! Work on tokens, before or without parsing them.

pub(crate) mod edition_2015;
pub(crate) mod limits;
pub(crate) mod macro_body;
pub(crate) mod predicates;
pub(crate) mod text;
