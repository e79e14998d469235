//! All use of unstable compiler features: specialisation, and `const_eval_select`.

use std::intrinsics::const_eval_select;

use crate::switch;

// `extern "C"` cannot unwind, which spares the compiler a landing pad for each call.

/// The arm that a switch takes: 0 for the original code, and always so at compile time.
#[inline(never)]
pub const extern "C" fn site(slot: u32) -> u32 {
    const_eval_select((slot,), no_choice, switch::choice)
}

/// Counts a call of the function with this number.
#[inline(never)]
pub const extern "C" fn enter(function: u32) {
    const_eval_select((function,), no_call, switch::count_call);
}

/// Counts an iteration, or a call of a closure.
#[inline(never)]
pub const extern "C" fn step() {
    const_eval_select((), no_step, switch::count_step);
}

const fn no_choice(_: u32) -> u32 {
    0
}

const fn no_call(_: u32) {}

const fn no_step() {}

#[cfg(probes)]
pub mod probes {
    use std::fmt::Debug;
    use std::intrinsics::const_eval_select;

    use crate::hasher::{Fields, Hasher, Observe};
    use crate::probe;

    /// Records the state at a probe.
    #[inline(never)]
    pub const extern "C" fn state(slot: u32, variables: &[&dyn Observe]) {
        const_eval_select((slot, variables, false), no_state, probe::record);
    }

    /// Like [`state`], where memory may be freed or uninitialised: no pointer is followed.
    #[inline(never)]
    pub const extern "C" fn scalar_state(slot: u32, variables: &[&dyn Observe]) {
        const_eval_select((slot, variables, true), no_state, probe::record);
    }

    const fn no_state(_: u32, _: &[&dyn Observe], _: bool) {}

    impl<T: ?Sized> Observe for T {
        default fn __lab_observe(&self, hasher: &mut Hasher) {
            // A value without a size has nothing to hide.
            if size_of_val(self) > 0 {
                Foreign::hash_foreign(self, hasher);
            }
        }
    }

    impl<T: ?Sized + Fields> Observe for T {
        fn __lab_observe(&self, hasher: &mut Hasher) {
            if T::__LAB_SCALAR || !hasher.scalars_only {
                Fields::__lab_fields(self, hasher);
            } else {
                hasher.opaque();
            }
        }
    }

    /// A type whose fields we do not know.
    trait Foreign {
        fn hash_foreign(&self, hasher: &mut Hasher);
    }

    impl<T: ?Sized> Foreign for T {
        default fn hash_foreign(&self, hasher: &mut Hasher) {
            hasher.opaque();
        }
    }

    impl<T: ?Sized + Debug> Foreign for T {
        fn hash_foreign(&self, hasher: &mut Hasher) {
            crate::debug_text::hash(&self, std::any::type_name::<T>(), hasher);
        }
    }
}
