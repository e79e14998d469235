//! Lets instrumented code skip a probe or a switch that has nothing more to do in this run. Such a
//! slot is *asleep*.
//!
//! Unoptimised code reads a field of a static far faster than it makes a call. It could not read an
//! atomic or a cell without one, and an index would cost the compiler a panic. So each slot has a
//! field in a `static mut`, which its hexadecimal digits name.

use crate::layout::{Header, SLEEPERS};
use crate::session::Session;

macro_rules! sixteen {
    ($($field:ident)+) => {
        /// An array of sixteen values, with a field for each hexadecimal digit.
        #[repr(C)]
        pub struct Sixteen<T> {
            $(pub $field: T),+
        }
    };
}

sixteen!(x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 xa xb xc xd xe xf);

/// For each instrumentation point, whether it can be skipped: `ASLEEP.x0.x0.x1.xf` is for number
/// 31.
///
/// No reference to it is ever made. A flag only rises, and a thread that misses that makes a
/// needless call.
// SAFETY: zero is a valid `bool`.
pub static mut ASLEEP: Sixteen<Sixteen<Sixteen<Sixteen<bool>>>> = unsafe { std::mem::zeroed() };

/// Has instrumented code skip the probe or mutation site `slot` for the rest of the test run,
/// unless `lab` forbids skipping.
pub fn put_to_sleep(session: Session, slot: u32) {
    if slot < SLEEPERS && session.get(Header::Wakeful) == 0 {
        let flags = (&raw mut ASLEEP).cast::<bool>();
        // SAFETY: the static is mutable, and holds that many flags.
        unsafe { flags.add(slot as usize).write_volatile(true) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digits_of_a_slot_name_its_flag() {
        let session = Session::in_memory(0);
        put_to_sleep(session, 0x12af);
        put_to_sleep(session, SLEEPERS);
        session.set(Header::Wakeful, 1);
        put_to_sleep(session, 0x12ae);
        // SAFETY: no other test writes these.
        let flags = unsafe { [ASLEEP.x1.x2.xa.xf, ASLEEP.x1.x2.xa.xe] };
        assert_eq!(flags, [true, false]);
    }
}
