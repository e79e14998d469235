//! Counts calls and loop iterations, and ends a run that has used up its budget of them.

use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::layout::{Controls, Ending, Header};
use crate::os::process::exit;
use crate::session::Session;
use crate::sleep::ASLEEP;

#[export_name = "__lab_controls"]
static CONTROLS: Controls = Controls {
    fuel: AtomicU64::new(0),
    pause: AtomicUsize::new(0),
    asleep: AtomicPtr::new((&raw mut ASLEEP).cast()),
};

/// Notes that the function with this number was entered, and counts that as a step.
#[inline]
pub fn count_call(function: u32) {
    #[cfg(feature = "search")]
    crate::search::exclusion::exit_if_excluded(function);
    let Some(session) = Session::current() else {
        return;
    };
    let entered = session.entered();
    let (word, bit) = (
        &entered[function as usize / 64 % entered.len()],
        1 << (function % 64),
    );
    if word.load(Relaxed) & bit == 0 {
        word.fetch_or(bit, Relaxed);
    }
    count_step();
}

/// Counts a call or a loop iteration. A batch has one thread, so its steps need no atomic addition.
#[inline]
pub fn count_step() {
    match CONTROLS.fuel.load(Relaxed) {
        0 => count_step_without_fuel(),
        fuel => CONTROLS.fuel.store(fuel - 1, Relaxed),
    }
}

/// `extern "C"` cannot unwind, which lets its callers do without a stack frame.
#[inline(never)]
extern "C" fn count_step_without_fuel() {
    let pause = CONTROLS.pause.load(Relaxed);
    if pause != 0 {
        // SAFETY: only the rewinder of this process stores an address, of such a function.
        let pause = unsafe { std::mem::transmute::<usize, extern "C" fn(Ending)>(pause) };
        return pause(Ending::None);
    }
    let Some(session) = Session::current() else {
        return;
    };
    crate::switch::note_call();
    if session.word(Header::Steps).fetch_add(1, Relaxed) >= session.get(Header::Budget) {
        // A panic would not do, as the test could catch it.
        exit(1)
    }
}
