//! Appends events to the log in the memory that is shared with `lab`.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::layout::Header;
use crate::session::Session;
use crate::sqlite::sql::events::{Encoder, Event, LOG_WORDS};

static ENCODER: Mutex<Option<Encoder>> = Mutex::new(None);

/// Whether `lab` wants this run traced.
#[inline]
pub fn is_on() -> bool {
    Session::current().is_some_and(|session| session.get(Header::SqlLog) != 0)
}

/// Logs an event, and returns its words in the log. `None` if the log is full.
pub fn append(event: &Event) -> Option<&'static [AtomicU64]> {
    let session = Session::current()?;
    let mut encoder = lock(&ENCODER);
    let words = encoder.get_or_insert_default().encode(event);
    let used = session.word(Header::SqlLogged);
    let start = used.fetch_add(words.len() as u64, Relaxed) as usize;
    let log = session.0.get(session.get(Header::SqlLog) as usize..)?;
    let place = log.get(..LOG_WORDS)?.get(start..)?.get(..words.len())?;
    for (place, word) in place.iter().zip(words).rev() {
        place.store(*word, Release);
    }
    Some(place)
}

/// Takes a lock, whether or not a thread has panicked with it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
