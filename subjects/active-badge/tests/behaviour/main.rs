//! What the library promises, through its public interface.

mod callbacks;
mod calls;
mod commands;
mod privacy;
mod refusals;
mod sensors;
mod support;
