//! Ends a search worker at its first system call that could reach a file, the network or a program.

use super::seccomp::{ALLOW, Instruction, LOAD_ARCHITECTURE, LOAD_NUMBER, X86_64};
use super::seccomp::{install, skip_if, skip_unless};

const KILL: Instruction = Instruction(0x06, 0, 0, 0x8000_0000);
const LOAD_FIRST_ARGUMENT: Instruction = Instruction(0x20, 0, 0, 16);

/// The numbers of the system calls that a worker may make, on one kind of processor.
struct Calls {
    architecture: u32,
    /// The number of `tgkill`, which is allowed within the process.
    signal: u32,
    harmless: [u32; 34],
}

#[rustfmt::skip]
const CALLS: Option<Calls> = if cfg!(target_arch = "x86_64") {
    Some(Calls { architecture: X86_64, signal: 234, harmless: [
        0, 1, 3, 7, 16, 20, 44, 45, // On descriptors that are open already.
        9, 10, 11, 12, 25, 28, // Memory.
        13, 14, 15, 131, // Handlers of signals.
        24, 56, 60, 157, 202, 204, 231, 273, 334, 435, // Threads.
        35, 228, 230, // Time.
        39, 186, 318, // Ids and random bytes.
    ] })
} else if cfg!(all(target_arch = "aarch64", target_endian = "little")) {
    // The same calls, in the same order.
    Some(Calls { architecture: 0xc000_00b7, signal: 131, harmless: [
        63, 64, 57, 73, 29, 66, 206, 207,
        222, 226, 215, 214, 216, 233,
        134, 135, 139, 132,
        124, 220, 93, 167, 98, 123, 94, 99, 293, 435,
        101, 113, 115,
        172, 178, 278,
    ] })
} else {
    None
};

/// Allows only harmless system calls to this thread and all that it starts. Returns false on a
/// processor whose system calls are not listed here, or if the kernel has no seccomp filters.
pub fn filter_system_calls() -> bool {
    let Some(calls) = CALLS else { return false };
    let mut filter = vec![
        LOAD_ARCHITECTURE,
        skip_if(calls.architecture, 1),
        KILL,
        LOAD_NUMBER,
    ];
    for number in calls.harmless {
        filter.extend([skip_unless(number, 1), ALLOW]);
    }
    filter.extend([
        skip_unless(calls.signal, 3),
        LOAD_FIRST_ARGUMENT,
        skip_unless(std::process::id(), 1),
        ALLOW,
        KILL,
    ]);
    install(&filter)
}
