//! What `unstable.rs` offers, as far as stable Rust can. No function here is `const`, and no value
//! of an unknown type can be read.

use crate::switch;

/// The arm that a switch takes: 0 for the original code.
#[inline(never)]
pub extern "C" fn site(slot: u32) -> u32 {
    switch::choice(slot)
}

/// The arm that a switch between operators takes. Its operands are not compared.
#[inline(never)]
pub extern "C" fn operands<L, R>(slot: u32, code: u64, _: &L, _: &R) -> u32 {
    switch::compare(slot, code, None, None)
}

/// Passes on the value of a condition that a switch can force.
#[inline(never)]
pub extern "C" fn decided(slot: u32, value: bool) -> bool {
    switch::decide(slot, value);
    value
}

/// Counts a call of the function with this number.
#[inline(never)]
pub extern "C" fn enter(function: u32) {
    switch::count_call(function);
}

/// Counts an iteration, or a call of a closure.
#[inline(never)]
pub extern "C" fn step() {
    switch::count_step();
}

#[cfg(probes)]
pub mod probes {
    use crate::hasher::{Hasher, Observe};

    /// Records that a probe ran.
    #[inline(never)]
    pub extern "C" fn state(slot: u32, variables: &[&dyn Observe]) {
        crate::probe::record(slot, variables, true);
    }

    pub use state as scalar_state;

    /// Does what the program says for this slot. It is true, so that it can stand in a condition.
    #[inline(never)]
    pub extern "C" fn mark(slot: u32, frame: *mut u64) -> bool {
        crate::frame::mark(slot, frame);
        true
    }

    impl<T: ?Sized> Observe for T {
        fn __lab_observe(&self, hasher: &mut Hasher) {
            hasher.opaque();
        }
    }
}
