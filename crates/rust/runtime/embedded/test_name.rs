//! Tells a fork which test to run, so that one server can serve all the tests of its binary.

use std::ffi::{CStr, c_char};
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{CASE, CASE_BYTES, FOLDER, FOLDER_BYTES, Header};
use crate::os::process::variable;
use crate::session::Session;

/// Overwrites the last argument with the test's name, and the end of `TMPDIR` with its folder.
///
/// # Safety
/// These must be the arguments of the process, and no other thread may run.
pub unsafe fn apply(session: Session, count: i32, arguments: *const *mut c_char) {
    if session.get(Header::HasTestName) == 0 {
        return;
    }
    let last_argument = *arguments.add(count as usize - 1);
    overwrite_end(last_argument, session, CASE, CASE_BYTES);
    overwrite_end(variable(c"TMPDIR"), session, FOLDER, FOLDER_BYTES);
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

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        let session = Session::in_memory(0);
        session.0[CASE].store(u64::from_le_bytes(*b"newer___"), Relaxed);
        let mut bytes = [text.as_bytes(), &[0]].concat();
        // SAFETY: the text is writable, and ends in a zero.
        unsafe { overwrite_end(bytes.as_mut_ptr().cast(), session, CASE, 3) };
        assert_eq!(&bytes[..text.len()], expected.as_bytes());
    }

    #[test]
    fn only_the_end_of_a_text_that_is_long_enough_is_replaced() {
        check("/tmp/old", "/tmp/new");
        check("ab", "ab");
    }
}
