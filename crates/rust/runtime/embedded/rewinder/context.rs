//! Passes control between a run of the test and the driver, which share a thread.
//!
//! Each side has a stack of its own, and leaves its registers there when it hands over. So a paused
//! run is nothing but memory, which the driver can compare, copy and put back.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::layout::Ending;
use crate::os::memory::Region;
use crate::os::process::exit;

const DRIVER_STACK_BYTES: usize = 128 << 10;
/// How many registers outlive a call.
const REGISTERS: usize = 6;

/// The stack pointer of the side that is not running. It is put back with the rest of a run.
static OTHER_SIDE: AtomicUsize = AtomicUsize::new(0);

std::arch::global_asm!(
    ".pushsection .text.__lab_hand_over, \"ax\"",
    ".globl __lab_hand_over",
    ".hidden __lab_hand_over",
    "__lab_hand_over:",
    "push rbx; push rbp; push r12; push r13; push r14; push r15",
    "mov rax, [rip + {other}]; mov [rip + {other}], rsp; mov rsp, rax",
    "pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx",
    "mov rax, rdi; ret",
    ".popsection",
    other = sym OTHER_SIDE,
);

extern "C" {
    /// Goes on with the other side, whose own call of this function returns the message.
    fn __lab_hand_over(message: usize) -> usize;
}

/// Calls `driver` on a new stack. It returns each time that the driver starts a run from here.
pub fn start_driver<T>(driver: extern "C" fn(&T) -> !, argument: &T) -> Option<()> {
    let stack = Region::map(DRIVER_STACK_BYTES)?;
    // A function expects a return address on a stack that was aligned to 16 bytes.
    let entry = stack.end - 16;
    OTHER_SIDE.store(entry - 8 * REGISTERS, Relaxed);
    // SAFETY: the new stack looks like that of a side which is about to return into `driver`.
    unsafe {
        (entry as *mut usize).write(driver as usize);
        __lab_hand_over(&raw const *argument as usize);
    }
    Some(())
}

/// The address of the function with which the runtime pauses a run.
pub fn pausing_function() -> usize {
    __lab_hand_over as *const () as usize
}

/// The stack pointer of the paused run.
pub fn paused_at() -> usize {
    OTHER_SIDE.load(Relaxed)
}

/// Lets the paused run go on. Returns how it has ended, or `Ending::None` if it has paused again.
///
/// # Safety
/// Only the driver may call it, and the run must not have ended.
pub unsafe fn resume() -> Ending {
    match __lab_hand_over(0) {
        ending if ending <= Ending::Escaped as usize => {
            std::mem::transmute::<usize, Ending>(ending)
        }
        _ => exit(0),
    }
}

/// Hands over to the driver for good.
pub fn end_run(ending: Ending) -> ! {
    if OTHER_SIDE.load(Relaxed) != 0 {
        // SAFETY: the driver waits in `resume`.
        unsafe { __lab_hand_over(ending as usize) };
    }
    exit(0)
}
