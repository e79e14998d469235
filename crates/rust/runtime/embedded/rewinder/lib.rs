//! Stands in for libtest, to run one test on a batch of mutants in one process.
//!
//! A run that makes no system call changes only memory. So after it the memory is put back, which
//! costs a fraction of a fork. Any other run is stopped without a verdict, and `lab` gives it a fork
//! of its own. Outside a batch, this is libtest.

#![feature(internal_output_capture, linkage, panic_can_unwind, test)]
#![allow(internal_features)]

#[cfg(not(all(target_arch = "x86_64", target_os = "linux", target_env = "gnu")))]
compile_error!("the rewinder knows only the system calls and the heap of x86-64 Linux with glibc");

extern crate test as libtest;

mod batch;
mod checkpoint;
mod context;
mod cycle_detector;
mod driver;
#[allow(dead_code)] // Some of it is for `lab`.
#[path = "../layout.rs"]
mod layout;
mod memory_copy;
mod order;
/// Every call to the operating system and to the C library.
#[path = "../os"]
mod os {
    pub mod batch_filter;
    pub mod memory;
    #[allow(dead_code)] // Some of it is for the runtime.
    pub mod process;
    mod seccomp;
}
#[allow(dead_code)] // Some of it is for the runtime.
#[path = "../session.rs"]
mod session;
mod writable;

pub use libtest::*;

/// What the `main` of a test binary calls, up to Rust 1.99.
#[cfg(not(feature = "exit-code"))]
pub fn test_main_static(tests: &[&TestDescAndFn]) {
    batch::run_if_ordered(tests);
    libtest::test_main_static(tests);
}

/// What the `main` of a test binary calls in a later Rust.
#[cfg(feature = "exit-code")]
pub fn test_main_env_args(tests: &[&TestDescAndFn]) -> ExitCode {
    batch::run_if_ordered(tests);
    libtest::test_main_env_args(tests)
}
