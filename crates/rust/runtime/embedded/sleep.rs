//! Lets instrumented code pass by a probe or a switch that has nothing more to do in this run.
//!
//! Unoptimised code reads a field of a static far faster than it makes a call. It could not read an
//! atomic without one, and an index would cost the compiler a panic. So each slot has a field,
//! which its hexadecimal digits name.

use std::cell::UnsafeCell;

use crate::layout::{Header, SLEEPERS};
use crate::session::Session;

macro_rules! sixteen {
    ($($field:ident)+) => {
        #[repr(C)]
        pub struct Sixteen<T> {
            $(pub $field: T),+
        }
    };
}

sixteen!(x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 xa xb xc xd xe xf);

#[repr(C)]
pub struct Sleepers {
    pub slots: Sixteen<Sixteen<Sixteen<Sixteen<bool>>>>,
    /// Keeps the compiler from taking the whole for a constant.
    changes: UnsafeCell<u8>,
}

// SAFETY: a flag only ever rises, and a thread that misses that makes a needless call.
unsafe impl Sync for Sleepers {}

// SAFETY: zero is a valid `bool` and `u8`.
pub static ASLEEP: Sleepers = unsafe { std::mem::zeroed() };

pub fn put_to_sleep(session: Session, slot: u32) {
    if slot < SLEEPERS && session.get(Header::Wakeful) == 0 {
        let flags = (&raw const ASLEEP).cast::<bool>().cast_mut();
        // SAFETY: the static is writable, and starts with that many flags.
        unsafe { flags.add(slot as usize).write_volatile(true) };
    }
}
