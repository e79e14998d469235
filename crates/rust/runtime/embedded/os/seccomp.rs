//! Builds and installs seccomp filters, which restrict the system calls of a thread.

use std::ffi::c_int;

use super::process::prctl;

const NO_NEW_PRIVILEGES: c_int = 38;
pub const SET_SECCOMP: c_int = 22;
pub const BY_FILTER: usize = 2;

pub const X86_64: u32 = 0xc000_003e;
pub const ALLOW: Instruction = Instruction(0x06, 0, 0, 0x7fff_0000);
pub const LOAD_NUMBER: Instruction = Instruction(0x20, 0, 0, 0);
pub const LOAD_ARCHITECTURE: Instruction = Instruction(0x20, 0, 0, 4);

/// An instruction of classic BPF: its code, how far to jump if true and if false, and its operand.
#[repr(C)]
pub struct Instruction(pub u16, pub u8, pub u8, pub u32);

#[repr(C)]
pub struct Program(u16, *const Instruction);

impl Program {
    pub fn of(filter: &[Instruction]) -> Self {
        Self(filter.len() as u16, filter.as_ptr())
    }
}

pub fn skip_if(value: u32, skipped: u8) -> Instruction {
    Instruction(0x15, skipped, 0, value)
}

pub fn skip_unless(value: u32, skipped: u8) -> Instruction {
    Instruction(0x15, 0, skipped, value)
}

/// Applies a filter to this thread and all that it starts. Returns false if the kernel has no
/// seccomp filters.
pub fn install(filter: &[Instruction]) -> bool {
    let program = Program::of(filter);
    // SAFETY: the kernel copies the program.
    unsafe {
        prctl(NO_NEW_PRIVILEGES, 1_usize, 0_usize, 0_usize, 0_usize) == 0
            && prctl(SET_SECCOMP, BY_FILTER, &raw const program) == 0
    }
}
