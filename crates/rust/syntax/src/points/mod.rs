//! Finds the observation points of a function and the variables in scope at each.
//!
//! The PSC collector puts its probes at these points.

mod captures;
mod finder;
pub(crate) mod found;
mod fragments;
mod graph;
pub(crate) mod inputs;
mod state;
#[cfg(test)]
mod tests;
