//! What `unstable.rs` offers, as far as stable Rust can. No function here is `const`, and no value
//! of an unknown type can be read.

use crate::switch;

/// Returns the arm that the switch in this slot takes: 0 for the original code.
#[inline(never)]
pub extern "C" fn site(slot: u32) -> u32 {
    switch::choice(slot)
}

/// Returns the arm that a switch between operators takes. The operands are not compared.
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

/// Counts a loop iteration, or a call of a closure, against the step budget.
#[inline(never)]
pub extern "C" fn step() {
    switch::count_step();
}

#[cfg(feature = "probes")]
pub mod probes {
    use crate::probes::hasher::{Hasher, Observe};

    /// Records that a probe ran.
    #[inline(never)]
    pub extern "C" fn state(slot: u32, variables: &[&dyn Observe]) {
        crate::probes::probe::record(slot, variables, true);
    }

    pub use state as scalar_state;

    /// Runs the operations of the mark in this slot on its function's frame. It returns true, so
    /// that it can stand in a condition.
    #[inline(never)]
    pub extern "C" fn mark(slot: u32, frame: *mut u64) -> bool {
        crate::probes::mark::run_on_frame(slot, frame);
        true
    }

    impl<T: ?Sized> Observe for T {
        fn __lab_observe(&self, hasher: &mut Hasher) {
            hasher.opaque();
        }
    }
}
