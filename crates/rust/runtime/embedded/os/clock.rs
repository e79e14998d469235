//! Sets the calendar forward in some workers, so that a result which depends on it shows.

use std::ffi::{c_char, c_int, c_long, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

extern "C" {
    fn dlsym(handle: isize, name: *const c_char) -> *mut c_void;
    fn syscall(number: c_long, ...) -> c_long;
}

type Reader = unsafe extern "C" fn(c_int, *mut c_long) -> c_int;

const NEXT_LIBRARY: isize = -1;
const CLOCK_GETTIME: c_long = if cfg!(target_arch = "x86_64") {
    228
} else {
    113
};
const CALENDAR: c_int = 0;
/// How far the calendar is set forward. The shift changes the year, the month, the day of the week,
/// and each part of the time of day.
const SHIFT_SECONDS: c_long = ((401 * 24 + 5) * 60 + 7) * 60 + 11;

/// Whether the wall clock is set forward in this process, to expose results that depend on the
/// date.
pub static IS_SHIFTED: AtomicBool = AtomicBool::new(false);

/// Replaces the C library's `clock_gettime`, to shift the calendar. The seconds come first in
/// `time`.
#[no_mangle]
unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut c_long) -> c_int {
    static REAL: OnceLock<Option<Reader>> = OnceLock::new();
    let find = || {
        std::mem::transmute::<*mut c_void, Option<Reader>>(dlsym(
            NEXT_LIBRARY,
            c"clock_gettime".as_ptr(),
        ))
    };
    let result = match REAL.get_or_init(find) {
        Some(real) => real(clock, time),
        // A static program has no other.
        None => syscall(CLOCK_GETTIME, clock, time) as c_int,
    };
    if result == 0 && clock == CALENDAR && IS_SHIFTED.load(Relaxed) {
        *time += SHIFT_SECONDS;
    }
    result
}
