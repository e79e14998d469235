//! What `unstable.rs` offers, as far as stable Rust can. No function here is `const`, and no value
//! of an unknown type can be read.

use crate::{steps, switch};

/// Returns which mutant is active at the mutation site `slot`: 0 for the original code.
#[inline(never)]
pub extern "C" fn site(slot: u32) -> u32 {
    switch::choice(slot)
}

/// Returns which mutant of a binary operator is active, or 0. The operands are not compared.
#[inline(never)]
pub extern "C" fn operands<L, R>(slot: u32, code: u64, _: &L, _: &R) -> u32 {
    match switch::choice_or_comparison(slot) {
        switch::MUST_COMPARE => switch::compare(slot, code, None, None),
        choice => choice,
    }
}

/// Returns which mutant of a condition is active, or 0. The original's value goes to [`decided`].
#[inline(never)]
pub extern "C" fn condition(slot: u32) -> u32 {
    switch::begin_condition(slot)
}

/// Passes on the value of a condition that a mutant can force to true or false.
#[inline(never)]
pub extern "C" fn decided(slot: u32, value: bool) -> bool {
    switch::decide(slot, value);
    value
}

/// Counts a call of the function with this number.
#[inline(never)]
pub extern "C" fn enter(function: u32) {
    steps::count_call(function);
}

/// Counts a loop iteration, or a call of a closure, against the step budget.
#[inline(never)]
pub extern "C" fn step() {
    steps::count_step();
}

#[cfg(feature = "probes")]
pub mod probes {
    use crate::probes::hasher::{Hasher, Observe};

    /// Records that the state probe numbered `slot` was reached.
    #[inline(never)]
    pub extern "C" fn state(slot: u32, variables: &[&dyn Observe]) {
        crate::probes::probe::record(slot, variables, true);
    }

    pub use state as scalar_state;

    /// Records control flow at the instrumentation point `slot`, using its function's local
    /// counters. It returns true, so that it can stand in a condition.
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
