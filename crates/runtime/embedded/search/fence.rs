//! Ends a worker at its first system call that could reach a file, the network or a program.

use super::filter::{ALLOW, Instruction, LOAD_ARCHITECTURE, LOAD_NUMBER, X86_64};
use super::filter::{install, skip_if, skip_unless};

const KILL: Instruction = Instruction(0x06, 0, 0, 0x8000_0000);

#[rustfmt::skip]
const ALLOWED: [u32; 35] = [
    0, 1, 3, 7, 16, 20, 44, 45, // On descriptors that are open already.
    9, 10, 11, 12, 25, 28, // Memory.
    13, 14, 15, 131, 234, // Signals within the process.
    24, 56, 60, 157, 202, 204, 231, 273, 334, 435, // Threads.
    35, 228, 230, // Time.
    39, 186, 318, // Ids and random bytes.
];

/// It does nothing on other machines than x86-64, or where the kernel has no such filters.
pub fn raise() {
    let count = ALLOWED.len() as u8;
    let mut filter = vec![
        LOAD_ARCHITECTURE,
        skip_unless(X86_64, count + 1),
        LOAD_NUMBER,
    ];
    filter.extend((0..count).map(|at| skip_if(ALLOWED[usize::from(at)], count - at)));
    filter.extend([KILL, ALLOW]);
    if cfg!(target_arch = "x86_64") {
        install(&filter);
    }
}
