//! Finds the decisions of a function, and the definitions and uses of its variables.
//!
//! The graph branches only into marks: places at which a call to the runtime can stand. So a mark
//! that runs tells all that happens up to the next one.

mod conditions;
mod finder;
pub(crate) mod found;
mod fragments;
mod state;
#[cfg(test)]
mod tests;
mod variables;
