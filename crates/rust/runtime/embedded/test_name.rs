//! Tells a fork which test it is, so that one server can serve all the tests of its binary.

use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{CASE, CASE_BYTES, FOLDER, FOLDER_BYTES, Header};
use crate::session::Session;

extern "C" {
    fn getenv(name: *const c_char) -> *mut c_char;
}

/// Overwrites the last argument and the end of `TMPDIR`.
///
/// # Safety
/// These must be the arguments of the process, and no other thread may run.
pub unsafe fn take_role(session: Session, count: i32, arguments: *const *mut c_char) {
    if session.get(Header::HasTestName) == 0 {
        return;
    }
    overwrite_end(
        *arguments.add(count as usize - 1),
        session,
        CASE,
        CASE_BYTES,
    );
    overwrite_end(getenv(c"TMPDIR".as_ptr()), session, FOLDER, FOLDER_BYTES);
}

unsafe fn overwrite_end(text: *mut c_char, session: Session, start: usize, bytes: usize) {
    if text.is_null() {
        return;
    }
    if let Some(kept) = CStr::from_ptr(text).count_bytes().checked_sub(bytes) {
        for at in 0..bytes {
            let word = session.0[start + at / 8].load(Relaxed);
            *text.add(kept + at) = (word >> (at % 8 * 8)) as c_char;
        }
    }
}
