//! Notes which environment variables a test reads. No system call shows that.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::layout::{Header, MAX_VARIABLES, VARIABLE_WORDS, VARIABLES};
use crate::os::process::{search_environment, thread_id};
use crate::session::Session;

/// The environment variables that libtest reads on its main thread to find out about the terminal.
const READ_BY_LIBTEST: [&[u8]; 4] = [b"HOME", b"TERM", b"TERMINFO", b"TERMINFO_DIRS"];

static LIBTEST_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Remembers the calling thread as libtest's main thread, on which no test runs.
pub fn note_libtest_thread() {
    LIBTEST_THREAD.store(thread_id(), Relaxed);
}

/// Does what the C library's `getenv` does, and notes the name.
///
/// # Safety
/// The name must end in a zero, and no other thread may change the environment.
pub unsafe fn look_up(name: *const c_char) -> *mut c_char {
    let name = CStr::from_ptr(name).to_bytes();
    let is_libtest = LIBTEST_THREAD.load(Relaxed) == thread_id();
    if let Some(session) = Session::current() {
        if !(is_libtest && READ_BY_LIBTEST.contains(&name)) {
            note(session, name);
        }
    }
    search_environment(name)
}

fn note(session: Session, name: &[u8]) {
    let count = session.word(Header::Variables);
    if name.len() > VARIABLE_WORDS * 8 {
        count.fetch_add(MAX_VARIABLES as u64 + 1, Relaxed);
        return;
    }
    let mut words = [0; VARIABLE_WORDS];
    for (index, byte) in name.iter().enumerate() {
        words[index / 8] |= u64::from(*byte) << (index % 8 * 8);
    }
    let mut entries =
        session.0[VARIABLES..][..MAX_VARIABLES * VARIABLE_WORDS].chunks(VARIABLE_WORDS);
    let mut noted = entries.clone().take(count.load(Relaxed) as usize);
    if noted.any(|entry| entry.iter().map(|word| word.load(Relaxed)).eq(words)) {
        return;
    }
    if let Some(entry) = entries.nth(count.fetch_add(1, Relaxed) as usize) {
        for (place, word) in entry.iter().zip(words) {
            place.store(word, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(names: &[&str], expected: usize) {
        let session = Session::in_memory(0);
        for name in names {
            note(session, name.as_bytes());
        }
        assert_eq!(session.get(Header::Variables), expected as u64);
    }

    #[test]
    fn a_name_is_noted_once_and_one_that_is_too_long_overflows_the_list() {
        check(&["HOME", "PATH", "HOME"], 2);
        check(&[&"A".repeat(64)], 1);
        check(&[&"A".repeat(65)], MAX_VARIABLES + 1);
    }

    #[test]
    fn only_a_whole_name_is_found() {
        // SAFETY: no test changes the environment.
        let is_set = |name: &CStr| unsafe { !look_up(name.as_ptr()).is_null() };
        let names = [c"CARGO_PKG_NAME", c"CARGO_PKG_NAM", c""];
        assert_eq!(names.map(is_set), [true, false, false]);
    }
}
