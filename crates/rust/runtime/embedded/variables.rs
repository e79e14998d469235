//! Notes which environment variables a test reads. No system call shows that.

use std::ffi::{CStr, c_char};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::layout::{Header, MAX_VARIABLES, VARIABLE_WORDS, VARIABLES};
use crate::session::Session;

extern "C" {
    static environ: *const *mut c_char;
    fn pthread_self() -> usize;
}

/// Libtest reads these on its main thread to find out about the terminal.
const READ_BY_LIBTEST: [&[u8]; 4] = [b"HOME", b"TERM", b"TERMINFO", b"TERMINFO_DIRS"];

static LIBTEST_THREAD: AtomicUsize = AtomicUsize::new(0);

/// Takes the calling thread for libtest's, on which no test runs.
pub fn note_libtest_thread() {
    // SAFETY: always sound.
    LIBTEST_THREAD.store(unsafe { pthread_self() }, Relaxed);
}

/// Does what the C library's `getenv` does, and notes the name.
///
/// # Safety
/// The name must end in a zero, and no other thread may change the environment.
pub unsafe fn look_up(name: *const c_char) -> *mut c_char {
    let name = CStr::from_ptr(name).to_bytes();
    let is_libtest = LIBTEST_THREAD.load(Relaxed) == pthread_self();
    if let Some(session) = Session::current() {
        if !(is_libtest && READ_BY_LIBTEST.contains(&name)) {
            note(session, name);
        }
    }
    let mut entry = environ;
    while !entry.is_null() && !(*entry).is_null() {
        let rest = CStr::from_ptr(*entry).to_bytes().strip_prefix(name);
        if !name.is_empty() && rest.is_some_and(|rest| rest.starts_with(b"=")) {
            return (*entry).add(name.len() + 1);
        }
        entry = entry.add(1);
    }
    std::ptr::null_mut()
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
