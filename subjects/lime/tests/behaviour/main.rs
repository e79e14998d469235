//! The behaviour of the library, through its public interface.

mod delivery;
mod errors;
mod jobs;
mod matching;
mod mobility;
mod properties;
mod reactions;
mod sharing;
mod support;
