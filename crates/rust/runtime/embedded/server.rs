//! The fork server: every run starts from a fresh copy of a process that has not reached `main`.

use std::ffi::c_char;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{CONTROL_FD, Header};
use crate::session::Session;

extern "C" {
    pub fn fork() -> i32;
    pub fn waitpid(pid: i32, status: *mut i32, options: i32) -> i32;
    fn prctl(option: i32, ...) -> i32;
    pub fn _exit(code: i32) -> !;
}

const DO_NOT_WAIT: i32 = 1;
const ADOPT_ORPHANS: i32 = 36;

/// The number puts it before the subject's own constructors, which then run in each fork.
#[used]
#[link_section = ".init_array.00001"]
static BEFORE_MAIN: extern "C" fn(i32, *const *mut c_char) = start;

/// Only glibc passes the arguments, and `lab` casts no test without it.
extern "C" fn start(count: i32, arguments: *const *mut c_char) {
    let Some(session) = Session::join() else {
        return;
    };
    if session.word(Header::IsAwaited).swap(0, Relaxed) == 0 {
        return;
    }
    if session.get(Header::IsLibtest) != 0 {
        crate::variables::note_libtest_thread();
    }
    if session.get(Header::IsServed) != 0 {
        serve();
        // SAFETY: a fork has one thread.
        unsafe { crate::casting::take_role(session, count, arguments) };
    }
}

/// Returns only in a child, which then runs `main`.
///
/// Each byte received orders one run. The answer is the child's wait status, and then a byte that
/// says whether it left processes behind.
fn serve() {
    // SAFETY: `lab` opened this descriptor for us alone.
    let mut control = unsafe { UnixStream::from_raw_fd(CONTROL_FD) };
    // SAFETY: it touches no memory. Without it we only miss orphans that leave the process group.
    unsafe { prctl(ADOPT_ORPHANS, 1_usize) };
    while control.read_exact(&mut [0]).is_ok() {
        let mut status = 0;
        // SAFETY: there is one thread before `main`, and the pointers are to a live integer.
        let strays = unsafe {
            match fork() {
                0 => return,
                child if child > 0 && waitpid(child, &mut status, 0) == child => {}
                _ => break,
            }
            waitpid(-1, &mut 0, DO_NOT_WAIT) != -1
        };
        let [a, b, c, d] = status.to_ne_bytes();
        if control.write_all(&[a, b, c, d, strays.into()]).is_err() {
            break;
        }
    }
    // SAFETY: always sound.
    unsafe { _exit(0) }
}
