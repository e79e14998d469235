//! Walks a function, and finds its accesses to shared state, its actions and its dispatches.

mod accesses;
mod calls;
mod chain;
mod expressions;
mod methods;
mod state;
mod variables;

pub(super) use state::Finder;
