//! Keeps a search from running the functions that the user has excluded.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::exchange::{Ending, Word};
use crate::layout::Header;
use crate::os::process::exit;
use crate::session::Session;

/// The numbers of the functions that must not run, sorted.
pub static EXCLUDED: OnceLock<&[u32]> = OnceLock::new();

/// Ends the worker if the function with this number must not run.
pub fn exit_if_excluded(function: u32) {
    let excluded = EXCLUDED.get().copied().unwrap_or_default();
    if excluded.binary_search(&function).is_err() {
        return;
    }
    if let Some(words) = exchange_words() {
        words[Word::Ending as usize].store(Ending::Excluded as u64, Relaxed);
        exit(0)
    }
}

/// The part of the shared memory through which `lab` and a worker talk.
pub fn exchange_words() -> Option<&'static [AtomicU64]> {
    let session = Session::current()?;
    session.0.get(session.get(Header::Log) as usize..)
}
