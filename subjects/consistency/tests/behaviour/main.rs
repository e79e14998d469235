//! What the library promises, through its public interface.

mod incremental;
mod links;
mod management;
mod matching;
mod policies;
mod refusals;
mod sensors;
mod support;
