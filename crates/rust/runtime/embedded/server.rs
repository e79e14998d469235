//! The fork server: every run starts from a fresh copy of a process that has not reached `main`.

use std::ffi::c_char;
use std::io::{Read, Write};
use std::os::fd::FromRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering::Relaxed;

use crate::layout::{CONTROL_FD, Header};
use crate::os::process::{Forked, adopt_orphans, exit, fork_and_wait, has_children};
use crate::session::Session;

/// Has the loader call [`start`]. On Linux, the number in the section's name puts it before the
/// subject's own constructors, which then run in each fork.
#[used]
#[cfg_attr(target_os = "linux", link_section = ".init_array.00001")]
#[cfg_attr(target_os = "macos", link_section = "__DATA,__mod_init_func")]
static BEFORE_MAIN: extern "C" fn(i32, *const *mut c_char) = start;

/// Maps the memory shared with `lab`, and becomes the fork server if asked to. Only glibc passes
/// the arguments to a constructor, so with another C library `lab` sets no test name.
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
        unsafe { crate::test_name::apply(session, count, arguments) };
    }
}

/// Runs the fork server. It returns only in a child, which then runs `main`.
///
/// Each byte received asks for one run. The answer is the child's wait status, and then a byte that
/// says whether it left processes behind.
fn serve() {
    // SAFETY: `lab` opened this descriptor for us alone.
    let mut control = unsafe { UnixStream::from_raw_fd(CONTROL_FD) };
    adopt_orphans();
    while control.read_exact(&mut [0]).is_ok() {
        // SAFETY: there is one thread before `main`.
        let status = match unsafe { fork_and_wait() } {
            Some(Forked::InChild) => return,
            Some(Forked::ChildEnded(status)) => status,
            None => break,
        };
        let [a, b, c, d] = status.to_ne_bytes();
        if control
            .write_all(&[a, b, c, d, has_children().into()])
            .is_err()
        {
            break;
        }
    }
    exit(0)
}
