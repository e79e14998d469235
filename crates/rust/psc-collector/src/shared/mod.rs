//! Data flow through the state that outlives a call: fields, cells, locks, atomics and statics.
//!
//! A *place* is a field of a struct, a static, or a variable that holds a cell. A *hook* is an
//! inserted call at an *access* to a place, at the start of an *action* (code that is called back),
//! at a *dispatch* (a call of a callback), or at a call that helps to decide on a dispatch. The
//! runtime keeps the last writer of each address, and logs it at each read.

mod aliases;
mod call_graph;
mod declarations;
mod finding;
mod found;
mod goal_list;
pub(crate) mod goals;
pub(crate) mod hooks;
mod live;
pub(crate) mod mentions;
mod mutators;
mod place;
pub(crate) mod plan;
