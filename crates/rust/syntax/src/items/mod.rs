//! Splits a file into its items, and tells by which names each can reach the others.

pub(crate) mod item;
mod mentions;
mod split;
