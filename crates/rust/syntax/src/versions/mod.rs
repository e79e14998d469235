//! Compares two versions of a package's code, and puts parts of the old one back into the new.
//!
//! It works on tokens and not on a syntax tree, so that a function in the rules or the input of a
//! macro is found like any other.

mod change;
mod changes;
mod companions;
mod declaration;
mod matching;
mod meaning;
mod restoring;
mod shape;
mod splitter;
#[cfg(test)]
mod tests;

pub use change::{Change, ChangeSet, ChangedPlace, Unrestorable};
pub use changes::{Changes, Layout};
pub use companions::CompileError;
