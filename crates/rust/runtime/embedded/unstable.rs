//! All use of unstable compiler features: specialisation, `const_eval_select` and a weak symbol.

use std::intrinsics::const_eval_select;

use crate::scalar::Scalar;
use crate::{steps, switch};

/// Replaces the C library's `getenv`, to note which environment variables a test reads. The symbol
/// is weak, so that a static C library still links.
#[cfg(target_os = "linux")]
#[no_mangle]
#[linkage = "weak"]
unsafe extern "C" fn getenv(name: *const std::ffi::c_char) -> *mut std::ffi::c_char {
    crate::variables::look_up(name)
}

// `extern "C"` cannot unwind, which spares the compiler a landing pad for each call.

/// Returns which mutant is active at the mutation site `slot`: 0 for the original code.
#[inline(never)]
pub const extern "C" fn site(slot: u32) -> u32 {
    const_eval_select((slot,), no_choice, switch::choice)
}

/// Returns which mutant of a binary operator is active, or 0. While none is, it notes which mutants
/// would give another value on these operands.
#[inline(never)]
pub const extern "C" fn operands<L, R>(slot: u32, code: u64, left: &L, right: &R) -> u32 {
    // Generic code is compiled with the subject, unoptimised, so the usual way through it is short.
    match choice_or_comparison(slot) {
        switch::MUST_COMPARE => {
            const_eval_select((slot, code, left, right), no_comparison, compare)
        }
        choice => choice,
    }
}

#[inline(never)]
const extern "C" fn choice_or_comparison(slot: u32) -> u32 {
    const_eval_select((slot,), no_choice, switch::choice_or_comparison)
}

/// Returns which mutant of a condition is active, or 0. The original's value goes to [`decided`].
#[inline(never)]
pub const extern "C" fn condition(slot: u32) -> u32 {
    const_eval_select((slot,), no_choice, switch::begin_condition)
}

/// Passes on the value of a condition that a mutant can force to true or false.
#[inline(never)]
pub const extern "C" fn decided(slot: u32, value: bool) -> bool {
    const_eval_select((slot, value), no_decision, switch::decide);
    value
}

/// Counts a call of the function with this number.
#[inline(never)]
pub const extern "C" fn enter(function: u32) {
    const_eval_select((function,), no_call, steps::count_call);
}

/// Counts a loop iteration, or a call of a closure, against the step budget.
#[inline(never)]
pub const extern "C" fn step() {
    const_eval_select((), no_step, steps::count_step);
}

const fn no_choice(_: u32) -> u32 {
    0
}

const fn no_comparison<L, R>(_: u32, _: u64, _: &L, _: &R) -> u32 {
    0
}

const fn no_decision(_: u32, _: bool) {}

const fn no_call(_: u32) {}

const fn no_step() {}

fn compare<L, R>(slot: u32, code: u64, left: &L, right: &R) -> u32 {
    switch::compare(slot, code, Operand::scalar(left), Operand::scalar(right))
}

trait Operand {
    fn scalar(&self) -> Option<Scalar>;
}

impl<T: ?Sized> Operand for T {
    default fn scalar(&self) -> Option<Scalar> {
        None
    }
}

impl<T: ?Sized> Operand for &T {
    fn scalar(&self) -> Option<Scalar> {
        T::scalar(self)
    }
}

macro_rules! operands {
    ($($type:ty),+ => |$value:ident| $scalar:expr) => {$(
        impl Operand for $type {
            #[allow(clippy::unnecessary_cast)] // One of the types is i128.
            fn scalar(&self) -> Option<Scalar> {
                let $value = *self;
                Some($scalar)
            }
        }
    )+};
}

operands!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize, i128, char => |value| {
    Scalar::Integer(value as i128, Self::MIN as i128, Self::MAX as i128)
});
operands!(bool => |value| Scalar::Integer(value.into(), 0, 1));
operands!(f32 => |value| Scalar::Single(value));
operands!(f64 => |value| Scalar::Double(value));

#[cfg(feature = "probes")]
pub mod probes {
    use std::fmt::Debug;
    use std::intrinsics::const_eval_select;

    use crate::probes::hasher::{Fields, Hasher, Observe};
    use crate::probes::{mark::run_on_frame, probe};

    /// Records the values of these variables as a program state at the probe numbered `slot`.
    #[inline(never)]
    pub const extern "C" fn state(slot: u32, variables: &[&dyn Observe]) {
        const_eval_select((slot, variables, false), no_state, probe::record);
    }

    /// Records a state at a probe where memory may be freed or uninitialised: no pointer is
    /// followed.
    #[inline(never)]
    pub const extern "C" fn scalar_state(slot: u32, variables: &[&dyn Observe]) {
        const_eval_select((slot, variables, true), no_state, probe::record);
    }

    /// Records control flow at the instrumentation point `slot`, using its function's local
    /// counters. It returns true, so that it can stand in a condition.
    #[inline(never)]
    pub const extern "C" fn mark(slot: u32, frame: *mut u64) -> bool {
        const_eval_select((slot, frame), no_mark, run_on_frame);
        true
    }

    const fn no_state(_: u32, _: &[&dyn Observe], _: bool) {}

    const fn no_mark(_: u32, _: *mut u64) {}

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

    /// Hashes a value whose fields are unknown: by its `Debug` text if it has one, or else as
    /// opaque.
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
            crate::probes::debug_text::hash(&self, std::any::type_name::<T>(), hasher);
        }
    }
}

/// The hooks of shared state. An access begins with `field`, `cell` or `global`, and ends in `then`.
#[cfg(feature = "probes")]
pub mod shared {
    use std::intrinsics::const_eval_select;
    use std::rc::Rc;
    use std::sync::Arc;

    use crate::probes::access::NAME;
    use crate::probes::last_writer::Access;
    pub use crate::probes::last_writer::{action, deciding, dispatch, within};

    /// Begins an access to a field.
    #[inline(always)]
    pub const fn field<T>(code: u64, place: *const T) -> Access {
        bytes(code, place as *const u8, const { size_of::<T>() })
    }

    /// Begins an access to a cell, or to the one that a pointer leads to.
    #[inline(never)]
    pub const extern "C" fn cell<T: ?Sized>(code: u64, place: &T) -> Access {
        const_eval_select((code, place), no_cell, begin_cell)
    }

    /// Begins an access to the static with this number.
    #[inline(never)]
    pub const extern "C" fn global(code: u64, number: usize, is_thread_local: bool) -> Access {
        const_eval_select(
            (code, number, is_thread_local),
            no_static,
            Access::begin_static,
        )
    }

    /// Ends an access, and passes on the value of the expression that made it.
    #[inline(always)]
    pub const fn then<T>(access: Access, value: T) -> T {
        if access.has_end() {
            end(access);
        }
        value
    }

    /// Passes on the value of the expression that has completed the write with this slot.
    #[inline(always)]
    pub const fn sealing<T>(slot: u32, value: T) -> T {
        seal(slot);
        value
    }

    #[inline(never)]
    const extern "C" fn seal(slot: u32) {
        const_eval_select((slot,), no_seal, Access::seal);
    }

    #[inline(never)]
    const extern "C" fn bytes(code: u64, start: *const u8, size: usize) -> Access {
        const_eval_select((code, start, size), no_bytes, begin_bytes)
    }

    #[inline(never)]
    const extern "C" fn end(access: Access) {
        const_eval_select((access,), no_end, Access::end);
    }

    fn begin_bytes(code: u64, start: *const u8, size: usize) -> Access {
        Access::begin(code, start as usize, size)
    }

    fn begin_cell<T: ?Sized>(code: u64, place: &T) -> Access {
        Located::begin(place, code)
    }

    const fn no_bytes(_: u64, _: *const u8, _: usize) -> Access {
        Access::NONE
    }

    const fn no_cell<T: ?Sized>(_: u64, _: &T) -> Access {
        Access::NONE
    }

    const fn no_static(_: u64, _: usize, _: bool) -> Access {
        Access::NONE
    }

    const fn no_end(_: Access) {}

    const fn no_seal(_: u32) {}

    /// Looks through std's pointers, so that all clones of an `Rc` lead to one cell.
    trait Located {
        fn begin(&self, code: u64) -> Access;
    }

    impl<T: ?Sized> Located for T {
        default fn begin(&self, code: u64) -> Access {
            Access::begin(
                code,
                self as *const T as *const u8 as usize,
                size_of_val(self),
            )
        }
    }

    macro_rules! pointers {
        ($($pointer:ty),+) => {$(
            impl<T: ?Sized> Located for $pointer {
                fn begin(&self, code: u64) -> Access {
                    // What a pointer leads to does not move with the field.
                    <T as Located>::begin(&**self, code & !NAME)
                }
            }
        )+};
    }

    pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);
}

#[cfg(feature = "search")]
pub mod search {
    use std::fmt::{Debug, Write};
    use std::intrinsics::const_eval_select;

    use super::Operand;
    use crate::search::distance;

    /// Notes the branch distance between the operands of a comparison. `relation` is a `Relation`.
    #[inline(never)]
    pub const extern "C" fn gauge<L: ?Sized, R: ?Sized>(relation: u8, left: &L, right: &R) {
        const_eval_select((relation, left, right), no_gauge, compare);
    }

    /// Returns the distance from a value to a constant in a pattern.
    #[inline(never)]
    pub const extern "C" fn apart<L: ?Sized, R: ?Sized>(value: &L, to: &R, side: i8) -> u128 {
        const_eval_select((value, to, side), no_distance, distance::apart)
    }

    /// Notes the distance from a matched value to each pattern. It returns false, so that it can be
    /// the guard of an arm that is never taken.
    #[inline(never)]
    pub const extern "C" fn patterns(all: &[(u32, u128)]) -> bool {
        const_eval_select((all,), no_patterns, distance::patterns);
        false
    }

    /// Returns the smaller number. Unlike `min`, a `const fn` can call it.
    pub const fn least(one: u128, other: u128) -> u128 {
        if one < other { one } else { other }
    }

    const fn no_gauge<L: ?Sized, R: ?Sized>(_: u8, _: &L, _: &R) {}

    const fn no_distance<L: ?Sized, R: ?Sized>(_: &L, _: &R, _: i8) -> u128 {
        0
    }

    const fn no_patterns(_: &[(u32, u128)]) {}

    fn compare<L: ?Sized, R: ?Sized>(relation: u8, left: &L, right: &R) {
        match (Operand::scalar(left), Operand::scalar(right)) {
            (Some(left), Some(right)) => distance::compare_scalars(left, right),
            _ => distance::compare(relation, left, right),
        }
    }

    pub trait Printable {
        /// Writes the `Debug` text of the value. Returns false if it has none, or if the writer
        /// fails.
        fn print(&self, to: &mut dyn Write) -> bool;
    }

    impl<T: ?Sized> Printable for T {
        default fn print(&self, _: &mut dyn Write) -> bool {
            false
        }
    }

    impl<T: ?Sized + Debug> Printable for T {
        fn print(&self, to: &mut dyn Write) -> bool {
            write!(to, "{self:?}").is_ok()
        }
    }
}
