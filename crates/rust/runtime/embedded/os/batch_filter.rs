//! Traps each system call of a batch whose effect a snapshot of the memory could not undo.

use std::ffi::c_int;

use super::memory::Region;
use super::seccomp::{ALLOW, Instruction, LOAD_ARCHITECTURE, LOAD_NUMBER, X86_64};
use super::seccomp::{BY_FILTER, Program, SET_SECCOMP, install, skip_if, skip_unless};

extern "C" {
    fn sigaction(signal: c_int, new: *const Action, old: *mut Action) -> c_int;
}

const BAD_SYSTEM_CALL: c_int = 31;
const WITH_INFORMATION: c_int = 4;
/// Leaves the signal unblocked in its handler, which never returns.
const NOT_DEFERRED: c_int = 0x4000_0000;

const MPROTECT: u32 = 10;
const SCHED_YIELD: u32 = 24;
const MADVISE: u32 = 28;
const GETPID: u32 = 39;
const PRCTL: u32 = 157;
const GETTID: u32 = 186;
const CLOCK_GETTIME: u32 = 228;
const EXIT_GROUP: u32 = 231;
const GETRANDOM: u32 = 318;
const FUTEX: u32 = 202;
/// The futex operation that wakes a thread. It is harmless, as there is no other to wake.
const WAKE_PRIVATE: u32 = 129;
/// The futex operation with which the standard library waits.
const WAIT_BITSET_PRIVATE: u32 = 137;

const NO_ACCESS: usize = 0;
const READ_ONLY: usize = 1;
const READ_AND_WRITE: usize = 3;
const THREAD_CLOCK: usize = 3;
const SET_CYCLE_COUNTER: usize = 26;
const FAULT: usize = 2;
/// The seccomp filter allows any system call that has this value as its sixth argument.
const PASSWORD: u32 = u32::from_le_bytes(*b"lab!");

const TRAP: Instruction = Instruction(0x06, 0, 0, 0x0003_0000);
/// Traps a call, and hands the handler an error number of 1.
const TRAP_AS_DEADLOCK: Instruction = Instruction(0x06, 0, 0, 0x0003_0001);
const LOAD_PASSWORD: Instruction = Instruction(0x20, 0, 0, 56);
const LOAD_OPERATION: Instruction = Instruction(0x20, 0, 0, 24);
/// Loads the upper half of the address of a futex's time limit, which is zero if it has none.
const LOAD_TIME_LIMIT: Instruction = Instruction(0x20, 0, 0, 44);

/// Is called in place of a forbidden system call, and must not return. The last number is not
/// zero if the call would have waited for ever.
type Handler = extern "C" fn(c_int, &[c_int; 2]);

/// The C library's `struct sigaction`: the handler, the mask, the flags and the restorer.
#[repr(C)]
struct Action(Handler, [u64; 16], c_int, usize);

/// Has `handler` called in place of each system call of this thread whose effect would outlast a
/// restoring of memory. Returns `None` if the kernel has no seccomp filters.
pub fn trap_lasting_calls(handler: Handler) -> Option<()> {
    let filter = [
        LOAD_ARCHITECTURE,
        skip_unless(X86_64, 17),
        LOAD_PASSWORD,
        skip_if(PASSWORD, 16),
        LOAD_NUMBER,
        skip_if(SCHED_YIELD, 14),
        skip_if(MADVISE, 13),
        skip_if(GETPID, 12),
        skip_if(GETTID, 11),
        skip_if(CLOCK_GETTIME, 10),
        skip_if(EXIT_GROUP, 9),
        skip_if(GETRANDOM, 8),
        skip_unless(FUTEX, 6),
        LOAD_OPERATION,
        skip_if(WAKE_PRIVATE, 5),
        skip_unless(WAIT_BITSET_PRIVATE, 3),
        LOAD_TIME_LIMIT,
        skip_unless(0, 1),
        TRAP_AS_DEADLOCK,
        TRAP,
        ALLOW,
    ];
    // SAFETY: the handler never returns into the call.
    let is_handled = unsafe {
        // By default the signal would dump core.
        sigaction(
            BAD_SYSTEM_CALL,
            &Action(handler, [0; 16], WITH_INFORMATION | NOT_DEFERRED, 0),
            std::ptr::null_mut(),
        ) == 0
    };
    (is_handled && install(&filter)).then_some(())
}

/// From now on, asking for the time, random bytes or the process id is trapped too, or ends the
/// process. Returns false if the kernel does not allow that.
pub fn forbid_varying_input(clock_code: Option<Region>) -> bool {
    let filter = [
        LOAD_PASSWORD,
        skip_if(PASSWORD, 5),
        LOAD_NUMBER,
        skip_if(GETPID, 2),
        skip_if(CLOCK_GETTIME, 1),
        skip_unless(GETRANDOM, 1),
        TRAP,
        ALLOW,
    ];
    let program = Program::of(&filter);
    let by_filter = [SET_SECCOMP as usize, BY_FILTER, &raw const program as usize];
    // SAFETY: the kernel copies the program, and what else these forbid only ends the process.
    unsafe {
        clock_code
            .is_none_or(|code| call_unfiltered(MPROTECT, [code.start, code.bytes(), NO_ACCESS]))
            && call_unfiltered(PRCTL, [SET_CYCLE_COUNTER, FAULT, 0])
            && call_unfiltered(PRCTL, by_filter)
    }
}

/// Allows writes to a region, or makes them end the process.
pub fn set_writable(region: Region, is_writable: bool) {
    let access = if is_writable {
        READ_AND_WRITE
    } else {
        READ_ONLY
    };
    // SAFETY: it changes no content.
    unsafe { call_unfiltered(MPROTECT, [region.start, region.bytes(), access]) };
}

/// The processor time that this thread has used, in nanoseconds.
pub fn processor_time() -> u64 {
    let mut time = [0_u64; 2];
    // SAFETY: the array has the layout of a `timespec`.
    unsafe { call_unfiltered(CLOCK_GETTIME, [THREAD_CLOCK, &raw mut time as usize, 0]) };
    time[0] * 1_000_000_000 + time[1]
}

/// Makes a system call that the filter lets through, and returns whether it worked.
unsafe fn call_unfiltered(number: u32, [first, second, third]: [usize; 3]) -> bool {
    let result: usize;
    std::arch::asm!(
        "syscall",
        // The run's own calls must not find the password.
        "xor r9d, r9d",
        inout("rax") number as usize => result,
        in("rdi") first,
        in("rsi") second,
        in("rdx") third,
        inout("r9") PASSWORD => _,
        out("rcx") _,
        out("r11") _,
    );
    result == 0
}
